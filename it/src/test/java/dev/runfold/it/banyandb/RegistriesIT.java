package dev.runfold.it.banyandb;

import static dev.runfold.it.banyandb.Api.refusal;
import static dev.runfold.it.banyandb.Api.rows;
import static dev.runfold.it.banyandb.SharedServer.API;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Message;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.generated.DatabaseWire.OneGroup;
import dev.runfold.banyandb.generated.DatabaseWire.OneMeasure;
import dev.runfold.banyandb.generated.MeasureWire;
import dev.runfold.banyandb.generated.MeasureWire.QueryRequest;
import dev.runfold.banyandb.generated.MeasureWire.QueryResponse;
import dev.runfold.banyandb.generated.MeasureWire.WriteRequest;
import dev.runfold.banyandb.generated.ModelWire;
import io.grpc.Status;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.arrow.flight.Ticket;
import org.junit.jupiter.api.Test;

class RegistriesIT {
    private static final String ID = "{name: id, type: TAG_TYPE_STRING}";
    private static final String PATH = "{name: path, type: TAG_TYPE_STRING}";

    @Test
    void whatSqlMadeShowsAndSurvivesBeingSentBack() {
        API.sql(
                "CREATE GROUP from_sql WITH (shards = 3, segment = '10m', ttl = '90m') STAGE warm WITH (nodes = 'type=warm')",
                "CREATE MEASURE from_sql.m (ok BOOL, a.zone STRING TAG INDEXED, b.zone INT TAG, a.up BOOL TAG, ENTITY (b.zone))");
        List<String> before = API.flight(new Ticket("SHOW CREATE MEASURE from_sql.m".getBytes(UTF_8)));
        OneMeasure measure = API.registry("Measure/Get", "{metadata: {group: from_sql, name: m}}");
        assertThat(measure.getMeasure().toBuilder()
                        .clearMetadata()
                        .clearCreatedAt()
                        .clearUpdatedAt()
                        .build())
                .isEqualTo(Api.parse(DatabaseWire.Measure.getDefaultInstance(), """
                        {tagFamilies: [{name: a, tags: [{name: zone, type: TAG_TYPE_STRING}, {name: up, type: TAG_TYPE_INT}]},
                                       {name: b, tags: [{name: zone, type: TAG_TYPE_INT}]}],
                         fields: [{name: ok, fieldType: FIELD_TYPE_INT}], entity: {tagNames: ['b.zone']}}"""));
        assertThat(update("Measure", measure))
                .isEqualTo(measure.getMeasure().getMetadata().getModRevision());
        assertThat(API.flight(new Ticket("SHOW CREATE MEASURE from_sql.m".getBytes(UTF_8))))
                .isEqualTo(before);

        OneGroup group = API.registry("Group/Get", "{group: from_sql}");
        assertThat(group.getGroup().getResourceOpts().getTtl().getNum()).isEqualTo(2);
        assertThat(group.getGroup().getResourceOpts().getStages(0).getNodeSelector())
                .isEqualTo("type=warm");
        long revision = group.getGroup().getMetadata().getModRevision();
        assertThat(update("Group", group)).isEqualTo(revision);
        OneGroup.Builder changed = group.toBuilder();
        changed.getGroupBuilder().getResourceOptsBuilder().getTtlBuilder().setNum(5);
        assertThat(update("Group", changed.build())).isGreaterThan(revision);
        changed.getGroupBuilder().getResourceOptsBuilder().setShardNum(4);
        assertThat(refusal(Status.Code.INVALID_ARGUMENT, () -> update("Group", changed.build())))
                .contains("shards is fixed");
    }

