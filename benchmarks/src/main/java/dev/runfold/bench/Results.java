package dev.runfold.bench;

import com.google.common.collect.Maps;
import com.google.common.collect.Table;
import com.google.common.collect.Tables;
import dev.runfold.bench.contender.RunfoldContender.Usage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** One workload's measurements, and their report in Markdown. */
final class Results {
    static final String RUNFOLD = "Runfold";
    static final String FLIGHT = "Over Flight";
    static final String UNSETTLED = "Just loaded";
    static final String RELOADED = "Loaded again";
    static final String FIRST = "First run";
    static final String DUCKDB = "DuckDB";
    static final String DUCKDB_FIRST = "DuckDB's first run";
    static final String QUESTDB = "QuestDB";

    private final Table<String, String, Double> millis =
            Tables.newCustomTable(new LinkedHashMap<>(), LinkedHashMap::new);
    private final Map<String, Integer> rows = new LinkedHashMap<>();
    private final Map<String, Usage> usages = new HashMap<>();
    private final List<String> notes = new ArrayList<>();
    private final String workload;

    Results(String workload) {
        this.workload = workload;
    }

    String workload() {
        return workload;
    }

    /** By query, the lesser of the ratios to the peers. */
    Map<String, Double> ratios() {
        return Maps.toMap(rows.keySet(), this::toFasterPeer);
    }

    /** The geometric mean of the ratios of the queries that read values. */
    double headline() {
        return mean(queries(true), this::toFasterPeer);
    }

    void rows(String query, int count) {
        rows.put(query, count);
    }

    void time(String query, String contender, double time) {
        millis.put(query, contender, time);
    }

    void usage(String query, Usage usage) {
        usages.put(query, usage);
    }

    void note(String line) {
        notes.add(line);
    }

    String report() {
        Map<String, ToDoubleFunction<String>> columns = new LinkedHashMap<>();
        Stream.of(RUNFOLD, FLIGHT, FIRST, UNSETTLED, RELOADED, DUCKDB, DUCKDB_FIRST, QUESTDB)
                .filter(millis::containsColumn)
                .forEach(column -> columns.put(column, query -> time(query, column)));
        Map<String, ToDoubleFunction<String>> ratios = new LinkedHashMap<>();
        if (millis.containsColumn(DUCKDB)) {
            ratios.put("To DuckDB", this::toDuckDb);
        }
        if (millis.containsColumn(QUESTDB)) {
            ratios.put("To QuestDB", this::toQuestDb);
        }
        columns.putAll(ratios);
        columns.put("Peak MiB", query -> usage(query).peakBytes() / 1048576.0);
        StringBuilder text = new StringBuilder(
                "\n## " + workload + "\n\n| Query | Rows | " + String.join(" | ", columns.keySet()) + " |\n|---");
        text.append("|--:".repeat(columns.size() + 1)).append("|\n");
        rows.forEach((query, count) -> {
            text.append(String.format(Locale.ROOT, "| %s | %,d |", query, count));
            columns.values()
                    .forEach(column -> text.append(' ')
                            .append(figure(column.applyAsDouble(query)))
                            .append(" |"));
            text.append('\n');
        });
        text.append('\n');
        if (ratios.size() > 1) {
            ratios.put("To the faster peer", this::toFasterPeer);
        }
        ratios.forEach((name, ratio) -> text.append("- ")
                .append(name)
                .append(": ")
                .append(summary(ratio))
                .append('\n'));
        notes.forEach(note -> text.append("- ").append(note).append('\n'));
        return text.toString();
    }

    /** Infinity stands for a query that an engine cannot answer. */
    static String figure(double value) {
        if (Double.isInfinite(value)) {
            return "none";
        }
        return String.format(Locale.ROOT, value < 1 ? "%.2f" : value < 100 ? "%.1f" : "%,.0f", value);
    }

    private double time(String query, String column) {
        return millis.row(query).getOrDefault(column, Double.POSITIVE_INFINITY);
    }

    /** Both are in this process. */
    private double toDuckDb(String query) {
        return time(query, DUCKDB) / time(query, RUNFOLD);
    }

    /** Both are asked over a socket. */
    private double toQuestDb(String query) {
        return millis.contains(query, QUESTDB) ? time(query, QUESTDB) / time(query, FLIGHT) : Double.POSITIVE_INFINITY;
    }

    private double toFasterPeer(String query) {
        return Math.min(toDuckDb(query), toQuestDb(query));
    }

    private Usage usage(String query) {
        return Objects.requireNonNull(usages.get(query));
    }

    private List<String> queries(boolean readValues) {
        return rows.keySet().stream()
                .filter(query -> usage(query).readsValues() == readValues)
                .toList();
    }

    private String summary(ToDoubleFunction<String> ratio) {
        List<String> byHeaders = queries(false);
        List<String> lost = rows.keySet().stream()
                .filter(query -> ratio.applyAsDouble(query) < 1)
                .toList();
        return "geometric mean " + figure(mean(queries(true), ratio)) + " where values are read"
                + (byHeaders.isEmpty()
                        ? ""
                        : ", and " + figure(mean(byHeaders, ratio)) + " where headers answer ("
                                + String.join(", ", byHeaders) + ")")
                + "; Runfold loses " + (lost.isEmpty() ? "none" : String.join(", ", lost));
    }

    /** It leaves out the queries that the peer cannot answer. */
    private static double mean(List<String> queries, ToDoubleFunction<String> ratio) {
        return Math.exp(queries.stream()
                .mapToDouble(ratio)
                .filter(Double::isFinite)
                .map(Math::log)
                .average()
                .orElse(Double.POSITIVE_INFINITY));
    }
}
