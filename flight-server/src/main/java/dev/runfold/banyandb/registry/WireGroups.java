package dev.runfold.banyandb.registry;

import com.google.common.math.LongMath;
import dev.runfold.banyandb.generated.CommonWire;
import dev.runfold.banyandb.generated.CommonWire.IntervalRule;
import dev.runfold.banyandb.wire.Refusals;
import dev.runfold.banyandb.wire.WireTimes;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Registry;
import dev.runfold.engine.catalog.Stage;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A group as the registry's message, and back. */
final class WireGroups {
    private static final long HOUR = Duration.ofHours(1).toNanos();
    private static final long DAY = Duration.ofDays(1).toNanos();

    private WireGroups() {}

    static void requireMeasures(CommonWire.Catalog catalog, String what) {
        Refusals.require(
                catalog != CommonWire.Catalog.CATALOG_UNSPECIFIED, what + " needs the catalog CATALOG_MEASURE");
        if (catalog != CommonWire.Catalog.CATALOG_MEASURE) {
            throw Refusals.unserved(catalog.name());
        }
    }

    static CommonWire.Group toWire(Catalog catalog, Group group) {
        Registry.Stamp stamp = catalog.registry().stampOf(Registry.Key.ofGroup(group.name()));
        Stage hot = group.stages().get(0);
        CommonWire.ResourceOpts.Builder options = CommonWire.ResourceOpts.newBuilder()
                .setShardNum(group.shards())
                .setSegmentInterval(rule(group.segmentNanos()))
                .setReplicas(hot.replicas())
                .addAllDefaultStages(group.defaultStages());
        if (hot.ttlNanos() != Stage.FOREVER) {
            options.setTtl(rule(hot.ttlNanos()));
        }
        for (Stage stage : group.stages().subList(1, group.stages().size())) {
            CommonWire.LifecycleStage.Builder later = options.addStagesBuilder()
                    .setName(stage.name())
                    .setShardNum(group.shards())
                    .setSegmentInterval(options.getSegmentInterval())
                    .setNodeSelector(stage.nodes())
                    .setReplicas(stage.replicas());
            if (stage.ttlNanos() != Stage.FOREVER) {
                later.setTtl(rule(stage.ttlNanos()));
            }
        }
        return CommonWire.Group.newBuilder()
                .setMetadata(CatalogAccess.metadata(new MeasureName("", group.name()), stamp))
                .setCatalog(CommonWire.Catalog.CATALOG_MEASURE)
                .setResourceOpts(options)
                .setCreatedAt(WireTimes.of(stamp.createdAt()))
                .setUpdatedAt(WireTimes.of(stamp.modifiedAt()))
                .build();
    }

    /** What the message cannot say stays as it is in {@code before}. */
    static Group fromWire(CommonWire.Group sent, Group before) {
        requireMeasures(sent.getCatalog(), "a group");
        CommonWire.ResourceOpts options = sent.getResourceOpts();
        Stage hot = before.stages().get(0);
        List<Stage> stages = new ArrayList<>();
        long hotTtl = options.hasTtl() ? nanos(options.getTtl(), hot.ttlNanos(), "ttl") : Stage.FOREVER;
        stages.add(new Stage(Stage.HOT, hotTtl, hot.nodes(), options.getReplicas()));
        for (CommonWire.LifecycleStage stage : options.getStagesList()) {
            long was = before.stages().stream()
                    .filter(old -> old.name().equals(stage.getName()))
                    .mapToLong(Stage::ttlNanos)
                    .findAny()
                    .orElse(Stage.FOREVER);
            long ttl = stage.hasTtl() ? nanos(stage.getTtl(), was, "the ttl of " + stage.getName()) : Stage.FOREVER;
            stages.add(new Stage(stage.getName(), ttl, stage.getNodeSelector(), stage.getReplicas()));
        }
        return new Group(
                before.id(),
                before.name(),
                options.getShardNum() == 0 ? before.shards() : options.getShardNum(),
                options.hasSegmentInterval()
                        ? nanos(options.getSegmentInterval(), before.segmentNanos(), "segment_interval")
                        : before.segmentNanos(),
                List.copyOf(stages),
                List.copyOf(options.getDefaultStagesList()));
    }

    /** The message has hours and days only, so anything else is rounded up to hours. */
    private static IntervalRule rule(long nanos) {
        boolean days = nanos % DAY == 0;
        return IntervalRule.newBuilder()
                .setUnit(days ? IntervalRule.Unit.UNIT_DAY : IntervalRule.Unit.UNIT_HOUR)
                .setNum((int) LongMath.divide(nanos, days ? DAY : HOUR, RoundingMode.CEILING))
                .build();
    }

    /** The rule's duration. If {@code was} is shown as this very rule, it is kept, so that rounding changes nothing. */
    private static long nanos(IntervalRule rule, long was, String what) {
        long unit = switch (rule.getUnit()) {
            case UNIT_HOUR -> HOUR;
            case UNIT_DAY -> DAY;
            case UNIT_UNSPECIFIED, UNRECOGNIZED -> throw Refusals.invalid(what + " needs the unit HOUR or DAY");
        };
        return rule.equals(rule(was)) ? was : LongMath.saturatedMultiply(unit, Integer.toUnsignedLong(rule.getNum()));
    }
}