    @Test
    void anUpdateMovesTheGatesAndTheOrderOfValues() {
        long first = create("gated");
        assertThat(Instant.EPOCH.plusNanos(first)).isAfter(Instant.parse("2025-01-01T00:00:00Z"));
        refusal(Status.Code.ALREADY_EXISTS, () -> API.revision("Measure/Create", measure("gated", ID)));
        assertThat(write("gated", first, "2020", "old", "/a")).isEqualTo("STATUS_SUCCEED");
        long second = API.revision("Measure/Update", measure("gated", "{name: zone, type: TAG_TYPE_STRING}", ID, PATH));
        assertThat(write("gated", first, "2200", "stale", "/b")).isEqualTo("STATUS_EXPIRED_SCHEMA");
        assertThat(write("gated", second + 1, "2200", "early", "/b")).isEqualTo("STATUS_SCHEMA_NOT_APPLIED");
        assertThat(write("gated", second, "2200", "east", "new", "/b")).isEqualTo("STATUS_SUCCEED");
        assertThat(API.flight(new Ticket("SELECT id, path, zone FROM gated.m ORDER BY time".getBytes(UTF_8))))
                .containsExactly("id\tpath\tzone", "old\t/a\tnull", "new\t/b\teast");

        QueryRequest.Builder query = ids("gated", "").toBuilder();
        assertThat(API.query(query.build()).getDataPointsCount()).isEqualTo(2);
        QueryResponse passed =
                API.query(query.putGroupModRevisions("gated", second).build());
        assertThat(passed.getGroupStatusesMap()).isEqualTo(Map.of("gated", ModelWire.Status.STATUS_SUCCEED));
        assertThat(rows(passed))
                .as("from the measure's creation on")
                .containsExactly("2200-01-01T00:00:00Z default.id=new");
        QueryResponse failed = API.query(query.addGroups("absent")
                .putAllGroupModRevisions(Map.of("gated", first, "absent", 1L))
                .build());
        assertThat(failed.getGroupStatusesMap())
                .isEqualTo(Map.of(
                        "gated", ModelWire.Status.STATUS_EXPIRED_SCHEMA, "absent", ModelWire.Status.STATUS_NOT_FOUND));
        assertThat(failed.getDataPointsList()).isEmpty();

        assertThat(refusal(
                        Status.Code.INVALID_ARGUMENT, () -> API.revision("Measure/Update", measure("gated", ID, PATH))))
                .contains("leaves out zone");
        assertThat(refusal(
                        Status.Code.INVALID_ARGUMENT,
                        () -> API.revision(
                                "Measure/Update", measure("gated", ID, PATH).replace("[id]", "[path]"))))
                .contains("entity is fixed");
    }

    @Test
    void aRuleGivesStoredPointsItsAnalyzer() {
        long revision = create("ruled");
        write("ruled", revision, "2020", "a", "/api/users");
        API.sql("FLUSH ruled");
        QueryRequest match = ids(
                "ruled", ", criteria: {condition: {name: path, op: BINARY_OP_MATCH, value: {str: {value: users}}}}");
        assertThat(API.query(match).getDataPointsList()).isEmpty();
        String rule = "{indexRule: {metadata: {group: ruled, name: r, id: 9}, tags: [path], type: TYPE_INVERTED%s}}";
        refusal(Status.Code.NOT_FOUND, () -> API.revision("IndexRule/Update", rule.formatted("")));
        API.revision(
                "IndexRuleBinding/Create",
                "{indexRuleBinding: {metadata: {group: ruled, name: b}, rules: [r], subject: {catalog: CATALOG_MEASURE, name: m}}}");
        long created = API.revision("IndexRule/Create", rule.formatted(""));
        assertThat(API.revision("IndexRule/Update", rule.formatted(""))).isEqualTo(created);
        assertThat(API.revision("IndexRule/Update", rule.formatted(", analyzer: url")))
                .isGreaterThan(created);
        assertThat(API.query(match).getDataPointsCount()).isEqualTo(1);
        assertThat(rows(API.bydbql("SELECT COUNT(id) FROM m IN ruled WHERE path = '/api/users'")))
                .containsExactly("id=1");
        assertThat(write("ruled", revision, "2021", "b", "/")).isEqualTo("STATUS_SUCCEED");

        String binding = "{metadata: {group: ruled, name: b}}";
        assertThat(API.<DatabaseWire.Deletion>registry("IndexRuleBinding/Delete", binding)
                        .getDeleted())
                .isTrue();
        assertThat(API.<DatabaseWire.Deletion>registry("IndexRuleBinding/Delete", binding)
                        .getDeleted())
                .isFalse();
        refusal(Status.Code.NOT_FOUND, () -> API.registry("IndexRuleBinding/Get", binding));
        assertThat(API.query(match).getDataPointsList()).isEmpty();
    }

