package dev.runfold.engine.script;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.runfold.error.RunfoldException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Every point has the same sharding key, so {@code z = 'z'} and {@code z IN ('z')} keep the same rows, but only the
 * first pins it. The statement that the second's refusal prints must give what the first gives.
 */
class GroupTwiceTest {
    private static final int QUERIES = Integer.getInteger("queries", 200);
    private static final List<String> KEYS =
            List.of("a", "geo.r", "net.r", "TIME_BUCKET('7m')", "LOWER(a)", "n % 2", "`odd name`");
    private static final List<String> TARGETS =
            List.of("a", "b", "geo.r", "n", "v", "f", "v + 1", "DATE_TRUNC('hour', time)", "`odd name`");
    private static final List<String> AGGREGATES = List.of(
            "COUNT(*)",
            "COUNT(v)",
            "SUM(v)",
            "SUM(f)",
            "AVG(v)",
            "MEAN(f)",
            "STDDEV(v)",
            "MIN(v)",
            "MAX(f)",
            "MAX(time)",
            "FIRST(v)",
            "LAST(f)",
            "LAST(b)",
            "FIRST(net.r)",
            "FIRST(f ORDER BY v DESC)",
            "SUM(v * 2) - COUNT(*)",
            "SUM(v) FILTER (WHERE n > 1)");
    private static final List<String> FILTERS = List.of(
            "v > 2",
            "geo.r != 'r1'",
            "a NOT IN ('a0')",
            "(n = 1 OR NOT f < 1.5)",
            "b LIKE 'b%'",
            "time >= now() - INTERVAL '30m'",
            "v > 100",
            "b MATCH('b1')");

    @Test
    void thePrintedStatementGivesTheRefusedQuerysAnswer(@TempDir Path directory) {
        long seed = Long.getLong("seed", 1);
        Random random = new Random(seed);
        try (Database database = new EmbeddedDatabase(directory, EmbeddedDatabase.Mode.IN_MEMTABLES)) {
            load(database, random);
            int withRows = 0;
            for (int i = 0; i < QUERIES; i++) {
                List<Object> parameters = new ArrayList<>();
                boolean bydbql = random.nextBoolean();
                String query = query(random, bydbql, parameters);
                String remedy = "";
                try {
                    Table expected = database.run(query.replace("PIN", "z = 'z'"), parameters);
                    remedy = Script.remedy(catchThrowableOfType(
                            RunfoldException.class,
                            () -> database.run(query.replace("PIN", "z IN ('z')"), parameters)));
                    Script.assertSameLines(database.run(remedy, parameters).lines(), expected.lines());
                    withRows += expected.rows().isEmpty() ? 0 : 1;
                } catch (AssertionError | RuntimeException e) {
                    throw new AssertionError("seed " + seed + "\n" + query + "\n" + remedy + "\n" + e.getMessage(), e);
                }
            }
            assertThat(withRows).isGreaterThan(QUERIES / 2);
        }
    }

    private static void load(Database database, Random random) {
        database.run("""
                CREATE MEASURE m (a STRING TAG, b STRING TAG, z STRING TAG, geo.r STRING TAG, net.r STRING TAG, n INT TAG,
                  "odd name" STRING TAG, v INT, f FLOAT, ENTITY (a, b), SHARD BY (z)) WITH (on_duplicate = 'last')""");
        Function<String, String> maybe = value -> random.nextInt(6) == 0 ? "NULL" : value;
        Function<String, String> text = stem -> maybe.apply("'" + stem + random.nextInt(3) + "'");
        database.run("INSERT INTO m VALUES "
                + IntStream.range(0, 200)
                        .mapToObj(row -> String.join(
                                ", ",
                                "(now() - INTERVAL '" + 3 * random.nextInt(30) + "m'",
                                text.apply("a"),
                                text.apply("b"),
                                "'z'",
                                text.apply("r"),
                                text.apply("r"),
                                maybe.apply("" + random.nextInt(4)),
                                text.apply("o"),
                                maybe.apply("" + random.nextInt(9)),
                                maybe.apply("" + random.nextInt(12) / 4.0) + ")"))
                        .collect(joining(", ")));
    }

    private static String query(Random random, boolean bydbql, List<Object> parameters) {
        List<String> keys = some(KEYS, random.nextInt(3), random);
        List<String> items = new ArrayList<>(keys);
        items.replaceAll(key -> key.contains("(") || key.contains("%") ? key + " AS key" + keys.indexOf(key) : key);
        boolean top = bydbql && random.nextInt(3) == 0;
        if (top) {
            parameters.add(4L);
        }
        List<String> targets = some(TARGETS, 1 + random.nextInt(2), random);
        items.add("COUNT(DISTINCT " + targets.get(0) + ") AS d");
        targets.stream()
                .skip(1)
                .forEach(target -> items.add("COUNT(DISTINCT " + target + ")" + (bydbql ? "" : " AS a")));
        for (String aggregate : some(AGGREGATES, random.nextInt(4), random)) {
            items.add(aggregate + (bydbql && random.nextBoolean() ? "" : " AS x" + items.size()));
        }
        if (bydbql && random.nextBoolean()) {
            items.add(some(List.of("b", "net.r", "UPPER(a)"), 1, random).get(0));
        }
        if (random.nextInt(4) == 0) {
            items.add("SUM(v + ?) AS p");
            parameters.add(7L);
        }
        List<String> filters = new ArrayList<>(some(FILTERS, random.nextInt(3), random));
        filters.add("PIN");
        if (random.nextInt(4) == 0) {
            filters.add("n < ?");
            parameters.add(3L);
        }
        String sql = "SELECT " + (top ? "TOP ? d " + (random.nextBoolean() ? "ASC, " : "DESC, ") : "")
                + String.join(", ", items)
                + (bydbql ? " FROM MEASURE m IN public TIME > '-80m'" : " FROM m") + " WHERE "
                + String.join(" AND ", filters)
                + (keys.isEmpty() ? "" : " GROUP BY " + String.join(", ", keys))
                + (random.nextInt(4) == 0 ? " HAVING d > 1 OR MIN(f) = 0" : "");
        List<String> order = new ArrayList<>(some(
                bydbql ? List.of("d DESC", "time DESC", "n", "b DESC") : List.of("d DESC", "SUM(v)"),
                random.nextInt(2),
                random));
        // SQL leaves the order of ties open, so the keys settle them.
        IntStream.rangeClosed(1, bydbql ? 0 : keys.size())
                .forEach(key -> order.add(key + (random.nextBoolean() ? "" : " DESC NULLS FIRST")));
        return sql
                + (order.isEmpty() ? "" : " ORDER BY " + String.join(", ", order))
                + (random.nextInt(3) == 0 ? " LIMIT 3 OFFSET " + random.nextInt(2) : "");
    }

    private static List<String> some(List<String> choices, int count, Random random) {
        List<String> shuffled = new ArrayList<>(choices);
        Collections.shuffle(shuffled, random);
        return shuffled.subList(0, count);
    }
}
