package dev.runfold.server.flight;

import com.google.protobuf.ByteString;
import dev.runfold.engine.Prepared;
import dev.runfold.engine.expr.Binder;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Statement;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.generated.Handle;
import dev.runfold.server.limit.GuardedCall;
import java.util.AbstractList;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.jspecify.annotations.Nullable;

/** Runs a statement that returns no rows, once for each row of parameters. */
final class UpdateSink implements Sink {
    private final Backend backend;
    private final Handle handle;
    private long written;
    private boolean parametersSent;

    UpdateSink(Backend backend, Handle handle) {
        this.backend = backend;
        this.handle = handle;
    }

    /** Runs the statement with the parameters that its handle holds, if any, and returns the rows written. */
    long runOnce() {
        run(Handles.parameters(handle));
        return written;
    }

    @Override
    public @Nullable ByteString accept(VectorSchemaRoot batch, DictionaryProvider dictionaries) {
        // Clients send an empty batch when they have no parameters. One with rows asks for a run for each.
        if (batch.getFieldVectors().isEmpty() && batch.getRowCount() <= 1) {
            return null;
        }
        parametersSent = true;
        if (batch.getRowCount() > 1 && insertedTogether(batch, dictionaries)) {
            return null;
        }
        for (int row = 0; row < batch.getRowCount(); row++) {
            run(BindSink.parameters(batch, row, dictionaries));
        }
        return null;
    }

    @Override
    public ByteString finish() {
        return Sink.updateResult(parametersSent ? written : runOnce());
    }

    private void run(List<Expr.Literal> parameters) {
        run(backend.prepare(handle, parameters), parameters);
    }

    /** Makes INSERT ... VALUES one write, which is validated whole and costs one fsync rather than one for each row. */
    private boolean insertedTogether(VectorSchemaRoot batch, DictionaryProvider dictionaries) {
        Statement statement = backend.prepare(handle, List.of()).statement();
        if (statement.action() instanceof Statement.Insert insert
                && insert.rows() instanceof Plan.Project columns
                && columns.input() instanceof Plan.Rows values
                && columns.outputs().stream().noneMatch(UpdateSink::hasParameter)) {
            Plan rows = new Plan.Rows(values.types(), new BoundRows(values, statement, batch, dictionaries));
            Statement.Insert all = new Statement.Insert(
                    insert.measure(), new Plan.Project(rows, columns.outputs()), insert.named(), false);
            run(new Prepared(new Statement(all, List.of(), statement.needs())), List.of());
            return true;
        }
        return false;
    }

    private static boolean hasParameter(Expr expr) {
        return expr instanceof Expr.Parameter
                || (expr instanceof Expr.Call call && call.args().stream().anyMatch(UpdateSink::hasParameter));
    }

    private void run(Prepared statement, List<Expr.Literal> parameters) {
        GuardedCall<?, ?> call = GuardedCall.current();
        call.write(() -> {
            written += backend.logged(
                    handle.getSql(), () -> backend.update(statement, Backend.session(handle), parameters));
            call.noteWritten("the " + written
                    + (statement.statement().action() instanceof Statement.Delete
                            ? " rows deleted with earlier parameters are gone"
                            : " rows written with earlier parameters are stored"));
        });
    }

    /** The VALUES for each row of parameters in turn, bound on demand so that a large batch takes little heap. */
    private final class BoundRows extends AbstractList<List<Expr>> {
        private final List<List<Expr>> values;
        private final VectorSchemaRoot batch;
        private final DictionaryProvider dictionaries;
        private final long now = backend.engine().settings().now();

        BoundRows(Plan.Rows values, Statement statement, VectorSchemaRoot batch, DictionaryProvider dictionaries) {
            int expected = statement.parameterTypes().size();
            int found = batch.getFieldVectors().size();
            if (found != expected) {
                throw new RunfoldException(
                        ErrorCode.INVALID_DATA,
                        "the statement has " + expected + " parameters, and the batch " + found);
            }
            if ((long) values.rows().size() * batch.getRowCount() > Integer.MAX_VALUE) {
                throw new RunfoldException(ErrorCode.LIMIT_EXCEEDED, "too many rows; send smaller batches");
            }
            this.values = values.rows();
            this.batch = batch;
            this.dictionaries = dictionaries;
        }

        @Override
        public List<Expr> get(int index) {
            int row = index / values.size();
            try {
                List<Expr.Literal> parameters = BindSink.parameters(batch, row, dictionaries);
                return values.get(index % values.size()).stream()
                        .map(value -> Binder.bind(value, parameters, now))
                        .toList();
            } catch (RunfoldException e) {
                throw new RunfoldException(e.code(), "row " + (row + 1) + " of the parameters: " + e.getMessage(), e);
            }
        }

        @Override
        public int size() {
            return values.size() * batch.getRowCount();
        }
    }
}
