package dev.runfold.engine.catalog;

import static com.google.common.collect.ImmutableMap.toImmutableMap;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.frame.generated.CatalogSnapshot;
import dev.runfold.frame.generated.ColumnSchema;
import dev.runfold.frame.generated.GroupSchema;
import dev.runfold.frame.generated.MeasureSchema;
import dev.runfold.frame.generated.PendingMeasure;
import dev.runfold.frame.generated.StageSchema;
import dev.runfold.frame.generated.ViewSchema;
import dev.runfold.memory.DataType;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A catalog as the bytes of a {@code CatalogSnapshot}. Equal catalogs give equal bytes. */
public final class CatalogCodec {
    private static final int VERSION = 2;

    private CatalogCodec() {}

    public static byte[] encode(Catalog catalog) {
        return snapshot(catalog).toByteArray();
    }

    static CatalogSnapshot snapshot(Catalog catalog) {
        CatalogSnapshot.Builder snapshot =
                CatalogSnapshot.newBuilder().setVersion(VERSION).setRevision(catalog.revision());
        catalog.groups().values().stream()
                .sorted(Comparator.comparingLong(Group::id))
                .forEach(group -> snapshot.addGroups(encodeGroup(group)));
        catalog.measures().values().stream()
                .sorted(Comparator.comparingLong(Measure::id))
                .forEach(measure -> snapshot.addMeasures(encodeMeasure(measure)));
        new TreeMap<>(catalog.pending())
                .forEach((load, measure) -> snapshot.addPending(
                        PendingMeasure.newBuilder().setLoad(load).setMeasure(encodeMeasure(measure))));
        catalog.views().values().stream()
                .sorted(Comparator.comparing(View::name, MeasureName.ORDER))
                .forEach(view -> snapshot.addViews(encodeView(view)));
        return snapshot.setRegistry(RegistryCodec.encode(catalog)).build();
    }

    public static Catalog decode(byte[] bytes) {
        return decode(parse(CatalogSnapshot.parser(), UnsafeByteOperations.unsafeWrap(bytes)));
    }

    static <T> T parse(Parser<T> parser, ByteString bytes) {
        try {
            return parser.parseFrom(bytes);
        } catch (InvalidProtocolBufferException e) {
            throw damaged(e);
        }
    }

    private static RunfoldException damaged(Exception cause) {
        return new RunfoldException(ErrorCode.DATA_CORRUPTED, "the catalog is damaged: " + cause.getMessage(), cause);
    }

    static Catalog decode(CatalogSnapshot snapshot) {
        try {
            if (snapshot.getVersion() > VERSION) {
                throw new RunfoldException(
                        ErrorCode.FORMAT_TOO_NEW,
                        "the catalog has format version " + snapshot.getVersion() + ", and this release reads "
                                + VERSION);
            }
            if (snapshot.getVersion() < 1) {
                throw new RunfoldException(
                        ErrorCode.DATA_CORRUPTED, "the catalog is damaged: it has no format version");
            }
            Map<MeasureName, Measure> measures = snapshot.getMeasuresList().stream()
                    .map(CatalogCodec::decodeMeasure)
                    .collect(toImmutableMap(Measure::name, measure -> measure));
            return new Catalog(
                    snapshot.getRevision(),
                    snapshot.getGroupsList().stream()
                            .map(CatalogCodec::decodeGroup)
                            .collect(toImmutableMap(Group::name, group -> group)),
                    measures,
                    snapshot.getViewsList().stream()
                            .map(CatalogCodec::decodeView)
                            .collect(toImmutableMap(View::name, view -> view)),
                    RegistryCodec.decode(snapshot.getRegistry(), measures),
                    snapshot.getPendingList().stream()
                            .collect(toImmutableMap(
                                    PendingMeasure::getLoad, pending -> decodeMeasure(pending.getMeasure()))));
        } catch (IllegalArgumentException e) {
            throw damaged(e);
        }
    }

