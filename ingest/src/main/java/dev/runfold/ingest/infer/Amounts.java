package dev.runfold.ingest.infer;

import dev.runfold.ingest.report.Example;
import dev.runfold.ingest.report.Refusal;
import dev.runfold.ingest.settings.DecimalMark;
import dev.runfold.ingest.text.Kind;
import java.util.List;
import java.util.function.Consumer;

/** Checks a column whose numbers are stored without their currency signs, percent signs or brackets. */
public final class Amounts {
    private Amounts() {}

    /** Refuses a column whose stored numbers would not mean the same in each row, and says how any other is read. */
    public static void check(Survey column, DecimalMark mark, Consumer<String> notes) {
        Tally tally = column.tally(mark);
        String asText = "keep the column as text in a new measure with " + Refusal.option("--tags", column.name);
        if (column.units.size() > 1) {
            throw Refusal.of(
                    List.copyOf(column.units.values()).get(1),
                    column.name,
                    "is in another currency or unit than the amounts above it; give the unit a column of its own, or "
                            + asText);
        }
        Example percentage = column.units.get("%");
        if (percentage != null && column.percentages < tally.numbers()) {
            throw Refusal.of(
                    percentage,
                    column.name,
                    "is a percentage among plain numbers, which may be percentages or fractions; write all alike, or "
                            + asText);
        }
        Example whole = tally.first(Kind.INT);
        if (whole != null && column.debts == tally.count(Kind.INT) && column.debts == tally.numbers()) {
            throw Refusal.of(
                    whole,
                    column.name,
                    "may be a negative number or a label, as may all the column's cells; write a minus in front, or "
                            + asText);
        }
        column.units
                .keySet()
                .forEach(unit -> notes.accept("Column " + column.name
                        + (percentage != null
                                ? " holds percentages, which are stored as written: 12% as 12."
                                : " holds amounts in " + unit + ", which are stored as numbers.")));
        if (column.debts > 0) {
            notes.accept("Column " + column.name + " has numbers like (2) or 2-, which are stored as negative.");
        }
    }
}
