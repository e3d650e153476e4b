package dev.runfold.engine.differential;

import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;

/** Queries that break one rule of the language, with the words that the refusal must hold. */
final class InvalidQueries {
    private InvalidQueries() {}

    static Query random(Dice dice, Source source) {
        String from = " FROM " + source.sql();
        List<Query> choices = new ArrayList<>();
        for (Attribute column : source.table().columns) {
            String type = column.type().toString();
            boolean ordered = column.type() == DataType.TIMESTAMP && !source.isBydbql();
            boolean summed = column.type().isNumeric() || (column.type() == DataType.BOOL && !source.isBydbql());
            if (!summed && !ordered) {
                choices.add(Query.invalid(
                        "SELECT " + (source.isBydbql() ? dice.oneOf("SUM", "MIN", "MAX", "AVG") : "SUM") + "("
                                + column.path() + ")" + from,
                        column.name(),
                        type));
            }
            if (!Term.of(column).isCountable() && !ordered) {
                choices.add(Query.invalid(
                        "SELECT " + dice.oneOf("COUNT(", "COUNT(DISTINCT ", "FIRST(", "LAST(") + column.path() + ")"
                                + from,
                        column.name(),
                        type));
            }
            if (column.type().isArray()) {
                choices.add(
                        Query.invalid("SELECT COUNT(*)" + from + " GROUP BY " + column.path(), column.name(), type));
            }
            if (column.path().equals("f1.shared")) {
                choices.add(Query.invalid("SELECT shared" + from, "f1.shared", "f2.shared"));
            }
        }
        String grouped = "SELECT COUNT(*)" + from + " GROUP BY ";
        choices.add(Query.invalid("SELECT SUM(n ORDER BY n)" + from, "ORDER BY"));
        choices.add(Query.invalid("SELECT lable" + from, "lable", "label"));
        choices.add(Query.invalid(grouped + "TIME_BUCKET('0m')"));
        if (source.time() == null) {
            choices.add(Query.invalid(grouped + "TIME_BUCKET('1m')", "no time"));
            choices.add(Query.invalid("SELECT n FROM MEASURE m IN g", "no time"));
        }
        choices.add(Query.invalid(grouped + "TIME_BUCKET('" + dice.oneOf("0s", "-5m", "soon") + "')"));
        if (source.time() != null && source.table().interval == 0 && source.groups() == 1) {
            choices.add(Query.invalid(grouped + "TIME_BUCKET()", "interval"));
        }
        if (!source.isBydbql()) {
            choices.add(Query.invalid("SELECT label, COUNT(*)" + from, "label"));
        }
        return dice.pick(choices);
    }
}
