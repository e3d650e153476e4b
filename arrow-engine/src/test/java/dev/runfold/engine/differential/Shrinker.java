package dev.runfold.engine.differential;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Cuts a failing scenario down to the few steps and rows that it takes to fail. */
final class Shrinker {
    private final Replay replay;
    private int replaysLeft = Integer.getInteger("differential.shrinks", 150);
    private List<Step> steps;
    private Replay.Difference difference;

    Shrinker(Replay replay, List<Step> steps, Replay.Difference difference) {
        this.replay = replay;
        this.steps = steps.subList(0, difference.step() + 1);
        this.difference = difference;
    }

    String reproduction() throws IOException {
        Step failing = Iterables.getLast(steps);
        attempt(steps.stream()
                .filter(step -> !(step instanceof Query) || step.equals(failing))
                .toList());
        for (int at = steps.size() - 2; at > 0; at--) {
            if (!(steps.get(at) instanceof Step.Define || steps.get(at) instanceof Step.Expire) && !movesClock(at)) {
                List<Step> fewer = new ArrayList<>(steps);
                fewer.remove(at);
                attempt(fewer);
            }
        }
        for (int at = 0; at < steps.size(); at++) {
            if (steps.get(at) instanceof Step.Write write && write.route() != Step.Write.Route.REFUSED) {
                dropRows(at);
            }
        }
        return steps.stream().map(Step::toString).collect(Collectors.joining("\n")) + "\n" + difference.description();
    }

    /** Later steps were made for the new time. */
    private boolean movesClock(int at) {
        return steps.get(at) instanceof Step.Reopen reopen
                && steps.subList(0, at).stream()
                        .noneMatch(step -> step instanceof Step.Reopen earlier && earlier.now() == reopen.now());
    }

    private void dropRows(int at) throws IOException {
        for (int chunk = (rows(at).size() + 1) / 2; chunk > 0; chunk /= 2) {
            int from = 0;
            while (from < rows(at).size() && replaysLeft > 0) {
                List<List<Object>> kept = new ArrayList<>(rows(at));
                kept.subList(from, Math.min(from + chunk, kept.size())).clear();
                List<Step> smaller = new ArrayList<>(steps);
                smaller.set(at, ((Step.Write) steps.get(at)).with(kept));
                from += attempt(smaller) ? 0 : chunk;
            }
        }
    }

    private List<List<Object>> rows(int at) {
        return ((Step.Write) steps.get(at)).rows();
    }

    private boolean attempt(List<Step> candidate) throws IOException {
        Replay.Difference found = replaysLeft-- > 0 ? replay.run(candidate) : null;
        if (found == null || found.step() != candidate.size() - 1) {
            return false;
        }
        steps = candidate;
        difference = found;
        return true;
    }
}
