package dev.runfold.it.banyandb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.skywalking.banyandb.common.v1.BanyandbCommon;
import org.apache.skywalking.banyandb.database.v1.BanyandbDatabase;
import org.apache.skywalking.banyandb.measure.v1.BanyandbMeasure;
import org.apache.skywalking.banyandb.v1.client.AbstractQuery;
import org.apache.skywalking.banyandb.v1.client.BanyanDBClient;
import org.apache.skywalking.banyandb.v1.client.MeasureQuery;
import org.apache.skywalking.banyandb.v1.client.Options;
import org.apache.skywalking.banyandb.v1.client.PairQueryCondition.LongQueryCondition;
import org.apache.skywalking.banyandb.v1.client.PairQueryCondition.StringQueryCondition;
import org.apache.skywalking.banyandb.v1.client.TimestampRange;
import org.apache.skywalking.banyandb.v1.client.Value;
import org.apache.skywalking.banyandb.v1.client.grpc.exception.FailedPreconditionException;
import org.apache.skywalking.banyandb.v1.client.grpc.exception.UnimplementedException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The official {@code banyandb-java-client}, with its own generated messages. */
class OfficialClientIT {
    private static final String GROUP = "official";
    private static final long NOW = System.currentTimeMillis();

    private static BanyanDBClient client;

    @BeforeAll
    static void defineAndWrite() throws Exception {
        Options options = new Options();
        options.setUsername(SharedServer.ADMIN);
        options.setPassword(SharedServer.PASSWORD);
        client = new BanyanDBClient(new String[] {"127.0.0.1:" + SharedServer.PROCESS.port()}, options);
        client.connect();
        assertThat(client.define(group(GROUP)).getResourceOpts().getTtl().getNum())
                .isEqualTo(7);
        BanyandbDatabase.Measure measure = BanyandbDatabase.Measure.newBuilder()
                .setMetadata(name(GROUP, "calls"))
                .addTagFamilies(BanyandbDatabase.TagFamilySpec.newBuilder()
                        .setName("default")
                        .addTags(tag("service", BanyandbDatabase.TagType.TAG_TYPE_STRING))
                        .addTags(tag("path", BanyandbDatabase.TagType.TAG_TYPE_STRING))
                        .addTags(tag("layer", BanyandbDatabase.TagType.TAG_TYPE_INT)))
                .addFields(BanyandbDatabase.FieldSpec.newBuilder()
                        .setName("total")
                        .setFieldType(BanyandbDatabase.FieldType.FIELD_TYPE_INT))
                .setEntity(BanyandbDatabase.Entity.newBuilder().addTagNames("service"))
                .setInterval("1m")
                .build();
        client.define(
                measure,
                List.of(BanyandbDatabase.IndexRule.newBuilder()
                        .setMetadata(name(GROUP, "by_path"))
                        .addTags("path")
                        .setType(BanyandbDatabase.IndexRule.Type.TYPE_INVERTED)
                        .setAnalyzer("url")
                        .build()));
        write(12);
    }

    @AfterAll
    static void close() throws IOException {
        client.close();
    }

    @Test
    void filters() throws Exception {
        assertThat(rows(query().and(StringQueryCondition.eq("service", "s1")).and(LongQueryCondition.gt("layer", 0L))))
                .containsExactly("s1 1", "s1 7");
        assertThat(rows(query().and(StringQueryCondition.match("path", "v5")))).containsExactly("s2 5");
        MeasureQuery chain = query();
        IntStream.range(10, 150).forEach(path -> chain.or(StringQueryCondition.eq("path", "/api/v" + path)));
        assertThat(rows(chain)).containsExactly("s1 10", "s2 11");
    }

    @Test
    void groupsAggregatesAndRanks() throws Exception {
        assertThat(rows(query().sumBy("total", Set.of("service")))).containsExactly("s0 18", "s1 22", "s2 26");
        assertThat(rows(query().meanBy("total", Set.of("service")).topN(2, "total")))
                .containsExactly("s2 6.5", "s1 5.5");
        assertThat(rows(query().maxBy("total", Set.of("service")).bottomN(1, "total")))
                .containsExactly("s0 9");
        assertThat(rows(query().countBy("total", Set.of()))).containsExactly("s0 12");
    }

