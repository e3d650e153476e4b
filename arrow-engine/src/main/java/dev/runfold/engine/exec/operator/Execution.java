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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One run of a plan. A failure closes it. One thread at a time. */
public final class Execution implements AutoCloseable {
    private final QueryContext context;
    private final List<PhysicalPlan> subqueries = new ArrayList<>();
    private final Program.Compiled compiled;
    private final Operator root;
    private Wiring wiring;
    private long rows;
    private boolean closed;

    /** Plans the run, and takes over the context. Subqueries that stand for one value run now, since the plan depends on them. */
    public Execution(Program program, QueryInputs inputs, QueryContext context) {
        this.context = context;
        wiring = new Wiring(inputs, context);
        compiled = guarded(() -> {
            program.subqueries(inputs).forEach(this::runSubquery);
            return program.compile(wiring.inputs());
        });
        root = guarded(() -> compiled.operators().open(wiring));
    }

    public QueryContext context() {
        return context;
    }

    /** Takes the shards' snapshots and sets them to work. */
    public Execution start() {
        return guarded(() -> {
            List<PartialInput> snapshots = new ArrayList<>();
            compiled.lateScans().forEach(scan -> snapshots.addAll(scan.connect(wiring)));
            wiring.partials().forEach(PartialInput::open);
            snapshots.forEach(PartialInput::hasRow);
            return this;
        });
    }

    /** The next rows, valid until the next call; null at the end. */
    public @Nullable Batch next() {
        Batch batch = this.<@Nullable Batch>guarded(() -> {
            context.check();
            return root.next();
        });
        rows += batch == null ? 0 : batch.rows();
        return batch;
    }

    /** Whether {@link #next()} is likely to return soon, because no shard has to be waited for. */
    public boolean isReady() {
        for (PartialInput partial : wiring.partials()) {
            if (!partial.isReady()) {
                return false;
            }
        }
        return compiled.lateScans().isEmpty();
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
        List<String> lines = new ArrayList<>(PlanText.lines(compiled.plan(), this::describe));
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
        QueryInputs inputs = wiring.inputs();
        if (leaf instanceof PhysicalPlan.Scan scan) {
            return BoundScan.of(scan.source(), inputs).describe(inputs.now());
        }
        int count = inputs.rowsOf(leaf).size();
        return "Values: " + count + (count == 1 ? " row" : " rows");
    }
}
