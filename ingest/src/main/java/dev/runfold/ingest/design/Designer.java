package dev.runfold.ingest.design;

import static dev.runfold.ingest.report.Printable.count;

import com.google.common.math.LongMath;
import com.google.common.primitives.Ints;
import dev.runfold.engine.catalog.AppendKind;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.KeyedKind;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.TableDesign;
import dev.runfold.ingest.convert.Check;
import dev.runfold.ingest.convert.Layout;
import dev.runfold.ingest.convert.Layout.Binding;
import dev.runfold.ingest.infer.Input;
import dev.runfold.ingest.infer.MarkChoice;
import dev.runfold.ingest.infer.Survey;
import dev.runfold.ingest.infer.TimeChoice;
import dev.runfold.ingest.infer.TimeColumn;
import dev.runfold.ingest.infer.TypeChoice;
import dev.runfold.ingest.report.Refusal;
import dev.runfold.ingest.settings.DecimalMark;
import dev.runfold.ingest.settings.ImportSettings;
import dev.runfold.ingest.text.Kind;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Chooses the measure for an input that has none yet. Unless the user asks for a keyed one, it keeps every row. */
public final class Designer {
    /** More series than this are slower to write and to scan than rows in append mode. */
    private static final int MAX_KEYED_SERIES = 250_000;
    /** In append mode an entity only speeds queries up, so it leaves room for the values of later files. */
    private static final int MAX_APPEND_SERIES = 10_000;

    private static final int LONG_SERIES_ROWS = 10;
    /** Up to this many series, two rows each show that the values recur. */
    private static final int FEW_SERIES = 100;
    /** Up to this many, the input is too small to show anything, and is taken for the start of its series. */
    private static final int TOO_FEW_TO_TELL = 10;

    private final Input input;
    private final ImportSettings settings;
    private final Consumer<String> notes;
    private final List<Survey> toldEntity;
    private final List<Survey> toldTags;
    private final List<Survey> shardBy;
    private final Layout layout;

    public Designer(Input input, ImportSettings settings, Consumer<String> notes) {
        this.input = input;
        this.settings = settings;
        this.notes = notes;
        toldEntity = input.columns(settings.entity, "--entity");
        toldTags = input.columns(settings.tags, "--tags");
        shardBy = input.columns(settings.shardBy, "--shard-by");
        DecimalMark mark = MarkChoice.choose(
                input.columns().stream().filter(this::mayHoldNumbers).toList(), settings);
        TimeChoice times = new TimeChoice(input, settings, mark, notes);
        TypeChoice types = new TypeChoice(input, mark, notes);
        boolean asItIs = input.isQueryResult() && settings.time == null;
        TimeColumn time = settings.noTime ? null : asItIs ? timeOfResult() : times.choose(column -> !isToldTag(column));
        if (time == null && (settings.asksForKeyed() || settings.describesTime())) {
            throw times.noTime();
        }
        String timeName = time == null ? "" : asItIs ? input.names().get(time.source()) : nameOf(time);

        List<Binding> bindings = new ArrayList<>();
        int timePosition = Layout.NO_TIME;
        for (Survey column : input.columns()) {
            int source = input.columns().indexOf(column);
            if (time != null && time.uses(source)) {
                if (isToldTag(column) || (column.told != null && column.told != DataType.TIMESTAMP)) {
                    throw Refusal.of(
                            "column " + column.name + " is the time, so it cannot be a tag or have another type");
                }
                if (source == time.source()) {
                    timePosition = asItIs || !timeName.equals(Column.TIME.name()) ? bindings.size() : 0;
                    bindings.add(timePosition, new Binding(timeName, DataType.TIMESTAMP, false, time));
                }
            } else if (isToldTag(column) || column.told != null || !input.isFiller(column, notes)) {
                DataType type = types.typeOf(column, isToldTag(column));
                boolean inSeries = isInEntity(column, type) || shardBy.contains(column);
                bindings.add(new Binding(
                        input.storedName(column, timeName, notes), type, inSeries, times.spellingOf(column, type)));
            }
        }
        layout = new Layout(bindings, timePosition, mark);
    }

    /** Its series are those that a keyed measure would have. */
    public Layout layout() {
        return layout;
    }

