package dev.runfold.cli.importer;

import static dev.runfold.cli.importer.Refusal.option;

import dev.runfold.cli.importer.Layout.Binding;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureKind;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;

/** Chooses the measure for an input that has none yet. */
final class Designer {
    private final Input input;
    private final ImportOptions options;
    private final Consumer<String> notes;
    private final List<Survey> toldEntity;
    private final List<Survey> toldTags;
    private final List<Survey> shardBy;
    private final Map<Survey, DataType> types = new HashMap<>();
    private final DecimalMark mark;
    private final List<Survey> entity;
    private final Layout layout;

    Designer(Input input, ImportOptions options, Consumer<String> notes) {
        this.input = input;
        this.options = options;
        this.notes = notes;
        toldEntity = input.columns(options.entity, "--entity");
        toldTags = input.columns(options.tags, "--tags");
        shardBy = input.columns(options.shardBy, "--shard-by");
        mark = MarkChoice.choose(
                input.columns().stream().filter(column -> !isToldTag(column)).toList(), options);
        TimeColumn time = new TimeChoice(input, options, mark, notes).choose(column -> !isToldTag(column));

        List<Survey> kept = new ArrayList<>();
        for (Survey column : input.columns()) {
            boolean isTime = time.uses(input.columns().indexOf(column));
            if (isTime && isToldTag(column)) {
                throw Refusal.of("column " + column.name + " is the time, so it cannot be a tag too");
            }
            if (!isTime && (isToldTag(column) || !input.isFiller(column, notes))) {
                kept.add(column);
                types.put(column, typeOf(column));
            }
        }
        List<Survey> text = kept.stream()
                .filter(column -> types.get(column) == DataType.STRING && !toldTags.contains(column))
                .toList();
        entity = toldEntity.isEmpty() ? text : toldEntity;
        layout = new Layout(time, kept.stream().map(this::binding).toList(), mark);
    }

    Layout layout() {
        return layout;
    }

    /** The measure, given the number of values that each series tag has, by its position in a batch. */
    Measure measure(MeasureName name, ToIntFunction<Integer> distinctValues) {
        List<Column> columns = new ArrayList<>(List.of(Column.TIME, Column.VERSION));
        Map<Survey, Integer> positions = new HashMap<>();
        Survey widest = null;
        int most = -1;
        for (Binding binding : layout.bindings()) {
            Survey column = input.columns().get(binding.source());
            DataType type = binding.type();
            if (binding.name().equals(Column.VERSION.name()) && !isToldTag(column)) {
                continue;
            }
            positions.put(column, columns.size());
            boolean tag = isToldTag(column) || type == DataType.STRING || type == DataType.TIMESTAMP || type.isArray();
            columns.add(tag ? Column.tag(binding.name(), type) : Column.field(binding.name(), type));
            int values = entity.contains(column)
                    ? distinctValues.applyAsInt(layout.bindings().indexOf(binding) + 1)
                    : -1;
            if (values > most) {
                most = values;
                widest = column;
            }
        }
        List<Survey> key = !shardBy.isEmpty() || widest == null ? shardBy : List.of(widest);
        return new Measure(
                0,
                name,
                columns,
                entity.stream().map(positions::get).toList(),
                key.stream().map(positions::get).toList(),
                0,
                MeasureKind.KEYED);
    }

    private boolean isToldTag(Survey column) {
        return toldEntity.contains(column) || toldTags.contains(column) || shardBy.contains(column);
    }

    private Binding binding(Survey column) {
        DataType type = Objects.requireNonNull(types.get(column));
        return new Binding(
                input.columns().indexOf(column),
                input.storedName(column, notes),
                type,
                entity.contains(column) || shardBy.contains(column),
                type == DataType.TIMESTAMP ? TimeChoice.orderOf(column, options) : DateOrder.YMD);
    }

    private DataType typeOf(Survey column) {
        DataType declared = column.declared;
        if (declared != null && (declared == DataType.TIMESTAMP || declared == DataType.BINARY || declared.isArray())) {
            return declared;
        }
        if (column.name.equals(Column.VERSION.name())) {
            return DataType.INT;
        }
        return isToldTag(column) ? tagType(column) : inferredType(column);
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
                && column.markMatters == null) {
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
            throw Refusal.of(
                    stray,
                    column.name,
                    "is not a number, as other cells of the column are; correct it, read it as null with "
                            + option("--null", stray.text().length() > 30 ? "TEXT" : stray.text()) + ", or " + asText);
        }
        Example adorned = tally.first(Kind.ADORNED);
        if (adorned != null) {
            throw Refusal.of(
                    adorned, column.name, "has a unit, currency sign or brackets; write plain numbers, or " + asText);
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
