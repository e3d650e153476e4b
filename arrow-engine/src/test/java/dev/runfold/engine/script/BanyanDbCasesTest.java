package dev.runfold.engine.script;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Runs the BydbQL of the cases derived from Apache SkyWalking BanyanDB, which RUNFOLD_TEST_DATA points to. */
public class BanyanDbCasesTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private final List<Database> databases = new ArrayList<>();

    @AfterEach
    void close() {
        databases.forEach(Database::close);
    }

    @TestFactory
    List<DynamicTest> cases(@TempDir Path directory) throws IOException {
        List<DynamicTest> tests = new ArrayList<>();
        for (EmbeddedDatabase.Mode mode :
                List.of(EmbeddedDatabase.Mode.IN_MEMTABLES, EmbeddedDatabase.Mode.RULES_OFF)) {
            Database database = new EmbeddedDatabase(directory.resolve(mode.name()), mode);
            databases.add(database);
            tests.addAll(casesOn(database, mode.name()));
        }
        return tests;
    }

    /** Loads the corpus into an empty database, which must stay open while the tests run. */
    public static List<DynamicTest> casesOn(Database database, String mode) throws IOException {
        String data = System.getenv("RUNFOLD_TEST_DATA");
        assumeTrue(data != null, "RUNFOLD_TEST_DATA is not set");
        Path corpus = Path.of(data, "banyandb");
        List<DynamicTest> tests = new ArrayList<>();
        createSchema(JSON.readTree(corpus.resolve("schema.json").toFile()), database);
        for (JsonNode write : lines(corpus.resolve("writes.jsonl"))) {
            write(write, database);
        }
        List<JsonNode> cases = lines(corpus.resolve("cases.jsonl")).stream()
                .filter(test -> test.hasNonNull("qlTemplate"))
                .toList();
        assertThat(cases).isNotEmpty();
        for (String state : List.of("as written", "flushed")) {
            cases.forEach(test -> tests.add(
                    dynamicTest(test.get("name").asText() + ", " + state + ", " + mode, () -> check(test, database))));
            tests.add(dynamicTest("flush", () -> database.run("FLUSH")));
        }
        return tests;
    }

    private static void check(JsonNode test, Database database) {
        String sql = test.get("qlTemplate")
                .asText()
                .replace("{begin}", time(test.get("beginOffsetMs")).toString())
                .replace("{end}", time(test.get("endOffsetMs")).toString());
        if (test.get("expect").asText().equals("error")) {
            RunfoldException error = catchThrowableOfType(RunfoldException.class, () -> database.run(sql));
            assertThat(error).as(sql).isNotNull();
            assertThat(error.code()).isIn(ErrorCode.SYNTAX_ERROR, ErrorCode.UNKNOWN_NAME, ErrorCode.TYPE_MISMATCH);
            return;
        }
        Table table = database.run(sql);
        List<String> actual = new ArrayList<>();
        for (List<Object> row : table.rows()) {
            Map<String, Object> cells = new TreeMap<>();
            IntStream.range(0, row.size())
                    .forEach(column -> cells.put(table.names().get(column), row.get(column)));
            cells.remove("time");
            actual.add(line(cells));
        }
        List<String> expected = new ArrayList<>();
        for (JsonNode row : test.path("rows")) {
            Map<String, Object> cells = new TreeMap<>();
            row.properties().forEach(cell -> cells.put(cell.getKey(), value(cell.getValue())));
            expected.add(line(cells));
        }
        if (!test.path("ordered").asBoolean()) {
            Collections.sort(actual);
            Collections.sort(expected);
        }
        Script.assertSameLines(actual, expected);
        if (test.hasNonNull("params")) {
            List<Object> parameters = new ArrayList<>();
            test.get("params")
                    .forEach(parameter ->
                            parameters.add(value(parameter.elements().next().get("value"))));
            assertThat(database.run(test.get("ql").asText(), parameters).names())
                    .isEqualTo(table.names());
        }
    }

    private static String line(Map<String, Object> cells) {
        return cells.entrySet().stream()
                .map(cell -> cell.getKey() + " | "
                        + (cell.getValue() instanceof String text ? SqlText.string(text) : cell.getValue()))
                .collect(joining(" | "));
    }

    private static void createSchema(JsonNode schema, Database database) {
        for (JsonNode group : schema.get("groups")) {
            JsonNode options = group.get("resourceOpts");
            database.run("CREATE GROUP %s WITH (shards = %d, segment = '%s', ttl = '%s')"
                    .formatted(
                            group.at("/metadata/name").asText(),
                            options.get("shardNum").asInt(),
                            duration(options.get("segmentInterval")),
                            duration(options.get("ttl"))));
        }
        for (JsonNode measure : schema.get("measures")) {
            List<String> elements = new ArrayList<>();
            for (JsonNode family : measure.get("tagFamilies")) {
                for (JsonNode tag : family.get("tags")) {
                    elements.add(family.get("name").asText() + "."
                            + SqlText.name(tag.get("name").asText()) + " "
                            + tag.get("type").asText().replace("TAG_TYPE_", "") + " TAG"
                            + index(schema, measure, tag.get("name").asText()));
                }
            }
            measure.path("fields")
                    .forEach(field -> elements.add(field.get("name").asText() + " "
                            + field.get("fieldType").asText().replace("FIELD_TYPE_", "")));
            elements.add("ENTITY (" + names(measure.at("/entity/tagNames")) + ")");
            if (measure.has("shardingKey")) {
                elements.add("SHARD BY (" + names(measure.at("/shardingKey/tagNames")) + ")");
            }
            database.run("CREATE MEASURE %s.%s (%s) WITH (index_mode = %s%s)"
                    .formatted(
                            measure.at("/metadata/group").asText(),
                            measure.at("/metadata/name").asText(),
                            String.join(", ", elements),
                            measure.path("indexMode").asBoolean(),
                            measure.has("interval")
                                    ? ", interval = '" + measure.get("interval").asText() + "'"
                                    : ""));
        }
    }

    private static String index(JsonNode schema, JsonNode measure, String tag) {
        JsonNode group = measure.at("/metadata/group");
        for (JsonNode binding : schema.get("indexRuleBindings")) {
            for (JsonNode rule : schema.get("indexRules")) {
                if (binding.at("/metadata/group").equals(group)
                        && rule.at("/metadata/group").equals(group)
                        && binding.at("/subject/name").equals(measure.at("/metadata/name"))
                        && Iterables.contains(binding.get("rules"), rule.at("/metadata/name"))
                        && rule.at("/tags/0").asText().equals(tag)) {
                    return " INDEXED"
                            + (rule.has("analyzer")
                                    ? " ANALYZER '" + rule.get("analyzer").asText() + "'"
                                    : "");
                }
            }
        }
        return "";
    }

    private static void write(JsonNode write, Database database) {
        Instant time = time(write.get("offsetMs"));
        Map<String, Object> values = new LinkedHashMap<>(Map.of("time", time));
        write.get("tags")
                .properties()
                .forEach(family -> family.getValue()
                        .properties()
                        .forEach(tag ->
                                values.put(family.getKey() + "." + SqlText.name(tag.getKey()), value(tag.getValue()))));
        write.get("fields").properties().forEach(field -> values.put(field.getKey(), value(field.getValue())));
        String sql = "INSERT INTO %s.%s (%s) VALUES (%s)"
                .formatted(
                        write.get("group").asText(),
                        write.get("measure").asText(),
                        String.join(", ", values.keySet()),
                        String.join(", ", Collections.nCopies(values.size(), "?")));
        if (time.isBefore(EmbeddedDatabase.START.minus(Duration.ofDays(7)))) {
            assertThatThrownBy(() -> database.run(sql, new ArrayList<>(values.values())))
                    .isInstanceOf(RunfoldException.class);
        } else {
            database.run(sql, new ArrayList<>(values.values()));
        }
    }

    private static Object value(JsonNode node) {
        if (node.isArray()) {
            return ImmutableList.copyOf(node).stream()
                    .map(BanyanDbCasesTest::value)
                    .toList();
        }
        return node.isNull()
                ? null
                : node.isTextual()
                        ? node.asText()
                        : node.isIntegralNumber() ? (Object) node.asLong() : (Object) node.asDouble();
    }

    private static String names(JsonNode names) {
        return ImmutableList.copyOf(names).stream()
                .map(name -> SqlText.name(name.asText()))
                .collect(joining(", "));
    }

    private static String duration(JsonNode interval) {
        return interval.get("num").asText() + interval.get("unit").asText().replace("UNIT_", " ");
    }

    private static Instant time(JsonNode offset) {
        return EmbeddedDatabase.START.plusMillis(offset.asLong());
    }

    private static List<JsonNode> lines(Path file) throws IOException {
        try (var values = JSON.readerFor(JsonNode.class).<JsonNode>readValues(file.toFile())) {
            return values.readAll();
        }
    }
}
