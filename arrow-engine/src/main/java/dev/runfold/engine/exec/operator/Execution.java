package dev.runfold.engine.exec.operator;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.PartialInput;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.plan.logical.ScalarSubquery;
import dev.runfold.engine.plan.physical.PhysicalPlan;
import dev.runfold.engine.plan.physical.PlanText;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.frame.InvalidFrameException;
import dev.runfold.memory.Batch;
import dev.runfold.memory.BudgetExceededException;
import dev.runfold.memory.SpillException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One run of a plan. A failure closes it. One thread at a time.
 *
 * <p>Copies of a shard differ in their order of rows and in how far they have applied the log, so one cannot go on where
 * another broke off. A run that loses a snapshot starts over instead, which it can until it has returned a row. So while
 * it depends on a shard that has another copy, it holds its rows back.
 */
public final class Execution implements AutoCloseable {
    private final Program program;
    private final QueryInputs inputs;
    private final QueryContext context;
    private final List<PhysicalPlan> subqueries = new ArrayList<>();
    private Wiring wiring;

    /** Null between a lost snapshot and the next attempt. */
    private @Nullable Attempt attempt;

    private @Nullable HeldRows held;
    private boolean started;
    private long rows;
    private boolean closed;

    private record Attempt(Program.Compiled compiled, Operator root) {}

    /** Plans the run, and takes over the context. Subqueries that stand for one value run now, since the plan depends on them. */
    public Execution(Program program, QueryInputs inputs, QueryContext context) {
        this.program = program;
        this.inputs = inputs;
        this.context = context;
        wiring = newWiring();
        repeatable(this::attempt);
    }

    public QueryContext context() {
        return context;
    }

    /** Takes the shards' snapshots and sets them to work. */
    public Execution start() {
        return repeatable(() -> {
            startShards();
            return this;
        });
    }

    /** The next rows, valid until the next call; null at the end. */
    public @Nullable Batch next() {
        Batch batch = this.<@Nullable Batch>repeatable(() -> {
            context.check();
            if (rows == 0 && held == null) {
                startShards();
                return first();
            }
            return following();
        });
        rows += batch == null ? 0 : batch.rows();
        return batch;
    }

    /** Whether {@link #next()} is likely to return soon, because no shard has to be waited for. */
    public boolean isReady() {
        return (held != null && held.hasNext()) || allShards(PartialInput::isReady);
    }

    /** Runs to the end, dropping the rows. */
    public void drain() {
        boolean more = true;
        while (more) {
            more = next() != null;
        }
    }

    /** Runs work that charges this query's budget, and words its failures for the user. */
    public <T extends @Nullable Object> T guarded(Supplier<T> work) {
        boolean failed = true;
        try {
            T result = work.get();
            failed = false;
            return result;
        } catch (BudgetExceededException e) {
            throw context.exhausted(e, null);
        } catch (SpillException e) {
            throw context.exhausted(e);
        } catch (InvalidFrameException e) {
            throw new RunfoldException(ErrorCode.INTERNAL, String.valueOf(e.getMessage()), e);
        } finally {
            if (failed) {
                close();
            }
        }
    }

    /** The physical plan, each node above its input. */
    public List<String> explain() {
        List<String> lines = new ArrayList<>(PlanText.lines(attempt().compiled().plan(), this::describe));
        List<Expr.Literal> values = wiring.inputs().parameters();
        for (int nth = 0; nth < subqueries.size(); nth++) {
            lines.add("Subquery, which ran first and gave "
                    + ExprText.of(values.get(values.size() - subqueries.size() + nth), List.of()));
            PlanText.lines(subqueries.get(nth), this::describe).forEach(line -> lines.add("  " + line));
        }
        return lines;
    }

