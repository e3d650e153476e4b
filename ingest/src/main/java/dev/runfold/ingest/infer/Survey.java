package dev.runfold.ingest.infer;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.ingest.format.Cells;
import dev.runfold.ingest.format.Chunk;
import dev.runfold.ingest.format.Exclusions;
import dev.runfold.ingest.format.Notation;
import dev.runfold.ingest.report.Example;
import dev.runfold.ingest.report.Refusal;
import dev.runfold.ingest.settings.DateOrder;
import dev.runfold.ingest.settings.DecimalMark;
import dev.runfold.ingest.settings.ImportSettings;
import dev.runfold.ingest.text.Kind;
import dev.runfold.ingest.text.NullWords;
import dev.runfold.ingest.text.NumberText;
import dev.runfold.ingest.text.TimeText;
import dev.runfold.memory.DataType;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What every cell of one column looks like. Made for each chunk, and added up in file order. */
public final class Survey {
    public final String name;
    /** The date orders under which its times are all real dates. */
    final Set<DateOrder> orders = EnumSet.allOf(DateOrder.class);

    final Set<Notation> notations = EnumSet.noneOf(Notation.class);

    /** The first date that two orders read differently. */
    @Nullable
    Example orderMatters;

    /** The first number that the two decimal marks read differently, and that nothing else in its file explains. */
    @Nullable
    Example markMatters;

    /** The first number with each currency or percent sign. */
    final Map<String, Example> units = new LinkedHashMap<>();

    long percentages;

    /** How many numbers are negative by brackets or a trailing minus. */
    long debts;

    /** The type that a Parquet or Arrow file gave it. */
    @Nullable
    public DataType declared;

    /** The type that the user gave it. */
    @Nullable
    public DataType told;

    /** Whether a file said which of its values are numbers. */
    boolean typed;

    /** Whether it has a time that is not in ISO form. */
    boolean hasSpeltTime;

    public boolean hasTimeOfDay;
    double min = Double.POSITIVE_INFINITY;
    double max = Double.NEGATIVE_INFINITY;

    private final Tally withPoint = new Tally();
    private final Tally withComma = new Tally();

    Survey(String name) {
        this.name = name;
    }

    static Survey of(Chunk chunk, int column, ImportSettings settings) {
        Survey survey = new Survey(chunk.names().get(column));
        survey.new Scan(chunk, column, settings.dateOrder).run();
        return survey;
    }

    public Tally tally(DecimalMark mark) {
        return mark == DecimalMark.POINT || typed ? withPoint : withComma;
    }

    boolean isTimeLike() {
        return withPoint.isMostly(Kind.TIME);
    }

    void add(Survey later) {
        withPoint.add(later.withPoint);
        withComma.add(later.withComma);
        narrowOrders(later.orders);
        orderMatters = orderMatters == null ? later.orderMatters : orderMatters;
        markMatters = markMatters == null ? later.markMatters : markMatters;
        later.units.forEach(units::putIfAbsent);
        percentages += later.percentages;
        debts += later.debts;
        declared = declared == null ? later.declared : declared;
        hasTimeOfDay |= later.hasTimeOfDay;
        typed |= later.typed;
        hasSpeltTime |= later.hasSpeltTime;
        notations.addAll(later.notations);
        min = Math.min(min, later.min);
        max = Math.max(max, later.max);
    }

    /** A date that contradicts those before it changes nothing here; converting it fails, with its line. */
    private void narrowOrders(Set<DateOrder> possible) {
        if (!Collections.disjoint(orders, possible)) {
            orders.retainAll(possible);
        }
    }

    private final class Scan {
        // The plain cells, by what the two decimal marks make of them.
        private static final int WHOLE = 0;
        private static final int WIDE = 1;
        private static final int FRACTION = 2;
        private static final int FRACTION_OR_THOUSANDS = 3;
        private static final int DECLARED = 4;
        private static final int FIRST_TEXT = 5;

        private final Chunk chunk;
        private final int column;
        private final Cells cells;
        private final @Nullable DateOrder toldOrder;

        Scan(Chunk chunk, int column, @Nullable DateOrder toldOrder) {
            this.chunk = chunk;
            this.column = column;
            this.cells = chunk.columns().get(column);
            this.toldOrder = toldOrder;
        }

        /** Sorts the cells into classes, one for each distinct text, and then looks at one cell of each. */
        void run() {
            int[] counts = new int[FIRST_TEXT + cells.texts().size()];
            int[] firstRows = new int[counts.length];
            classify(counts, firstRows);
            declared = cells.declared();
            typed = chunk.origin().syntax().isTyped();
            notations.addAll(cells.notations());
            for (int cellClass = 0; cellClass < counts.length; cellClass++) {
                int row = firstRows[cellClass];
                if (counts[cellClass] > 0) {
                    add(cellClass, counts[cellClass], () -> chunk.example(column, row));
                }
            }
        }

