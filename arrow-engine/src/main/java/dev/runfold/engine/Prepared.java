package dev.runfold.engine;

import com.google.common.base.Suppliers;
import com.google.protobuf.ByteString;
import dev.runfold.engine.arrow.ArrowTypes;
import dev.runfold.engine.exec.operator.Program;
import dev.runfold.engine.plan.logical.Statement;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** An analyzed statement, with all that its runs can share. Thread-safe. */
public final class Prepared {
    static final List<DataType> EXPLAIN_TYPES = List.of(DataType.STRING);

    private final Statement statement;
    private final Schema schema;
    private final @Nullable Program program;
    private final Supplier<ByteString> schemaHeader = Suppliers.memoize(() -> ArrowTypes.header(schema()));

    public Prepared(Statement statement) {
        this.statement = statement;
        if (statement.action() instanceof Statement.Query query) {
            schema = ArrowTypes.schema(query.names(), query.plan().types());
            program = new Program(query.plan());
        } else if (statement.action() instanceof Statement.Explain explain) {
            schema = ArrowTypes.schema(List.of("plan"), EXPLAIN_TYPES);
            program = new Program(explain.query().plan());
        } else {
            schema = new Schema(List.of());
            Statement.Action action =
                    statement.action() instanceof Statement.CreateAs create ? create.insert() : statement.action();
            program = action instanceof Statement.Insert insert ? new Program(insert.rows()) : null;
        }
    }

    public Statement statement() {
        return statement;
    }

    /** The schema of the result, which has no fields if the statement returns no rows. */
    public Schema schema() {
        return schema;
    }

    /** {@link ArrowTypes#header} of the schema. */
    public ByteString schemaHeader() {
        return schemaHeader.get();
    }

    public boolean returnsRows() {
        return !schema.getFields().isEmpty();
    }

    /** What makes the rows that the statement returns, explains or inserts. */
    Program program() {
        return Objects.requireNonNull(program);
    }
}
