package dev.runfold.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.QueryResult;
import dev.runfold.Runfold;
import dev.runfold.it.Processes;
import dev.runfold.it.ServerProcess;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Two real files, whose answers were worked out with other tools. */
@EnabledIfEnvironmentVariable(named = "RUNFOLD_TEST_DATA", matches = ".+")
class KnownAnswersIT {
    private static final List<String> QUERIES = List.of(
            """
            SELECT origin, COUNT(*) AS n, COUNT(temp) AS temps, MIN(temp) AS low, MAX(temp) AS high,
              ROUND(AVG(temp), 6) AS mean FROM weather GROUP BY origin ORDER BY origin""",
            """
            SELECT service, COUNT(*) AS n, COUNT(DISTINCT instance) AS instances FROM aws
            GROUP BY service ORDER BY service""",
            "SELECT ROUND(SUM(value), 1) AS ec2 FROM aws WHERE service = 'ec2'",
            "SELECT ROUND(SUM(value), 5) AS others FROM aws WHERE service <> 'ec2' GROUP BY service ORDER BY service",
            """
            SELECT COUNT(*) AS n, SUM(instances) AS total FROM
              (SELECT TIME_BUCKET('1d'), service, COUNT(DISTINCT instance) AS instances FROM aws GROUP BY 1, 2)""");
    private static final String ANSWERS = """
            origin,n,temps,low,high,mean
            EWR,8703,8702,10.94,100.04,55.546553
            JFK,8706,8706,12.02,98.06,54.47215
            LGA,8706,8706,12.02,98.96,55.762605
            service,n,instances
            ec2,49758,12
            elb,4032,1
            rds,8064,2
            ec2
            103874276367.5
            others
            249327.0
            109053.81077
            n,total
            100,230
            """;

    @TempDir
    Path data;

    @Test
    void importedInProcess() throws Exception {
        Launcher local = Launcher.at("--data", data.toString());
        importBoth(local);
        assertAnswers(local);

        StringBuilder embedded = new StringBuilder();
        try (Runfold db = Runfold.open(data)) {
            for (String query : QUERIES) {
                try (QueryResult result = db.query(query)) {
                    while (result.loadNextBatch()) {
                        embedded.append(result.getVectorSchemaRoot().contentToTSVString());
                    }
                }
            }
        }
        assertThat(embedded.toString().replace('\t', ','))
                .isEqualTo(ANSWERS.replace("103874276367.5", Double.toString(103874276367.5)));
    }

    @Test
    @Tag("slow")
    void importedOverFlight() throws Exception {
        try (ServerProcess server = ServerProcess.start(data)) {
            Launcher remote = Launcher.at("--connect", server.location());
            importBoth(remote);
            assertAnswers(remote);
            server.kill();
        }
        try (ServerProcess restarted = ServerProcess.start(data)) {
            assertAnswers(Launcher.at("--connect", restarted.location()));
        }
    }

    private static void importBoth(Launcher launcher) throws Exception {
        Path files = Path.of(System.getenv("RUNFOLD_TEST_DATA"), "data");
        String aws = files.resolve("aws_cloudwatch.csv").toString();
        assertThat(launcher.output(
                        "import", files.resolve("nyc_weather_2013.csv").toString(), "--into", "weather"))
                .contains("Read 26,115 rows", "26,115 points stored");

        assertThat(launcher.output("import", aws, "--into", "every_row"))
                .contains("in append mode", "61,876 rows added");
        Processes.Outcome refused = launcher.run("import", aws, "--into", "aws", "--on-duplicate", "error");
        assertThat(refused.status()).isEqualTo(1);
        assertThat(refused.output()).contains("2014-03-09T03:00:00Z", "'5abac7'", "--on-duplicate last");
        assertThat(launcher.output("import", aws, "--into", "aws", "--on-duplicate", "last"))
                .contains("append_mode = false", "SHARD BY (instance)", "61,854 points stored", "22 duplicates");
    }

    private static void assertAnswers(Launcher launcher) throws Exception {
        assertThat(launcher.output("query", "--format", "csv", String.join(";", QUERIES)))
                .isEqualTo(ANSWERS);
    }
}