        private void classify(int[] counts, int[] firstRows) {
            byte[] forms = cells.forms();
            long[] words = cells.words();
            for (int row = forms.length - 1; row >= 0; row--) {
                if (forms[row] != Cells.EMPTY) {
                    int cellClass = classOf(forms[row], words[row]);
                    counts[cellClass]++;
                    firstRows[cellClass] = row;
                }
            }
        }

        private int classOf(byte form, long word) {
            if (form == Cells.TEXT) {
                return FIRST_TEXT + (int) word;
            }
            if (form == Cells.VALUE) {
                if (cells.declared() == DataType.FLOAT) {
                    include(Double.longBitsToDouble(word));
                }
                return DECLARED;
            }
            if (form == 0) {
                include((double) word);
                return NumberText.fitsFloat(word) ? WHOLE : WIDE;
            }
            include(word / Cells.POWERS_OF_TEN[form]);
            return form == 3 && Math.abs(word) >= 1_000 && Math.abs(word) < 1_000_000
                    ? FRACTION_OR_THOUSANDS
                    : FRACTION;
        }

        private void include(double value) {
            if (value < min) {
                min = value;
            }
            if (value > max) {
                max = value;
            }
        }

        private void add(int cellClass, int count, Supplier<Example> first) {
            switch (cellClass) {
                case WHOLE -> add(Kind.INT, Kind.INT, count, first);
                case WIDE -> add(Kind.WIDE_INT, Kind.WIDE_INT, count, first);
                case FRACTION -> add(Kind.FLOAT, Kind.TEXT, count, first);
                case FRACTION_OR_THOUSANDS -> {
                    add(Kind.FLOAT, Kind.INT, count, first);
                    markMatters = pointsMayGroup() ? first.get() : null;
                }
                case DECLARED -> {
                    Kind kind = cells.declared() == DataType.FLOAT
                            ? Kind.FLOAT
                            : cells.declared() == DataType.BOOL ? Kind.BOOL : Kind.TIME;
                    hasTimeOfDay |= kind == Kind.TIME;
                    add(kind, kind, count, first);
                }
                default -> addText(cellClass - FIRST_TEXT, count, first);
            }
        }

        private void add(Kind underPoint, Kind underComma, int count, Supplier<Example> first) {
            withPoint.add(underPoint, count, first);
            withComma.add(underComma, count, first);
        }

        private void addText(int id, int count, Supplier<Example> first) {
            if (cells.texts().length(id) > Measure.MAX_VALUE_BYTES) {
                throw Refusal.of(
                        first.get(), name, "is longer than the 1 MiB that one value may be; " + Exclusions.offer(name));
            }
            String text = cells.isOpaque() ? "" : cells.distinctText(id).strip();
            Kind kind = isTime(text, first) ? Kind.TIME : kindOfWord(text);
            if (kind != null) {
                add(kind, kind, count, first);
                return;
            }
            NumberText point = NumberText.read(text, DecimalMark.POINT);
            NumberText comma = NumberText.read(text, DecimalMark.COMMA);
            add(point.kind(), comma.kind(), count, first);
            String unit = "";
            if (point.isNumber() || comma.isNumber()) {
                unit = NumberText.unitOf(text);
                include(Double.parseDouble(point.isNumber() ? point.plain() : comma.plain()));
                if (!unit.isEmpty()) {
                    units.computeIfAbsent(unit, any -> first.get());
                }
                percentages += unit.equals("%") ? count : 0;
                debts += NumberText.isDebt(text) && unit.isEmpty() ? count : 0;
            }
            if (markMatters == null
                    && !typed
                    && point.isNumber()
                    && comma.isNumber()
                    && !point.plain().equals(comma.plain())
                    && (text.contains(",") || pointsMayGroup() || !(unit.isEmpty() || unit.equals("%")))) {
                markMatters = first.get();
            }
        }

        private boolean pointsMayGroup() {
            return chunk.origin().syntax() == Chunk.Syntax.POINTS_MAY_GROUP;
        }

        private @Nullable Kind kindOfWord(String text) {
            if (TimeText.startOfPeriod(text) != null) {
                return Kind.PERIOD;
            }
            if (TimeText.isClock(text)) {
                return Kind.CLOCK;
            }
            if (cells.declared() == DataType.STRING || cells.isOpaque()) {
                return Kind.TEXT;
            }
            if (NullWords.contains(text)) {
                return Kind.NULL_WORD;
            }
            return text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false") ? Kind.BOOL : null;
        }

        private boolean isTime(String text, Supplier<Example> first) {
            if (!TimeText.isIso(text)) {
                Map<DateOrder, String> readings = TimeText.readings(text, toldOrder);
                if (readings.isEmpty()) {
                    return false;
                }
                hasSpeltTime = true;
                narrowOrders(readings.keySet());
                if (orderMatters == null && Set.copyOf(readings.values()).size() > 1) {
                    orderMatters = first.get();
                }
            }
            hasTimeOfDay |= text.indexOf(':') >= 0 || text.indexOf('T') == 8;
            return true;
        }
    }
}
