package dev.runfold.engine.sql.analyze;

import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.INTERVAL;
import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.TIMESTAMP;

import com.google.common.collect.Streams;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.memory.DataType;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Plans SUMMARIZE, and DESCRIBE as a subquery. Both have DuckDB's columns. */
public final class Summaries {
    private static final String STRUCT = "summary";

    private Summaries() {}

    public static Relation described(TermBinder rows, Position at) {
        List<String> names = List.of("column_name", "column_type", "null", "key", "default", "extra");
        Expr none = new Expr.Literal(STRING, null);
        List<List<Expr>> values = rows.scope().expand(new Term.Star(at)).stream()
                .map(column -> List.of(
                        Exprs.string(column.text()),
                        Exprs.string(typeName(rows.operand(column), rows)),
                        Exprs.string("YES"),
                        none,
                        none,
                        none))
                .toList();
        return new Relation(new Plan.Rows(Collections.nCopies(names.size(), STRING), values), names);
    }

    /** The query that reads the binder's rows once, and gives a struct for each of their columns. */
    public static Select asStructs(TermBinder rows, Position at) {
        List<Term> structs = rows.scope().expand(new Term.Star(at)).stream()
                .map(column -> summary(column, rows))
                .toList();
        return selecting(Term.Call.of(at, "unnest", new Term.Operation(at, Operator.ARRAY, structs)));
    }

    /** The query that spreads those structs. */
    public static Select asColumns(Position at) {
        return selecting(new Term.Star(at, Term.Name.of(at, STRUCT), List.of()));
    }

    /** The operand's type as DuckDB spells it. */
    static String typeName(Operand operand, TermBinder binder) {
        return typeName(
                binder.settle(operand, STRING).type(), binder.timeKinds().of(operand));
    }

    private static String typeName(DataType type, TimeKinds.Kind kind) {
        List<String> parts = (type.isMap() ? type.element() : type)
                .parts().stream().map(part -> typeName(part, kind)).toList();
        return switch (type.kind()) {
            case INT -> "BIGINT";
            case FLOAT -> "DOUBLE";
            case BOOL -> "BOOLEAN";
            case STRING -> "VARCHAR";
            case BINARY -> "BLOB";
            case INTERVAL -> kind == TimeKinds.Kind.TIME_OF_DAY ? "TIME" : "INTERVAL";
            case TIMESTAMP ->
                kind == TimeKinds.Kind.DATE
                        ? "DATE"
                        : kind == TimeKinds.Kind.LOCAL ? "TIMESTAMP" : "TIMESTAMP WITH TIME ZONE";
            case MAP -> "MAP(" + String.join(", ", parts) + ")";
            case STRUCT ->
                Streams.zip(type.fieldNames().stream(), parts.stream(), (name, part) -> SqlText.name(name) + " " + part)
                        .collect(Collectors.joining(", ", "STRUCT(", ")"));
            default -> parts.get(0) + "[]";
        };
    }

    private static Select selecting(Term term) {
        return Select.of(
                term.at(),
                false,
                List.of(new Select.Item(term, term instanceof Term.Star ? null : STRUCT)),
                null,
                null,
                List.of(),
                null);
    }

    private static Term summary(Term.Name column, TermBinder rows) {
        Position at = column.at();
        DataType type = rows.bind(column).type();
        boolean hasMean = type.isNumeric() || type == TIMESTAMP || type == INTERVAL;
        Map<String, Term> fields = new LinkedHashMap<>();
        fields.put("column_name", new Term.Literal(at, column.text()));
        fields.put("column_type", new Term.Literal(at, typeName(rows.operand(column), rows)));
        fields.put("min", text(type.isOrdered(), Term.Call.of(at, "min", column)));
        fields.put("max", text(type.isOrdered(), Term.Call.of(at, "max", column)));
        fields.put(
                "approx_unique",
                Term.Call.of(
                        at, "approx_count_distinct", type.isOrdered() ? column : new Term.Cast(at, column, "text")));
        fields.put("avg", text(hasMean, Term.Call.of(at, "avg", column)));
        fields.put("std", text(type.isNumeric(), Term.Call.of(at, "stddev", column)));
        for (int percent = 25; percent < 100; percent += 25) {
            fields.put(
                    "q" + percent,
                    text(
                            hasMean,
                            Term.Call.of(
                                    at,
                                    type == INT ? "quantile_disc" : "quantile_cont",
                                    column,
                                    new Term.Literal(at, percent / 100.0))));
        }
        fields.put("count", Term.Call.of(at, "count", new Term.Star(at)));
        Term nulls = Term.Operation.of(
                at,
                Operator.CASE,
                Term.Operation.of(at, Operator.IS_NULL, column),
                new Term.Literal(at, 100L),
                new Term.Literal(at, 0L));
        fields.put(
                "null_percentage", Term.Call.of(at, "round", Term.Call.of(at, "avg", nulls), new Term.Literal(at, 2L)));
        return new Term.Call(
                at,
                "struct_pack",
                fields.entrySet().stream()
                        .map(field -> Term.named(at, field.getKey(), field.getValue()))
                        .toList(),
                false,
                List.of());
    }

    private static Term text(boolean applies, Term value) {
        return applies ? new Term.Cast(value.at(), value, "text") : new Term.Literal(value.at(), null);
    }
}
