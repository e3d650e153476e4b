package dev.runfold.engine.sql.parse;

import static dev.runfold.engine.sql.parse.TermBuilder.at;
import static dev.runfold.engine.sql.parse.TermBuilder.name;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.TableDesign;
import dev.runfold.engine.generated.SqlLexer;
import dev.runfold.engine.generated.SqlParser.ColumnContext;
import dev.runfold.engine.generated.SqlParser.ConstraintContext;
import dev.runfold.engine.generated.SqlParser.TypeContext;
import dev.runfold.engine.sql.ast.Command;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Locale;

/** Reads the columns that CREATE and ALTER declare. */
final class Declarations {
    private Declarations() {}

    /** A column without TAG or FIELD is a field, except in a {@code table}, where its type decides. */
    static Command.Declaration of(ColumnContext column, boolean table) {
        List<String> parts = name(column.path()).parts();
        // An unquoted dot parts a TAG's family from its name. Any other column's name keeps the dot.
        boolean inFamily = column.TAG() != null && parts.size() > 1;
        String name = String.join(".", parts.subList(inFamily ? 1 : 0, parts.size()));
        String typeName = name(column.type().name()).text().toLowerCase(Locale.ROOT);
        DataType type = type(typeName, column.type());
        boolean marked = column.TAG() != null || column.FIELD() != null;
        boolean tag = column.TAG() != null
                || (table && !marked && TableDesign.column(name, type).kind() == Column.Kind.TAG);
        // A DATE is stored as a TIMESTAMP, but a day of birth must not become the time by which a table's rows expire.
        boolean dateTag = tag && typeName.equals("date") && !name.equals(Column.TIME.name());
        if (!column.constraint().isEmpty()) {
            throw unsupported(column.constraint(0));
        } else if (column.nullable().size() > 1) {
            throw at(column.nullable(1)).error(ErrorCode.INVALID_STATEMENT, name + " takes one NULL or NOT NULL");
        }
        Boolean nullable =
                column.nullable().isEmpty() ? null : column.nullable(0).NOT() == null;
        return new Command.Declaration(
                at(column),
                new Column(
                        tag ? Column.Kind.TAG : Column.Kind.FIELD,
                        inFamily ? parts.get(0) : tag ? Column.DEFAULT_FAMILY : "",
                        name,
                        type,
                        column.INDEXED() != null,
                        column.STRING() == null
                                ? ""
                                : Tokens.unquote(column.STRING().getSymbol()).toLowerCase(Locale.ROOT)),
                marked || dateTag,
                nullable);
    }

    /** A constraint that was accepted and not enforced would let in the rows that it is meant to keep out. */
    static RunfoldException unsupported(ConstraintContext constraint) {
        String message = switch (constraint.what.getType()) {
            case SqlLexer.PRIMARY, SqlLexer.UNIQUE ->
                (constraint.UNIQUE() == null ? "PRIMARY KEY" : "UNIQUE")
                        + " is not supported; leave it out to keep every row, or use CREATE MEASURE with an ENTITY,"
                        + " which has one point for each entity and time";
            case SqlLexer.DEFAULT -> "DEFAULT is not supported; leave it out, and give the value in each INSERT";
            default -> constraint.what.getText().toUpperCase(Locale.ROOT) + " is not supported; leave it out";
        };
        return at(constraint).error(ErrorCode.INVALID_STATEMENT, message);
    }

    /** As in DuckDB, a length sets no limit. There is no decimal type, so a DECIMAL with a scale is a FLOAT. */
    private static DataType type(String name, TypeContext type) {
        int sizes = type.INTEGER().size();
        boolean whole = sizes == 1 || (sizes == 2 && type.INTEGER(1).getText().matches("0+"));
        String stored = switch (name) {
            case "decimal", "numeric" -> whole ? "int" : "float";
            case "date" -> "timestamp";
            case "uuid", "json", "jsonb" -> "string";
            default -> name;
        };
        return TypeNames.parse(stored + (type.array == null ? "" : "[]"), at(type));
    }
}