    private static GroupSchema encodeGroup(Group group) {
        GroupSchema.Builder schema = GroupSchema.newBuilder()
                .setId(group.id())
                .setName(group.name())
                .setShards(group.shards())
                .setSegmentNanos(group.segmentNanos())
                .addAllDefaultStages(group.defaultStages());
        for (Stage stage : group.stages()) {
            schema.addStages(StageSchema.newBuilder()
                    .setName(stage.name())
                    .setTtlNanos(stage.ttlNanos())
                    .setNodes(stage.nodes())
                    .setReplicas(stage.replicas()));
        }
        return schema.build();
    }

    private static Group decodeGroup(GroupSchema schema) {
        List<Stage> stages = schema.getStagesList().stream()
                .map(stage -> new Stage(stage.getName(), stage.getTtlNanos(), stage.getNodes(), stage.getReplicas()))
                .toList();
        return new Group(
                schema.getId(),
                schema.getName(),
                schema.getShards(),
                schema.getSegmentNanos(),
                stages,
                List.copyOf(schema.getDefaultStagesList()));
    }

    private static MeasureSchema encodeMeasure(Measure measure) {
        MeasureSchema.Builder schema = MeasureSchema.newBuilder()
                .setId(measure.id())
                .setGroup(measure.name().group())
                .setName(measure.name().name())
                .addAllColumns(encodeColumns(measure.columns()))
                .addAllEntity(measure.entity())
                .addAllShardingKey(measure.shardingKey())
                .setIntervalNanos(measure.intervalNanos())
                .setTimePlace(measure.timePlace())
                .setLaterTags(measure.laterTags());
        if (measure.kind().equals(IndexKind.INSTANCE)) {
            schema.setIndexMode(true);
        } else if (measure.kind().equals(AppendKind.INSTANCE)) {
            schema.setAppendMode(true);
        } else if (!measure.kind().equals(KeyedKind.DEFAULT)) {
            schema.setKeepsLastDuplicate(true);
        }
        return schema.build();
    }

    private static Measure decodeMeasure(MeasureSchema schema) {
        return new Measure(
                schema.getId(),
                new MeasureName(schema.getGroup(), schema.getName()),
                decodeColumns(schema.getColumnsList()),
                List.copyOf(schema.getEntityList()),
                List.copyOf(schema.getShardingKeyList()),
                schema.getIntervalNanos(),
                switch (schema.getKindCase()) {
                    case INDEX_MODE -> IndexKind.INSTANCE;
                    case APPEND_MODE -> AppendKind.INSTANCE;
                    case KEEPS_LAST_DUPLICATE -> new KeyedKind(OnDuplicate.LAST);
                    case KIND_NOT_SET -> KeyedKind.DEFAULT;
                },
                schema.getTimePlace(),
                schema.getLaterTags());
    }

    private static ViewSchema encodeView(View view) {
        return ViewSchema.newBuilder()
                .setGroup(view.name().group())
                .setName(view.name().name())
                .setQuery(view.query())
                .addAllAliases(view.aliases())
                .addAllAliased(view.aliased())
                .addAllGroupsRead(view.groupsRead())
                .build();
    }

    private static View decodeView(ViewSchema schema) {
        return new View(
                new MeasureName(schema.getGroup(), schema.getName()),
                schema.getQuery(),
                List.copyOf(schema.getAliasesList()),
                List.copyOf(schema.getAliasedList()),
                List.copyOf(schema.getGroupsReadList()));
    }

    static List<ColumnSchema> encodeColumns(List<Column> columns) {
        return columns.stream()
                .map(column -> ColumnSchema.newBuilder()
                        .setKind(column.kind().name())
                        .setFamily(column.family())
                        .setName(column.name())
                        .setType(column.type().name())
                        .setIndexed(column.indexed())
                        .setAnalyzer(column.analyzer())
                        .build())
                .toList();
    }

    static List<Column> decodeColumns(List<ColumnSchema> columns) {
        return columns.stream()
                .map(column -> new Column(
                        Column.Kind.valueOf(column.getKind()),
                        column.getFamily(),
                        column.getName(),
                        DataType.valueOf(column.getType()),
                        column.getIndexed(),
                        column.getAnalyzer()))
                .toList();
    }
}
