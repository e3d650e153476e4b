package dev.runfold.server.flight;

import dev.runfold.engine.Engine;
import dev.runfold.engine.Prepared;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.expr.Expr;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.generated.Handle;
import dev.runfold.server.limit.GuardedCall;
import dev.runfold.server.ops.QueryLog;
import dev.runfold.server.wire.PackedQueries;
import io.grpc.Context;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import org.apache.arrow.memory.BufferAllocator;

/** What the handlers share, and the engine as the current call's user may use it. */
record Backend(
        Engine engine,
        BufferAllocator allocator,
        QueryLog log,
        Executor executor,
        PackedQueries measureQueries,
        RunningQueries running,
        UploadQueue uploads) {
    static Session session() {
        return GuardedCall.current().caller().session();
    }

    /** Names in a statement keep the meaning that they had when it was prepared. */
    static Session session(Handle handle) {
        return GuardedCall.current().caller().session(handle.getDefaultGroup());
    }

    /** Analyzes the statement for the types of the handle's parameters. Runs only a PIVOT's search for values. */
    Prepared prepare(Handle handle) {
        return prepare(handle, Handles.parameters(handle));
    }

    Prepared prepare(Handle handle, List<Expr.Literal> parameters) {
        return handle.hasMeasureQuery()
                ? new Prepared(measureQueries.plan(handle.getMeasureQuery(), engine.catalog(), session(handle)))
                : engine.prepare(handle.getSql(), session(handle), parameters);
    }

    /** Starts a statement, which is cancelled when the current context is. */
    ResultReader run(Prepared statement, Session session, List<Expr.Literal> parameters) {
        Context context = Context.current();
        return engine.run(
                statement, session, parameters, cancel -> context.addListener(ended -> cancel.run(), Runnable::run));
    }

    /** Runs a statement that returns no rows, and returns the number of rows that it wrote. */
    long update(Prepared statement, Session session, List<Expr.Literal> parameters) {
        if (statement.returnsRows()) {
            throw new RunfoldException(
                    ErrorCode.INVALID_STATEMENT, "this statement returns rows, so run it as a query, not an update");
        }
        // A context of its own, so that a long upload does not collect a listener for each run.
        Context.CancellableContext context = Context.current().withCancellation();
        Context previous = context.attach();
        try (ResultReader result = run(statement, session, parameters)) {
            log.updated(result);
            return result.rowsWritten();
        } finally {
            context.detachAndCancel(previous, null);
        }
    }

    /** Runs {@code update}, which returns its rows, and records it as one statement. */
    long logged(String sql, LongSupplier update) {
        long start = System.nanoTime();
        long rows = 0;
        ErrorCode failure = ErrorCode.INTERNAL;
        try {
            rows = update.getAsLong();
            failure = null;
            return rows;
        } catch (RunfoldException e) {
            failure = e.code();
            throw e;
        } finally {
            log.statementEnded(GuardedCall.current().caller().name(), sql, start, rows, failure);
        }
    }
}
