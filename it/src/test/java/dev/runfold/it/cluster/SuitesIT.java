package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.differential.DifferentialTest;
import dev.runfold.engine.differential.EmbeddedSubject;
import dev.runfold.engine.differential.Subject;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.script.BanyanDbCasesTest;
import dev.runfold.engine.script.Database;
import dev.runfold.engine.script.EmbeddedDatabase;
import dev.runfold.engine.script.Script;
import dev.runfold.it.banyandb.Corpus;
import dev.runfold.server.RunfoldServer;
import dev.runfold.server.ServerOptions;
import io.grpc.Metadata;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** The engine's own suites, through a liaison over four nodes. */
class SuitesIT {

    private static final Path SCRIPTS =
            Path.of(System.getProperty("runfold.root"), "arrow-engine/src/test/resources/scripts");

    private static LocalCluster cluster;

    private Database corpus;

    @BeforeAll
    static void start(@TempDir Path directory) {
        cluster = new LocalCluster(directory, null, "", "", "type=warm", "type=warm");
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @AfterEach
    void closeCorpus() {
        if (corpus != null) {
            corpus.close();
        }
    }

    /** Those whose answers are merged from shards, or those that {@code -Dscript=TEXT} picks by name. */
    @TestFactory
    List<DynamicTest> scripts() throws IOException {
        String picked = System.getProperty("script");
        return scriptsNamed(
                name -> picked == null ? isMerged(name) : name.toString().contains(picked));
    }

    @TestFactory
    @Tag("slow")
    @DisabledIfSystemProperty(named = "script", matches = ".*")
    List<DynamicTest> otherScripts() throws IOException {
        return scriptsNamed(name -> !isMerged(name));
    }

    private static boolean isMerged(Path name) {
        return Stream.of("aggregates", "buckets", "distinct", "queries").anyMatch(name::startsWith);
    }

    private static List<DynamicTest> scriptsNamed(Predicate<Path> wanted) throws IOException {
        List<DynamicTest> tests = new ArrayList<>();
        try (Stream<Path> files = Files.walk(SCRIPTS)) {
            for (Path file : files.filter(path -> path.toString().endsWith(".test"))
                    .filter(path -> wanted.test(SCRIPTS.relativize(path)))
                    .sorted()
                    .toList()) {
                Script script = Script.parse(SCRIPTS.relativize(file).toString(), Files.readAllLines(file));
                tests.add(dynamicTest(script.name(), () -> {
                    cluster.clear();
                    try (Database database = new EmbeddedDatabase(
                            cluster::liaison,
                            script.runsOnce() ? EmbeddedDatabase.Mode.FLUSHED : EmbeddedDatabase.Mode.IN_MEMTABLES)) {
                        script.run(database);
                    }
                }));
            }
        }
        assertThat(tests).isNotEmpty();
        return tests;
    }

    @TestFactory
    List<DynamicTest> banyanDbCases() throws IOException {
        cluster.clear();
        corpus = new EmbeddedDatabase(cluster::liaison, EmbeddedDatabase.Mode.IN_MEMTABLES);
        return BanyanDbCasesTest.casesOn(corpus, "through a liaison");
    }

    @TestFactory
    Stream<DynamicTest> banyanDbCasesOverGrpc() throws IOException {
        cluster.clear();
        RunfoldServer server = RunfoldServer.start(cluster.liaison(), ServerOptions.onLoopback(0));
        Corpus cases = new Corpus(server.port(), new Metadata(), EmbeddedDatabase.START);
        try {
            return cases.cases().stream().onClose(cases::close).onClose(server::close);
        } catch (IOException | RuntimeException e) {
            cases.close();
            server.close();
            throw e;
        }
    }

    /** Its databases have 0, 1 and 2 replicas in turn. */
    @Test
    @org.junit.jupiter.api.Timeout(value = 1, unit = TimeUnit.HOURS)
    @Tag("slow")
    void answersAsDuckDbDoes(@TempDir Path directory) throws IOException {
        AtomicInteger databases = new AtomicInteger();
        DifferentialTest.run(
                (data, now, memtableBytes) -> {
                    // The directory only marks a scenario: it is emptied after each.
                    if (data.resolve("begun").toFile().mkdir()) {
                        cluster.clear();
                        databases.incrementAndGet();
                    }
                    return new Replicated(
                            new EmbeddedSubject(cluster::liaison, now, memtableBytes), databases.get() % 3);
                },
                directory,
                Long.getLong("differential.seed", 1),
                Integer.getInteger("differential.queries", 150));
        eventually().until(() -> cluster.nodes().stream().allMatch(node -> node.queryMemoryUsed() == 0));
    }

    private record Replicated(Subject liaison, int replicas) implements Subject {
        @Override
        public void execute(String sql) {
            liaison.execute(sql.replaceFirst("^(CREATE GROUP \\w+ WITH \\()", "$1replicas = " + replicas + ", "));
        }

        @Override
        public long update(String sql, List<Expr.Literal> parameters) {
            return liaison.update(sql, parameters);
        }

        @Override
        public void collect(String group, String line) {
            liaison.collect(group, line);
        }

        @Override
        public void append(MeasureName measure, VectorSchemaRoot rows) {
            liaison.append(measure, rows);
        }

        @Override
        public void query(String sql, List<Expr.Literal> parameters, Mode mode, Consumer<VectorSchemaRoot> batches) {
            liaison.query(sql, parameters, mode, batches);
        }

        @Override
        public long queryMemoryUsed() {
            return liaison.queryMemoryUsed();
        }

        @Override
        public void close() {
            liaison.close();
        }
    }
}
