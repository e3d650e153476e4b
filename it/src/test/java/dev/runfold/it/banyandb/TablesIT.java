package dev.runfold.it.banyandb;

import static dev.runfold.it.banyandb.Api.point;
import static dev.runfold.it.banyandb.Api.refusal;
import static dev.runfold.it.banyandb.Api.rows;
import static dev.runfold.it.banyandb.SharedServer.API;
import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.generated.MeasureWire.DataPoint;
import dev.runfold.banyandb.generated.MeasureWire.QueryRequest;
import dev.runfold.banyandb.generated.MeasureWire.QueryResponse;
import dev.runfold.banyandb.generated.MeasureWire.WriteRequest;
import dev.runfold.banyandb.generated.MeasureWire.WriteResponse;
import io.grpc.Status;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What SQL can make and BanyanDB has no word for: append mode, a time with its own name, and no time. */
class TablesIT {
    private static final String OK = "STATUS_SUCCEED";

    @BeforeAll
    static void createGroup() {
        API.sql("CREATE GROUP tables");
    }

    @Test
    void aTableKeepsEveryPointAndItsTimeIsTheTimestamp() {
        API.sql("CREATE TABLE tables.trades (symbol TEXT, traded TIMESTAMP, size INT, _version INT)");
        List<WriteResponse> replies = API.write(List.of(trade("trades", 0), trade("trades", 0), trade("trades", 7)));
        assertThat(replies).map(WriteResponse::getStatus).containsExactly(OK, OK, "STATUS_INTERNAL_ERROR");
        assertThat(replies.get(2).getReason()).contains("append mode");

        String stored = "2026-01-01T00:00:30Z default.symbol=a size=5 _version=9";
        String request = "{groups: [tables], name: trades, " + Api.ALL_TIME + ", %s}";
        QueryResponse points = API.query(
                Api.request(request.formatted("tagProjection: {tagFamilies: [{name: default, tags: [symbol]}]},"
                        + " fieldProjection: {names: [size, _version]}, orderBy: {sort: SORT_DESC}")));
        assertThat(rows(points)).containsExactly(stored, stored);
        assertThat(points.getDataPoints(0).getVersion()).isZero();
        assertThat(rows(API.bydbql("SELECT * FROM trades IN tables"))).containsExactly(stored, stored);
        assertThat(rows(API.bydbql("SELECT * FROM tables.trades"))).containsExactly(stored, stored);
        assertThat(
                        rows(
                                API.query(
                                        Api.request(
                                                request.formatted(
                                                        "agg: {function: AGGREGATION_FUNCTION_SUM, fieldName: size}, groupBy: {timeBucket: {width: '1m'}}")))))
                .containsExactly("2026-01-01T00:00:00Z size=10");
    }

    @Test
    void aKeyedAndAnAppendModeMeasureAreReadAsOne() {
        String create = "CREATE MEASURE %s.mixed (symbol STRING TAG, size INT, other INT, ENTITY (symbol))";
        API.sql(
                "CREATE GROUP tables2",
                create.formatted("tables") + " WITH (append_mode = true)",
                create.formatted("tables2"));
        API.write(List.of(trade("mixed", 0)));
        API.sql("INSERT INTO tables2.mixed (time, size, _version) VALUES ('2026-01-02', 6, 3)");
        for (String groups : List.of("tables, tables2", "tables2, tables")) {
            QueryResponse points = API.query(Api.request(
                    "{groups: [" + groups + "], name: mixed, fieldProjection: {names: [size]}, " + Api.ALL_TIME + "}"));
            assertThat(rows(points)).containsExactly("2026-01-01T00:00:30Z size=5", "2026-01-02T00:00:00Z size=6");
            assertThat(points.getDataPointsList()).map(DataPoint::getVersion).containsExactly(0L, 3L);
        }
    }

    @Test
    void anUpdateAddsAFieldAndLeavesTheModeAndTheTime() {
        API.sql("CREATE TABLE tables.grown (symbol TEXT, traded TIMESTAMP, size INT)");
        DatabaseWire.OneMeasure got = API.registry("Measure/Get", "{metadata: {group: tables, name: grown}}");
        assertThat(got.getMeasure().getFieldsList())
                .map(DatabaseWire.FieldSpec::getName)
                .containsExactly("size");

        assertThat(refusal(Status.Code.INVALID_ARGUMENT, () -> addField(got, "traded")))
                .contains("traded");
        addField(got, "price");
        API.write(List.of(trade("grown", 0), trade("grown", 0)));
        assertThat(rows(API.bydbql("SELECT COUNT(traded) AS trades, SUM(price) FROM tables.grown")))
                .containsExactly("trades=2 price=18");
    }

    @Test
    void aTableWithNoTimeIsListedAndReadOnlyAsSql() {
        API.sql(
                "CREATE TABLE tables.names (symbol TEXT, size INT, other INT)",
                "INSERT INTO tables.names VALUES ('a', 1, 2)");
        DatabaseWire.MeasureList all = API.registry("Measure/List", "{group: tables}");
        assertThat(all.getMeasureList())
                .map(measure -> measure.getMetadata().getName())
                .contains("names");

        assertThat(API.write(List.of(trade("names", 0))).get(0).getReason()).contains("no time");
        QueryRequest request =
                Api.request("{groups: [tables], name: names, fieldProjection: {names: [size]}, " + Api.ALL_TIME + "}");
        assertThat(refusal(Status.Code.INVALID_ARGUMENT, () -> API.query(request)))
                .contains("no time");
        assertThat(rows(API.bydbql("SELECT * FROM tables.names"))).containsExactly("default.symbol=a size=1 other=2");
    }

    private static void addField(DatabaseWire.OneMeasure measure, String name) {
        DatabaseWire.OneMeasure.Builder wanted = measure.toBuilder();
        wanted.getMeasureBuilder().addFieldsBuilder().setName(name).setFieldType(DatabaseWire.FieldType.FIELD_TYPE_INT);
        API.call(
                "database.v1.MeasureRegistryService/Update",
                wanted.build(),
                DatabaseWire.Revision.getDefaultInstance());
    }

    private static WriteRequest trade(String measure, int version) {
        return point("""
                {metadata: {group: tables, name: %s},
                 dataPoint: {timestamp: '2026-01-01T00:00:30Z', version: %d, tagFamilies: [{tags: [{str: {value: a}}]}],
                             fields: [{int: {value: 5}}, {int: {value: 9}}]}}""".formatted(measure, version));
    }
}
