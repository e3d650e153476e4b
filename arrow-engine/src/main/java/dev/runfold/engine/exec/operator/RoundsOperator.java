package dev.runfold.engine.exec.operator;

import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.plan.physical.Rounds;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.SpillFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs a recursive query. A round is computed once the one before has been handed on, so a limit above ends the recursion. */
final class RoundsOperator {
    private static final String CONSUMER = "the recursive query";

    private final Rounds node;
    private final List<Operators.Factory> inputs;
    private final Wiring wiring;
    /** What the step's {@link Rounds.Kept} nodes read, by {@link #spoolId}. */
    private final Map<Integer, SpillFile.Stream> kept = new HashMap<>();

    private final Account account;
    private final SpillFile fixed;
    private final @Nullable KeyTable seen;
    private @Nullable SpillFile latest;

    private RoundsOperator(Rounds node, List<Operators.Factory> inputs, Wiring wiring) {
        this.node = node;
        this.inputs = inputs;
        this.wiring = wiring;
        account = wiring.account(CONSUMER);
        fixed = newFile();
        seen = node.distinct() ? new KeyTable(node.types(), account) : null;
    }

    static Operators.Factory factory(Rounds node, QueryInputs first) {
        List<Operators.Factory> inputs =
                node.inputs().stream().map(input -> Operators.of(input, first)).toList();
        return wiring -> RowStream.chain(new RoundsOperator(node, inputs, wiring)::nextRound)::next;
    }

    static Operator read(Rounds.Kept node, Wiring wiring) {
        SpillFile.Stream rows = Objects.requireNonNull(wiring.spools().get(spoolId(node.index())));
        return RowStream.of(rows.copy(), node.types(), wiring.account(CONSUMER))::next;
    }

    /** The ids of a plan's own spools are not negative. */
    private static int spoolId(int index) {
        return -2 - index;
    }

    private @Nullable RowStream nextRound() {
        SpillFile before = latest;
        SpillFile file = newFile();
        SpillFile.Stream rows = file.newStream();
        latest = file;
        if (before == null) {
            store(inputs.get(0), rows, wiring.branch(), true);
            for (int index = 0; index < node.fixed().size(); index++) {
                SpillFile.Stream stream = fixed.newStream();
                store(inputs.get(2 + index), stream, wiring.branch(), false);
                kept.put(spoolId(index), stream);
            }
        } else {
            try (QueryContext branch = wiring.context().branch()) {
                Wiring round = new Wiring(wiring.inputs(), branch);
                round.spools().putAll(kept);
                store(inputs.get(1), rows, round, true);
            }
            before.close();
        }
        if (!rows.hasNext()) {
            file.close();
            fixed.close();
            account.close();
            return null;
        }
        kept.put(spoolId(Rounds.Kept.PREVIOUS), rows);
        Account reader = wiring.context().budget().account(CONSUMER);
        return RowStream.of(rows.copy(), node.types(), reader).then(reader::close);
    }

    private void store(Operators.Factory input, SpillFile.Stream stream, Wiring own, boolean isRound) {
        Operator rows = own.start(input);
        JoinOperators.write(isRound && seen != null ? unseen(rows, seen, own.account(CONSUMER)) : rows, stream, own);
        own.free();
    }

    private Operator unseen(Operator rows, KeyTable table, Account scratch) {
        Batch out = Batch.empty(node.types(), scratch);
        return () -> {
            out.clear();
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                for (int row = 0; row < batch.rows(); row++) {
                    int known = table.size();
                    if (table.intern(batch.columns(), row) == known) {
                        out.append(batch, row, row + 1);
                    }
                }
                if (out.rows() > 0) {
                    return out;
                }
            }
            return null;
        };
    }

    private SpillFile newFile() {
        return wiring.context().spillFile(CONSUMER, Profile.Counter.SPILLED_JOIN_BYTES);
    }
}
