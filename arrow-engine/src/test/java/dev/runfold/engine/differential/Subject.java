package dev.runfold.engine.differential;

import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.expr.Expr;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Runfold, as one kind of client reaches it. Failures are {@code RunfoldException}s. */
public interface Subject extends AutoCloseable {
    /** How a query is run. Only in a tight budget may it be refused for memory. */
    enum Mode {
        DEFAULT,
        RULES_OFF,
        SCALAR,
        /** Spills all but the smallest sorts and groupings. */
        SPILLING,
        TIGHT_BUDGET
    }

    interface Opener {
        /** Opens the directory, with the clock stopped at {@code now}. */
        Subject open(Path directory, long now, long memtableBytes);
    }

    void execute(String sql);

    /** Returns the statement's count of rows. */
    long update(String sql, List<Expr.Literal> parameters);

    void append(MeasureName measure, VectorSchemaRoot rows);

    /** Stores a line, as a collector would. */
    void collect(String group, String line);

    /** Hands each batch of the result to {@code batches}. */
    void query(String sql, List<Expr.Literal> parameters, Mode mode, Consumer<VectorSchemaRoot> batches);

    long queryMemoryUsed();

    @Override
    void close();
}
