package dev.runfold.ingest.infer;

import static dev.runfold.ingest.report.Refusal.option;

import com.google.common.collect.Sets;
import dev.runfold.engine.catalog.Column;
import dev.runfold.ingest.format.Chunk;
import dev.runfold.ingest.format.Notation;
import dev.runfold.ingest.report.Example;
import dev.runfold.ingest.report.Refusal;
import dev.runfold.ingest.settings.DecimalMark;
import dev.runfold.ingest.text.Kind;
import dev.runfold.ingest.text.NumberText;
import dev.runfold.memory.DataType;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Chooses the types of a new measure's columns. */
public record TypeChoice(Input input, DecimalMark mark, Consumer<String> notes) {
    /** Whether a column's numbers are in quotes that they do not need, in an input that leaves other numbers bare. */
    public static boolean isQuotedText(Survey column, Input input) {
        return column.notations.equals(Set.of(Notation.QUOTED))
                && !input.isUnnamed(column)
                && input.columns().stream()
                        .anyMatch(other -> other.notations.contains(Notation.BARE)
                                && (other.tally(DecimalMark.POINT).isNumeric()
                                        || other.tally(DecimalMark.COMMA).isNumeric())
                                && !input.isUnnamed(other)
                                && !TimeChoice.holdsNumberedTimes(other, DecimalMark.POINT));
    }

    public DataType typeOf(Survey column, boolean toldTag) {
        DataType declared = column.declared;
        if (column.told != null) {
            return column.told;
        }
        if (declared != null && (declared == DataType.TIMESTAMP || declared == DataType.BINARY || declared.isArray())) {
            return declared;
        }
        if (column.name.equals(Column.VERSION.name())) {
            return DataType.INT;
        }
        DataType noted = notedType(column, toldTag);
        return noted != null ? noted : toldTag ? tagType(column) : inferredType(column);
    }

    /** The type that quotes or brackets give a column, whatever its cells would read as. */
    private @Nullable DataType notedType(Survey column, boolean toldTag) {
        Set<Notation> seen = Sets.difference(column.notations, Notation.OF_DELIMITED_TEXT);
        Tally tally = column.tally(mark);
        boolean times = !toldTag && tally.values() > 0 && tally.count(Kind.TIME) == tally.values();
        if (!column.typed) {
            return !times && isQuotedText(column, input) ? DataType.STRING : null;
        }
        if (Set.of(Notation.LITERAL).containsAll(seen)) {
            return tally.count(Kind.BOOL) > 0 && tally.numbers() > 0 ? mixed(column) : null;
        }
        if (seen.equals(Set.of(Notation.STRING))) {
            return times && !column.hasSpeltTime ? DataType.TIMESTAMP : DataType.STRING;
        }
        if (seen.equals(Set.of(Notation.LITERAL, Notation.STRING))
                && tally.count(Kind.NULL_WORD) > 0
                && tally.count(Kind.INT, Kind.FLOAT) == tally.values()) {
            // Converters from CSV write "" or "n/a" for a missing number.
            return null;
        }
        if (EnumSet.of(Notation.EMPTY_ARRAY, Notation.STRING_ARRAY).containsAll(seen)) {
            return DataType.STRING_ARRAY;
        }
        return EnumSet.of(Notation.EMPTY_ARRAY, Notation.INT_ARRAY).containsAll(seen)
                ? DataType.INT_ARRAY
                : mixed(column);
    }

    private DataType mixed(Survey column) {
        notes.accept("Column " + column.name + " has values of several types, so it becomes text; choose another with "
                + option("--type", column.name + "=TYPE") + ".");
        return DataType.STRING;
    }

    /** Text, unless another type gives back every cell. */
    private DataType tagType(Survey column) {
        Tally tally = column.tally(DecimalMark.POINT);
        long values = tally.values();
        if (values == 0) {
            return DataType.STRING;
        }
        if (tally.count(Kind.INT, Kind.WIDE_INT) == values
                && column.tally(mark).count(Kind.INT, Kind.WIDE_INT) == values
                && column.markMatters == null
                && column.debts == 0) {
            return DataType.INT;
        }
        return tally.count(Kind.BOOL) == values ? DataType.BOOL : DataType.STRING;
    }

    /** Whether some column of numbers shows that the input spells null this way. */
    private boolean numbersUse(String nullWord) {
        return input.columns().stream().map(column -> column.tally(mark)).anyMatch(tally -> {
            Example word = tally.first(Kind.NULL_WORD);
            return tally.isNumeric() && word != null && word.text().equals(nullWord);
        });
    }

    private DataType inferredType(Survey column) {
        Tally tally = column.tally(mark);
        String asText = "keep the column as text with " + option("--tags", column.name);
        if (tally.values() == 0 && column.declared != null) {
            return column.declared;
        }
        if (tally.values() == 0) {
            Example word = tally.first(Kind.NULL_WORD);
            if (word != null && word.text().equalsIgnoreCase("NA") && !numbersUse(word.text())) {
                // Unlike NULL or N/A, it is also the code of a region, a country and an element.
                throw Refusal.of(
                        word,
                        column.name,
                        "is all that the column holds, and may mean no value or be a name; read it as null with "
                                + option("--null", word.text()) + ", or " + asText);
            }
            notes.accept("Column " + column.name + (word == null ? " is empty" : " holds only '" + word.text() + "'")
                    + ", so it becomes a FLOAT field of nulls; or " + asText + ".");
            return DataType.FLOAT;
        }
        if (tally.count(Kind.BOOL) == tally.values()) {
            return DataType.BOOL;
        }
        if (tally.count(Kind.TIME) == tally.values() && column.declared == null) {
            return DataType.TIMESTAMP;
        }
        if (!tally.isNumeric()) {
            return DataType.STRING;
        }
        Example stray = tally.first(Kind.TEXT, Kind.BOOL, Kind.TIME, Kind.CLOCK);
        if (stray != null) {
            Chunk first = input.chunk(0);
            boolean underHeader = first.rows() > 0
                    && stray.place().equals(first.place(0))
                    && first.columns().stream().noneMatch(cells -> NumberText.isNumber(cells.text(0)));
            throw Refusal.of(
                    stray,
                    column.name,
                    "is not a number, as other cells of the column are; "
                            + (underHeader ? "remove the line if it is a row of units, or else " : "")
                            + "correct it, read it as null with "
                            + option("--null", stray.text().length() > 30 ? "TEXT" : stray.text()) + ", or " + asText);
        }
        Example adorned = tally.first(Kind.ADORNED);
        if (adorned != null) {
            throw Refusal.of(adorned, column.name, "has a unit; write plain numbers, or " + asText);
        }
        if (tally.count(Kind.FLOAT) == 0) {
            return tally.count(Kind.DIGITS) == 0 ? DataType.INT : DataType.STRING;
        }
        Example exact = tally.first(Kind.WIDE_INT, Kind.DIGITS);
        if (exact != null) {
            throw Refusal.of(
                    exact, column.name, "would lose digits as FLOAT, which the column's fractions need; " + asText);
        }
        return DataType.FLOAT;
    }
}
