package dev.runfold.engine.function;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.runfold.engine.Engine;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.access.Session;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random classic histograms, sound and not, beside the rule that Prometheus documents for {@code histogram_quantile}. */
class HistogramQuantileTest {
    private static final List<String> BOUNDS = List.of("-5", "0", "0.005", "0.25", "1", "1.0", "2.5e3", "+Inf");
    private static final List<Double> FRACTIONS = List.of(0.0, 0.1, 0.5, 0.95, 1.0);
    private static final int GROUPS = 400;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void followsPrometheus(boolean spilling, @TempDir Path folder) throws IOException {
        Random random = new Random(Long.getLong("histograms.seed", 1));
        List<TreeMap<Double, Double>> histograms = new ArrayList<>();
        List<String> rows = new ArrayList<>();
        for (int group = 0; group < GROUPS; group++) {
            TreeMap<Double, Double> histogram = new TreeMap<>();
            int count = 0;
            for (String le : BOUNDS) {
                if (le.equals("0.25") || random.nextInt(le.equals("+Inf") ? 15 : 3) > 0) {
                    count = Math.max(0, count + random.nextInt(8) - 2);
                    histogram.merge(Double.valueOf(le.replace("Inf", "Infinity")), (double) count, Double::sum);
                    rows.add("(" + group + ", '" + le + "', " + count + ")");
                }
            }
            histograms.add(histogram);
        }
        Collections.shuffle(rows, random);
        String calls = FRACTIONS.stream()
                .map(q -> "HISTOGRAM_QUANTILE(le, n, " + q + ")")
                .collect(Collectors.joining(", "));
        String sql = "SELECT " + calls + " FROM (VALUES " + String.join(", ", rows)
                + ") AS v(k, le, n) GROUP BY k ORDER BY k";
        int group = 0;
        try (Engine engine = Engine.open(folder, Settings.defaults().withSpillAlways(spilling));
                ResultReader result = engine.run(sql, Session.OWNER, List.of())) {
            while (result.loadNextBatch()) {
                for (int row = 0; row < result.getVectorSchemaRoot().getRowCount(); row++, group++) {
                    for (int nth = 0; nth < FRACTIONS.size(); nth++) {
                        Double answer = (Double)
                                result.getVectorSchemaRoot().getVector(nth).getObject(row);
                        assertThat(answer == null ? Double.NaN : answer)
                                .as("%s of %s", FRACTIONS.get(nth), histograms.get(group))
                                .isCloseTo(prometheus(FRACTIONS.get(nth), histograms.get(group)), within(1e-9));
                    }
                }
            }
        }
        assertThat(group).isEqualTo(GROUPS);
    }

    private static double prometheus(double fraction, NavigableMap<Double, Double> histogram) {
        double observations = Collections.max(histogram.values());
        if (histogram.size() < 2 || !histogram.lastKey().isInfinite() || observations == 0) {
            return Double.NaN;
        }
        double rank = fraction * observations;
        double bound = histogram.entrySet().stream()
                .filter(bucket -> bucket.getValue() >= rank)
                .findFirst()
                .orElseThrow()
                .getKey();
        Map<Double, Double> below = histogram.headMap(bound);
        if (Double.isInfinite(bound)) {
            return histogram.lowerKey(bound);
        } else if (below.isEmpty()) {
            return bound <= 0 ? bound : bound * rank / histogram.get(bound);
        }
        double before = Collections.max(below.values());
        double lower = histogram.lowerKey(bound);
        return lower + (bound - lower) * (rank - before) / (histogram.get(bound) - before);
    }
}
