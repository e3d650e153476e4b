package dev.runfold.ingest.collector;

import dev.runfold.error.ErrorCode;
import dev.runfold.ingest.report.Printable;
import java.util.List;
import java.util.Locale;

/**
 * What became of a request, counted as its sender counts.
 *
 * @param unit what is counted: "line", "sample" or "data point"
 * @param stored those that were accepted, which includes marks that say that there is no value
 * @param histograms how many of those were Prometheus's native histograms
 * @param refusals the first {@link #MAX_REFUSALS} of the {@code refused}, in order
 */
public record Outcome(String unit, long stored, long histograms, long refused, List<Refused> refusals) {
    public static final int MAX_REFUSALS = 100;
    private static final int IN_MESSAGE = 10;

    /** A point that would be refused again. Its number counts from 1, and its place is like "line 3". */
    public record Refused(long number, ErrorCode code, String place, String reason) {}

    /** The refusals on one line, for the sender's log; empty if there are none. */
    public String message() {
        if (refused == 0) {
            return "";
        }
        StringBuilder message = new StringBuilder(String.format(
                Locale.ROOT,
                "%,d of %s %s refused",
                refused,
                Printable.count(stored + refused, unit),
                refused == 1 ? "was" : "were"));
        refusals.stream()
                .limit(IN_MESSAGE)
                .forEach(each -> message.append("; " + each.place() + ": " + Printable.line(each.reason())));
        return message + (refused > IN_MESSAGE ? "; ..." : "");
    }
}