    @Test
    void aGroupIsInspectedEmptiedAndDeleted() {
        long revision = create("doomed");
        write("doomed", revision, "2020", "a", "/");
        API.sql("FLUSH doomed");
        DatabaseWire.GroupInspection inspection = API.registry("Group/Inspect", "{group: doomed}");
        assertThat(inspection.getDataInfoList())
                .map(info -> info.getSegmentInfo(0).getShardInfo(0).getDataCount())
                .containsExactlyInAnyOrder(1L, 0L);
        refusal(Status.Code.FAILED_PRECONDITION, () -> API.registry("Group/Delete", "{group: doomed}"));
        refusal(Status.Code.FAILED_PRECONDITION, () -> API.registry("Group/Delete", "{group: doomed, dataOnly: true}"));
        DatabaseWire.GroupDeleteResponse dryRun =
                API.registry("Group/Delete", "{group: doomed, force: true, dryRun: true}");
        assertThat(dryRun.getSchemaInfo().getMeasuresList()).containsExactly("m");
        assertThat(API.query(ids("doomed", "")).getDataPointsCount()).isEqualTo(1);

        API.registry("Group/Delete", "{group: doomed, force: true, dataOnly: true}");
        assertThat(write("doomed", revision, "2021", "b", "/")).isEqualTo("STATUS_SUCCEED");
        assertThat(rows(API.query(ids("doomed", "")))).containsExactly("2021-01-01T00:00:00Z default.id=b");

        API.registry("Group/Delete", "{group: doomed, force: true}");
        assertThat(API.<DatabaseWire.GroupPresence>registry("Group/Exist", "{group: doomed}")
                        .getHasGroup())
                .isFalse();
        assertThat(API.<DatabaseWire.OneGroupDeletionTask>registry("Group/Query", "{group: doomed}")
                        .getTask()
                        .getCurrentPhase())
                .isEqualTo(DatabaseWire.GroupDeletionTask.Phase.PHASE_COMPLETED);
        refusal(Status.Code.NOT_FOUND, () -> API.query(ids("doomed", "")));
        refusal(
                Status.Code.UNIMPLEMENTED,
                () -> API.revision("Group/Create", "{group: {metadata: {name: logs}, catalog: CATALOG_STREAM}}"));
    }

    @Test
    void reflectionDescribesTheServices() throws Exception {
        var call = ServerReflectionGrpc.newBlockingV2Stub(API.channel).serverReflectionInfo();
        call.write(ServerReflectionRequest.newBuilder()
                .setFileContainingSymbol("banyandb.measure.v1.MeasureService")
                .build());
        call.halfClose();
        assertThat(call.read().getFileDescriptorResponse().getFileDescriptorProtoList())
                .contains(MeasureWire.getDescriptor().toProto().toByteString());
    }

    private static long create(String group) {
        API.revision(
                "Group/Create",
                "{group: {metadata: {name: " + group + "}, catalog: CATALOG_MEASURE, resourceOpts: {shardNum: 2}}}");
        return API.revision("Measure/Create", measure(group, ID, PATH));
    }

    private static long update(String registry, Message request) {
        return API.call(
                        "database.v1." + registry + "RegistryService/Update",
                        request,
                        DatabaseWire.Revision.getDefaultInstance())
                .getModRevision();
    }

    private static String measure(String group, String... tags) {
        return "{measure: {metadata: {group: %s, name: m}, tagFamilies: [{name: default, tags: %s}], entity: {tagNames: [id]}}}"
                .formatted(group, List.of(tags));
    }

    private static String write(String group, long revision, String year, String... tags) {
        WriteRequest point = Api.point("""
                {metadata: {group: %s, name: m, modRevision: '%d'},
                 dataPoint: {timestamp: '%s-01-01T00:00:00Z', tagFamilies: [{tags: %s}]}}""".formatted(
                group,
                revision,
                year,
                Stream.of(tags).map(tag -> "{str: {value: '" + tag + "'}}").toList()));
        return API.write(List.of(point)).get(0).getStatus();
    }

    private static QueryRequest ids(String group, String more) {
        return Api.request("{groups: [%s], name: m, tagProjection: {tagFamilies: [{name: default, tags: [id]}]}, %s%s}"
                .formatted(group, Api.ALL_TIME, more));
    }
}