    @Test
    void sortsPagesAndTraces() throws Exception {
        MeasureQuery unbounded = new MeasureQuery(List.of(GROUP), "calls", Set.of("service"), Set.of("total"));
        unbounded.setOrderBy(new AbstractQuery.OrderBy("by_path", AbstractQuery.Sort.DESC));
        assertThat(rows(unbounded.offset(1).limit(2))).containsExactly("s2 8", "s1 7");
        unbounded.enableTrace();
        assertThat(client.query(unbounded)
                        .getTrace()
                        .getSpans()
                        .get(0)
                        .getTags()
                        .get(0)
                        .getValue())
                .contains("points: 12");
        assertThat(client.query(query()).getDataPoints().get(3).getTimestamp()).isEqualTo(NOW + 3);
    }

    @Test
    void readsTheRegistries() throws Exception {
        assertThat(client.getAPIVersion().getVersion()).isEqualTo("0.10");
        assertThat(client.existMeasure(GROUP, "calls").hasResource()).isTrue();
        assertThat(client.findMeasure(GROUP, "absent") == null).isTrue();
        assertThat(client.findMeasures(GROUP).get(0).getInterval()).isEqualTo("1m");
        assertThat(client.findIndexRule(GROUP, "by_path").getAnalyzer()).isEqualTo("url");
        assertThat(client.findIndexRuleBindings(GROUP).get(0).getSubject().getName())
                .isEqualTo("calls");
        assertThatThrownBy(() -> client.findStreams(GROUP))
                .isInstanceOf(UnimplementedException.class)
                .hasMessageContaining("streams");
        assertThatThrownBy(() -> client.deleteGroup(GROUP)).isInstanceOf(FailedPreconditionException.class);
        client.define(group("official_empty"));
        assertThat(client.deleteGroup("official_empty")).isTrue();
    }

    private static void write(int points) throws Exception {
        List<String> statuses = new ArrayList<>();
        CompletableFuture<List<String>> done = new CompletableFuture<>();
        StreamObserver<BanyandbMeasure.WriteRequest> stream = client.getMeasureServiceStub()
                .write(new StreamObserver<>() {
                    @Override
                    public void onNext(BanyandbMeasure.WriteResponse reply) {
                        statuses.add(reply.getStatus());
                    }

                    @Override
                    public void onError(Throwable failure) {
                        done.completeExceptionally(failure);
                    }

                    @Override
                    public void onCompleted() {
                        done.complete(statuses);
                    }
                });
        for (int point = 0; point < points; point++) {
            stream.onNext(client.createMeasureWrite(GROUP, "calls", NOW + point)
                    .tag("service", Value.stringTagValue("s" + point % 3))
                    .tag("path", Value.stringTagValue("/api/v" + point))
                    .tag("layer", Value.longTagValue(point % 2L))
                    .field("total", Value.longFieldValue(point))
                    .build());
        }
        stream.onCompleted();
        assertThat(done.get()).hasSize(points).containsOnly("STATUS_SUCCEED");
    }

    private static MeasureQuery query() {
        return new MeasureQuery(
                List.of(GROUP), "calls", new TimestampRange(NOW, NOW + 11), Set.of("service"), Set.of("total"));
    }

    private static List<String> rows(MeasureQuery query) throws Exception {
        return client.query(query).getDataPoints().stream()
                .map(point ->
                        point.getTags().get("service") + " " + point.getFields().get("total"))
                .toList();
    }

    private static BanyandbCommon.Group group(String name) {
        BanyandbCommon.IntervalRule.Builder days =
                BanyandbCommon.IntervalRule.newBuilder().setUnit(BanyandbCommon.IntervalRule.Unit.UNIT_DAY);
        return BanyandbCommon.Group.newBuilder()
                .setMetadata(name("", name))
                .setCatalog(BanyandbCommon.Catalog.CATALOG_MEASURE)
                .setResourceOpts(BanyandbCommon.ResourceOpts.newBuilder()
                        .setShardNum(2)
                        .setSegmentInterval(days.setNum(1))
                        .setTtl(days.setNum(7)))
                .build();
    }

    private static BanyandbCommon.Metadata name(String group, String name) {
        return BanyandbCommon.Metadata.newBuilder()
                .setGroup(group)
                .setName(name)
                .build();
    }

    private static BanyandbDatabase.TagSpec tag(String name, BanyandbDatabase.TagType type) {
        return BanyandbDatabase.TagSpec.newBuilder().setName(name).setType(type).build();
    }
}
