package dev.runfold.engine.sql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Statement;
import dev.runfold.engine.script.Database;
import dev.runfold.engine.script.EmbeddedDatabase;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

class LimitsTest {
    private static final String FROM = " FROM sw.api_calls";

    private static final Map<String, IntFunction<String>> NESTINGS = Map.ofEntries(
            Map.entry("parentheses", n -> "SELECT " + "(".repeat(n) + "1" + ")".repeat(n)),
            Map.entry("sum", n -> "SELECT requests" + " + requests".repeat(n) + FROM),
            Map.entry("not", n -> "SELECT " + "NOT ".repeat(n) + "true"),
            Map.entry("minus", n -> "SELECT " + "- ".repeat(n) + "requests" + FROM),
            Map.entry("or", n -> "SELECT " + "true OR (".repeat(n) + "true" + ")".repeat(n)),
            Map.entry("cast", n -> "SELECT " + "CAST(".repeat(n) + "1" + " AS INT)".repeat(n)),
            Map.entry("substring", n -> "SELECT " + "SUBSTRING(".repeat(n) + "'a'" + " FROM 1)".repeat(n)),
            Map.entry("suffix casts", n -> "SELECT 1" + "::int".repeat(n)),
            Map.entry(
                    "calls",
                    n -> "SELECT " + "abs(".repeat(n) + "requests" + ")".repeat(n) + FROM
                            + " GROUP BY requests, latency * 2"),
            Map.entry("case", n -> "SELECT " + "CASE WHEN true THEN ".repeat(n) + "1" + " END".repeat(n)),
            Map.entry(
                    "aliases",
                    n -> "SELECT requests AS a0"
                            + IntStream.range(0, Math.min(n, 4000))
                                    .mapToObj(i -> ", a" + i + " + 1 AS a" + (i + 1))
                                    .collect(joining())
                            + FROM),
            Map.entry("subqueries", n -> "SELECT * FROM (".repeat(n) + "SELECT 1" + ")".repeat(n)),
            Map.entry(
                    "with",
                    n -> "WITH t0 AS (SELECT 0 AS x)"
                            + IntStream.range(1, n)
                                    .mapToObj(i -> ", t" + i + " AS (SELECT x + x AS x FROM t" + (i - 1) + ")")
                                    .collect(joining())
                            + " SELECT * FROM t" + (n - 1)));

    @TestFactory
    Stream<DynamicTest> nestingStopsAt200Levels() {
        return NESTINGS.entrySet().stream()
                .map(nesting -> dynamicTest(nesting.getKey(), () -> {
                    FutureTask<Void> check = new FutureTask<>(
                            () -> {
                                assertThat(Catalogs.analyze(nesting.getValue().apply(200))
                                                .action())
                                        .isInstanceOf(Statement.Query.class);
                                assertRefused(nesting.getValue().apply(202), "200 levels");
                                assertRefused(nesting.getValue().apply(20_000), "200 levels");
                            },
                            null);
                    new Thread(null, check, "less than the usual stack", 768 << 10).start();
                    check.get();
                }));
    }

    @Test
    void statementsAtTheLimitsRun(@TempDir Path directory) {
        try (Database database = new EmbeddedDatabase(directory, EmbeddedDatabase.Mode.IN_MEMTABLES)) {
            database.run("CREATE GROUP sw");
            database.run(SqlText.createMeasure(Lookup.measure(Catalogs.SAMPLE, new MeasureName("sw", "api_calls"))));
            database.run("INSERT INTO sw.api_calls (time, status, requests) VALUES (now(), 7, 1)");
            NESTINGS.forEach((name, sql) ->
                    assertThat(database.run(sql.apply(200)).rows()).as(name).hasSize(1));
            String count = "SELECT COUNT(*)" + FROM + " WHERE ";
            for (String filter : List.of(
                    "status IN ("
                            + IntStream.range(0, 100_000).mapToObj(i -> "" + i).collect(joining(",")) + ")",
                    IntStream.range(0, 10_000).mapToObj(i -> "status = " + i).collect(joining(" OR ")),
                    IntStream.range(8, 10_000).mapToObj(i -> "status != " + i).collect(joining(" AND ")))) {
                assertThat(database.run(count + filter).rows()).containsExactly(List.of(1L));
            }
        }
    }

    @Test
    void chainsOfAndAndOrAreFlat() {
        for (String operator : List.of(" AND ", " OR ")) {
            Expr.Call filter = filter(
                    IntStream.range(0, 5000).mapToObj(i -> "status != " + i).collect(joining(operator)));
            assertThat(filter.args()).hasSize(5000);
        }
    }

    @Test
    void inRefusesMoreThan100000Values() {
        IntFunction<String> in = n -> "region IN ("
                + IntStream.range(0, n).mapToObj(i -> "'r" + i + "'").collect(joining(",")) + ")";

        assertRefused("SELECT 1" + FROM + " WHERE " + in.apply(100_001), "100,000");
    }

    @Test
    void aStatementTakes4MiB() {
        String row = "('2026-01-01T09:00:00Z','u','k','" + "r".repeat(150) + "',200,1,0.5)";
        int rows = (4 << 20) / (row.length() + 1) - 1;
        String insert = "INSERT INTO sw.api_calls VALUES " + String.join(",", Collections.nCopies(rows, row));
        Plan.Project plan =
                (Plan.Project) ((Statement.Insert) Catalogs.analyze(insert).action()).rows();
        assertThat(((Plan.Rows) plan.input()).rows()).hasSize(rows);
        assertRefused(insert + " ".repeat((4 << 20) + 1 - insert.length()), "4 MiB");
        assertRefused("SELECT '" + "€".repeat(1_500_000) + "'", "4 MiB");
    }

    @Test
    void repetitionCannotGrowWithoutBound() {
        assertRefused("SELECT " + "NULLIF(".repeat(60) + "requests" + ", 1)".repeat(60) + FROM, "written out");
        assertRefused("SELECT " + "(".repeat(60) + "true" + " BETWEEN false AND true)".repeat(60), "written out");
        assertRefused(
                "SELECT COALESCE(" + "requests,".repeat(5000) + "1) AS x" + FROM + " ORDER BY COALESCE("
                        + "x,".repeat(5000) + "x)",
                "written out");
        assertRefused("SELECT " + "*,".repeat(5000) + "*" + FROM, "4,096");
    }

    @Test
    void aMeasureTakes1024Columns() {
        IntFunction<String> create = n -> "CREATE MEASURE wide ("
                + IntStream.range(0, n).mapToObj(i -> "c" + i + " INT").collect(joining(",")) + ")";
        assertThat(Catalogs.of(create.apply(1024)).measures()).hasSize(1);
        assertRefused(create.apply(1025), "1024");
    }

    private static Expr.Call filter(String condition) {
        Plan.Project plan =
                (Plan.Project) ((Statement.Query) Catalogs.analyze("SELECT 1" + FROM + " WHERE " + condition)
                                .action())
                        .plan();
        return (Expr.Call) ((Plan.Filter) plan.input()).condition();
    }

    private static void assertRefused(String sql, String limit) {
        RunfoldException error = Catalogs.failure(sql, Session.OWNER);
        assertThat(error).hasMessageContaining(limit);
        assertThat(error.code()).isEqualTo(ErrorCode.LIMIT_EXCEEDED);
    }
}
