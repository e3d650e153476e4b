package dev.runfold.ingest.infer;

import dev.runfold.ingest.report.Refusal;
import dev.runfold.ingest.settings.DecimalMark;
import dev.runfold.ingest.settings.ImportSettings;
import java.util.List;
import java.util.Optional;

/** Settles the decimal mark, once for the whole input. */
public final class MarkChoice {
    private static final String WAY_OUT = "add --decimal point or --decimal comma";

    private MarkChoice() {}

    /** Chooses by the columns that may hold numbers. */
    public static DecimalMark choose(List<Survey> columns, ImportSettings settings) {
        if (settings.decimal != null) {
            return settings.decimal;
        }
        Optional<Survey> point = needing(DecimalMark.POINT, DecimalMark.COMMA, columns);
        Optional<Survey> comma = needing(DecimalMark.COMMA, DecimalMark.POINT, columns);
        if (point.isPresent() && comma.isPresent()) {
            throw Refusal.of("column " + point.get().name + " has decimal points and column " + comma.get().name
                    + " decimal commas; " + WAY_OUT + " to say which holds numbers, and the other is kept as text");
        }
        if (point.isEmpty() && comma.isEmpty()) {
            for (Survey column : columns) {
                if (column.markMatters != null
                        && column.tally(DecimalMark.POINT).isNumeric()) {
                    throw Refusal.of(
                            column.markMatters,
                            column.name,
                            "is ambiguous, and no other number shows whether that is a decimal mark or separates"
                                    + " thousands; " + WAY_OUT);
                }
            }
        }
        return comma.isPresent() ? DecimalMark.COMMA : DecimalMark.POINT;
    }

    private static Optional<Survey> needing(DecimalMark mark, DecimalMark other, List<Survey> columns) {
        return columns.stream()
                .filter(column -> column.tally(mark).isNumeric()
                        && column.tally(mark).numbers() > column.tally(other).numbers())
                .findFirst();
    }
}