    public Measure measure(MeasureName name, Check check) {
        boolean keyed = settings.asksForKeyed() || (!settings.append && suitsKeyed(check));
        List<Integer> entity = positions(binding -> isInEntity(surveyOf(binding), binding.type()));
        if (!keyed && toldEntity.isEmpty()) {
            entity = layout.hasTime() ? fewValued(entity, check) : List.of();
        }
        List<Integer> key = !shardBy.isEmpty()
                ? inOrderOf(shardBy)
                : entity.stream().max(Comparator.comparing(check::distinctValues)).stream()
                        .toList();

        List<Column> columns = new ArrayList<>(List.of(
                layout.hasTime() ? Column.time(layout.at(layout.time()).name()) : Column.HIDDEN_TIME,
                keyed ? Column.VERSION : Column.HIDDEN_VERSION));
        Map<Integer, Integer> declared = new HashMap<>();
        for (int position : layout.positions(any -> true)) {
            Binding binding = layout.at(position);
            boolean toldTag = isToldTag(surveyOf(binding));
            if (!keyed || toldTag || !binding.name().equals(Column.VERSION.name())) {
                declared.put(position, columns.size());
                columns.add(
                        toldTag
                                ? Column.tag(binding.name(), binding.type())
                                : TableDesign.column(binding.name(), binding.type()));
            }
        }
        return new Measure(
                0,
                name,
                columns,
                (toldEntity.isEmpty() ? entity : inOrderOf(toldEntity))
                        .stream().map(declared::get).toList(),
                key.stream().map(declared::get).toList(),
                0,
                keyed ? KeyedKind.DEFAULT : AppendKind.INSTANCE,
                Math.max(0, layout.time()));
    }

    /** Whether the text columns and the time identify the rows, and give long series. Tells the user if not. */
    private boolean suitsKeyed(Check check) {
        if (!layout.hasTime()) {
            notes.accept("The rows have no time, so they become a plain table.");
            return false;
        }
        long series = check.series();
        String reason;
        if (series > MAX_KEYED_SERIES || (series > TOO_FEW_TO_TELL && !areLong(series))) {
            reason = "The text columns would give very many or very short series";
        } else {
            long repeats = check.duplicates().repeats();
            if (repeats == 0) {
                return true;
            }
            reason = count(repeats, "row") + (repeats == 1 ? " has" : " have")
                    + " the time and the text of an earlier one";
        }
        notes.accept(reason + ", so the measure is in append mode, which keeps every row. For one point per series and"
                + " time, use --entity or --on-duplicate last.");
        return false;
    }

    /** As many of the columns, those with the fewest values first, as still give few and long series together. */
    private List<Integer> fewValued(List<Integer> text, Check check) {
        Predicate<Long> few = series -> series <= MAX_APPEND_SERIES && areLong(series);
        List<Integer> rising = text.stream()
                .filter(position -> few.test(check.distinctValues(position)))
                .sorted(Comparator.comparing(check::distinctValues))
                .toList();
        long product = rising.stream().mapToLong(check::distinctValues).reduce(1, LongMath::saturatedMultiply);
        long kept = rising.isEmpty() || few.test(Math.min(product, check.series()))
                ? rising.size()
                : check.seriesOfPrefixes(Ints.toArray(rising)).stream()
                        .takeWhile(few)
                        .count();
        return rising.stream().limit(kept).sorted().toList();
    }

    private boolean areLong(long series) {
        return series <= input.rows() / (series <= FEW_SERIES ? 2 : LONG_SERIES_ROWS);
    }

    /** The time keeps its name, unless it has none or two, or another column is called time. */
    private String nameOf(TimeColumn time) {
        Survey column = input.columns().get(time.source());
        boolean isPlain = time.clock() == TimeColumn.NONE
                && input.hasOwnName(column)
                && input.names().stream().noneMatch(Column.TIME.name()::equalsIgnoreCase);
        return isPlain ? column.name : Column.TIME.name();
    }

    /** The time that CREATE TABLE would choose, unless some rows lack it. */
    private @Nullable TimeColumn timeOfResult() {
        List<DataType> types = input.columns().stream()
                .map(column -> column.told != null
                        ? column.told
                        : Objects.requireNonNullElse(column.declared, DataType.STRING))
                .toList();
        int source = TableDesign.timeOf(input.names(), types);
        boolean whole = source >= 0
                && input.columns().get(source).tally(DecimalMark.POINT).count(Kind.TIME) == input.rows();
        return whole ? TimeColumn.plain(source) : null;
    }

    private boolean mayHoldNumbers(Survey column) {
        return column.told != null
                ? column.told.isNumeric()
                : !isToldTag(column) && !TypeChoice.isQuotedText(column, input);
    }

    private boolean isToldTag(Survey column) {
        return toldEntity.contains(column) || toldTags.contains(column) || shardBy.contains(column);
    }

    private boolean isInEntity(Survey column, DataType type) {
        return toldEntity.isEmpty()
                ? type == DataType.STRING && !toldTags.contains(column)
                : toldEntity.contains(column);
    }

    private Survey surveyOf(Binding binding) {
        return input.columns().get(binding.source());
    }

    private List<Integer> positions(Predicate<Binding> test) {
        return Ints.asList(layout.positions(test));
    }

    private List<Integer> inOrderOf(List<Survey> columns) {
        return columns.stream()
                .flatMap(column -> positions(binding -> surveyOf(binding).equals(column)).stream())
                .toList();
    }
}
