package dev.runfold.it.banyandb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.google.common.collect.Lists;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.generated.DatabaseWire.OneMeasure;
import dev.runfold.banyandb.generated.MeasureWire.QueryRequest;
import dev.runfold.banyandb.generated.MeasureWire.QueryResponse;
import dev.runfold.banyandb.generated.MeasureWire.WriteRequest;
import dev.runfold.banyandb.generated.MeasureWire.WriteResponse;
import io.grpc.Metadata;
import io.grpc.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/** BanyanDB's query cases, loaded and run through its API at any server that does not have their groups yet. */
public final class Corpus implements AutoCloseable {
    private final Api api;
    private final Instant now;

    /** {@code now} is the server's. */
    public Corpus(int port, Metadata headers, Instant now) {
        api = new Api(port, headers);
        this.now = now.truncatedTo(ChronoUnit.MINUTES);
    }

    /** Each case as a request and as BydbQL. They are skipped without {@code RUNFOLD_TEST_DATA}. */
    public List<DynamicTest> cases() throws IOException {
        String data = System.getenv("RUNFOLD_TEST_DATA");
        assumeTrue(data != null, "RUNFOLD_TEST_DATA is not set");
        Path folder = Path.of(data, "banyandb");
        JsonObject schema = JsonParser.parseString(Files.readString(folder.resolve("schema.json")))
                .getAsJsonObject();
        define(schema, "groups", "Group", "group");
        define(schema, "measures", "Measure", "measure");
        define(schema, "indexRules", "IndexRule", "indexRule");
        define(schema, "indexRuleBindings", "IndexRuleBinding", "indexRuleBinding");
        load(lines(folder.resolve("writes.jsonl")));
        List<DynamicTest> tests = new ArrayList<>();
        for (JsonObject each : lines(folder.resolve("cases.jsonl"))) {
            String name = each.get("name").getAsString();
            String begin = at(each, "beginOffsetMs");
            String end = at(each, "endOffsetMs");
            QueryRequest request = Api.request(each.get("request").toString()).toBuilder()
                    .mergeFrom(Api.request("{timeRange: {begin: '%s', end: '%s'}}".formatted(begin, end)))
                    .build();
            tests.add(dynamicTest(name + " as a request", () -> check(each, () -> api.query(request))));
            if (!each.get("qlTemplate").isJsonNull()) {
                String text = each.get("qlTemplate")
                        .getAsString()
                        .replace("{begin}", begin)
                        .replace("{end}", end);
                tests.add(dynamicTest(name + " as BydbQL", () -> check(each, () -> api.bydbql(text))));
            }
        }
        assertThat(tests).hasSize(73 + 71);
        return tests;
    }

    @Override
    public void close() {
        api.close();
    }

    private void define(JsonObject schema, String list, String registry, String field) {
        schema.getAsJsonArray(list)
                .forEach(each -> api.revision(registry + "/Create", "{" + field + ": " + each + "}"));
    }

    private void load(List<JsonObject> points) {
        List<WriteRequest> requests = new ArrayList<>();
        for (JsonObject point : points) {
            String metadata = "metadata: {group: %s, name: %s}".formatted(point.get("group"), point.get("measure"));
            DatabaseWire.Measure measure = api.<OneMeasure>registry("Measure/Get", "{" + metadata + "}")
                    .getMeasure();
            List<String> families = measure.getTagFamiliesList().stream()
                    .map(family -> "{tags: "
                            + values(
                                    point.getAsJsonObject("tags").getAsJsonObject(family.getName()),
                                    Lists.transform(family.getTagsList(), DatabaseWire.TagSpec::getName))
                            + "}")
                    .toList();
            List<String> fields = values(
                    point.getAsJsonObject("fields"),
                    Lists.transform(measure.getFieldsList(), DatabaseWire.FieldSpec::getName));
            requests.add(Api.point("{%s, messageId: %d, dataPoint: {timestamp: '%s', tagFamilies: %s, fields: %s}}"
                    .formatted(metadata, requests.size() + 1, at(point, "offsetMs"), families, fields)));
        }
        List<WriteResponse> replies = api.write(requests);
        assertThat(replies).hasSameSizeAs(requests);
        assertThat(replies)
                .filteredOn(reply -> !reply.getStatus().equals("STATUS_SUCCEED"))
                .hasSize(2)
                .allMatch(reply -> reply.getReason().contains("past the ttl"));
    }

    private static List<String> values(JsonObject all, List<String> names) {
        return names.stream()
                .map(name -> {
                    Object value = plain(all.get(name));
                    String kind = value instanceof String ? "str" : value instanceof Long ? "int" : "float";
                    return value == null ? "{}" : "{%s: {value: %s}}".formatted(kind, all.get(name));
                })
                .toList();
    }

    private static Object plain(JsonElement value) {
        if (value == null || value.isJsonNull()) {
            return null;
        } else if (value.getAsJsonPrimitive().isString()) {
            return value.getAsString();
        }
        return value.getAsString().contains(".") ? (Object) value.getAsDouble() : (Object) value.getAsLong();
    }

    private static void check(JsonObject expected, Supplier<QueryResponse> query) {
        if (expected.get("expect").getAsString().equals("error")) {
            Api.refusal(Status.Code.INVALID_ARGUMENT, () -> Api.rows(query.get()));
            return;
        }
        List<List<String>> wanted = new ArrayList<>();
        for (JsonElement row : expected.has("rows") ? expected.getAsJsonArray("rows") : new JsonArray()) {
            wanted.add(row.getAsJsonObject().entrySet().stream()
                    .map(entry -> cell(entry.getKey(), plain(entry.getValue())))
                    .toList());
        }
        List<List<String>> found = query.get().getDataPointsList().stream()
                .map(point -> Stream.concat(
                                point.getTagFamiliesList().stream()
                                        .flatMap(family -> family.getTagsList().stream())
                                        .map(tag -> cell(tag.getKey(), Api.value(tag.getValue()))),
                                point.getFieldsList().stream()
                                        .map(field -> cell(field.getName(), Api.value(field.getValue()))))
                        .toList())
                .toList();
        if (expected.has("ordered") && expected.get("ordered").getAsBoolean()) {
            assertThat(found).isEqualTo(wanted);
        } else {
            assertThat(found).containsExactlyInAnyOrderElementsOf(wanted);
        }
    }

    /** Shows the type, and a float to eleven digits. */
    private static String cell(String name, Object value) {
        if (value instanceof Double number) {
            return String.format(Locale.ROOT, "%s=%.10e", name, number);
        }
        return name + "=" + (value instanceof String ? "'" + value + "'" : value);
    }

    private String at(JsonObject object, String offset) {
        return now.plusMillis(object.get(offset).getAsLong()).toString();
    }

    private static List<JsonObject> lines(Path file) throws IOException {
        return Files.readAllLines(file).stream()
                .map(line -> JsonParser.parseString(line).getAsJsonObject())
                .toList();
    }
}