    /** The physical plan, and what the run has done so far. */
    public List<String> profile() {
        List<String> lines = new ArrayList<>(explain());
        lines.add(String.format(Locale.ROOT, "time: %.3f ms", context.elapsedNanos() / 1e6));
        lines.add("rows: " + rows);
        lines.addAll(context.profile().report());
        lines.add("peak memory: " + context.budget().peak() + " bytes");
        return lines;
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            context.cancel();
            wiring.partials().forEach(PartialInput::close);
            context.close();
        }
    }

    /** Runs a step, and again on new snapshots for as long as it loses one and no row has been returned. */
    private <T extends @Nullable Object> T repeatable(Supplier<T> step) {
        return this.<T>guarded(() -> {
            while (true) {
                try {
                    return step.get();
                } catch (RunfoldException e) {
                    if (rows > 0 || !inputs.shards().startOver(context)) {
                        throw e;
                    }
                    context.profile().note("started over: " + e.getMessage());
                    dropHeld();
                    wiring.free();
                    wiring = newWiring();
                    subqueries.clear();
                    attempt = null;
                    started = false;
                }
            }
        });
    }

    /** Only remote shards are lost, and only a branch can be freed for another attempt. */
    private Wiring newWiring() {
        return new Wiring(inputs, inputs.shards().isLocal() ? context : context.branch());
    }

    private Attempt attempt() {
        if (attempt == null) {
            program.subqueries(inputs).forEach(this::runSubquery);
            Program.Compiled compiled = program.compile(wiring.inputs());
            attempt = new Attempt(compiled, compiled.operators().open(wiring));
        }
        return attempt;
    }

    private void startShards() {
        if (!started) {
            started = true;
            List<PartialInput> snapshots = new ArrayList<>();
            attempt().compiled().lateScans().forEach(scan -> snapshots.addAll(scan.connect(wiring)));
            wiring.partials().forEach(PartialInput::open);
            snapshots.forEach(PartialInput::hasRow);
        }
    }

    private @Nullable Batch first() {
        Operator root = attempt().root();
        Batch batch = root.next();
        if (batch == null || !inputs.shards().hasOtherCopies(context) || allShards(PartialInput::hasEnded)) {
            return batch;
        }
        HeldRows holding = new HeldRows(attempt().compiled().plan().types(), context);
        held = holding;
        while (holding.add(batch)) {
            context.check();
            batch = root.next();
            if (batch == null) {
                break;
            } else if (allShards(PartialInput::hasEnded)) {
                holding.endWith(batch);
                break;
            }
        }
        return holding.next();
    }

    private @Nullable Batch following() {
        if (held != null && held.hasNext()) {
            return held.next();
        }
        dropHeld();
        return attempt().root().next();
    }

    private void dropHeld() {
        if (held != null) {
            held.close();
            held = null;
        }
    }

    /** Whether a test holds for every shard's partial. False while more scans may start. */
    private boolean allShards(Predicate<PartialInput> test) {
        for (PartialInput partial : wiring.partials()) {
            if (!test.test(partial)) {
                return false;
            }
        }
        return attempt != null && attempt.compiled().lateScans().isEmpty();
    }

    private void runSubquery(Program subquery) {
        Program.Compiled own = subquery.compile(wiring.inputs());
        Wiring branch = wiring.branch();
        Operator values = branch.start(own.operators());
        Batch batch = values.next();
        Object value = batch == null ? null : Values.get(batch.column(0), 0);
        if (batch != null && (batch.rows() > 1 || values.next() != null)) {
            throw new RunfoldException(ErrorCode.INVALID_DATA, ScalarSubquery.SEVERAL_ROWS);
        }
        branch.free();
        subqueries.add(own.plan());
        wiring = wiring.with(new Expr.Literal(own.plan().types().get(0), value));
    }

    private String describe(PhysicalPlan.Leaf leaf) {
        QueryInputs bound = wiring.inputs();
        if (leaf instanceof PhysicalPlan.Scan scan) {
            return BoundScan.of(scan.source(), bound).describe(bound.now());
        }
        int count = bound.rowsOf(leaf).size();
        return "Values: " + count + (count == 1 ? " row" : " rows");
    }
}
