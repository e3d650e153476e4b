package dev.runfold.ingest.design;

import dev.runfold.engine.catalog.AppendKind;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Durations;
import dev.runfold.engine.catalog.IndexKind;
import dev.runfold.engine.catalog.KeyedKind;
import dev.runfold.engine.catalog.MeasureKind;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.expr.Times;
import dev.runfold.ingest.report.Refusal;
import dev.runfold.memory.DataType;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A measure that exists, as statements describe it, so that a server's is read as an embedded one is.
 *
 * @param time the name of its time column; empty for a plain table
 */
public record Target(
        MeasureName name,
        Map<String, DataType> columns,
        List<String> entity,
        List<String> routingTags,
        MeasureKind kind,
        String time) {
    public static @Nullable Target find(Listings database, MeasureName name) {
        Map<String, String> listed = database.list("SHOW MEASURES").stream()
                .filter(row ->
                        name.group().equals(row.get("group")) && name.name().equals(row.get("measure")))
                .findAny()
                .orElse(null);
        if (listed == null) {
            return null;
        }
        Map<String, DataType> columns = new LinkedHashMap<>();
        MeasureKind kind = Stream.of(KeyedKind.DEFAULT, AppendKind.INSTANCE, IndexKind.INSTANCE)
                .filter(known -> known.label().equals(listed.get("kind")))
                .findAny()
                .orElseThrow(() -> Refusal.of(
                        "the server does not say what kind of measure " + name + " is; upgrade it to this version"));
        if (kind.replacesRows()) {
            columns.put(Column.VERSION.name(), DataType.INT);
        }
        List<String> entity = new ArrayList<>();
        List<String> routingTags = new ArrayList<>();
        for (Map<String, String> row : database.list("DESCRIBE " + SqlText.measure(name))) {
            String column = Objects.requireNonNull(row.get("column"));
            columns.put(column, typeNamed(row.get("type")));
            if (Boolean.parseBoolean(row.get("entity"))) {
                entity.add(column);
            }
            if (Boolean.parseBoolean(row.get("shard_by"))) {
                routingTags.add(column);
            }
        }
        return new Target(name, columns, entity, routingTags, kind, listed.getOrDefault("time_column", ""));
    }

    public static boolean groupExists(Listings database, String group) {
        return !stagesOf(database, group).isEmpty();
    }

    /** Refuses a time that the group no longer keeps. {@code place} says where it was read. */
    public static void requireLive(Listings database, String group, long time, Supplier<String> place) {
        Duration ttl = ttlOf(database, group);
        if (ttl != null && Instant.ofEpochSecond(0, time).plus(ttl).isBefore(Instant.now())) {
            throw Refusal.of(place.get() + ": the time " + Times.format(time) + " has expired, since group " + group
                    + " keeps points for " + Durations.format(ttl.toNanos()) + "; remove the old rows, raise the ttl"
                    + " with ALTER GROUP " + SqlText.name(group) + " SET (ttl = '...'), or import into another group");
        }
    }

    /** How long the group keeps a point, in all its stages; null for ever. */
    private static @Nullable Duration ttlOf(Listings database, String group) {
        Duration total = Duration.ZERO;
        for (Map<String, String> stage : stagesOf(database, group)) {
            String ttl = stage.get("ttl");
            if (ttl == null) {
                return null;
            }
            total = total.plusNanos(Durations.parse(ttl));
        }
        return total.isZero() ? null : total;
    }

    boolean isInSeries(String column) {
        return entity.contains(column) || routingTags.contains(column);
    }

    private static List<Map<String, String>> stagesOf(Listings database, String group) {
        return database.list("SHOW GROUPS").stream()
                .filter(row -> group.equals(row.get("group")))
                .toList();
    }

    private static DataType typeNamed(@Nullable String name) {
        return Arrays.stream(DataType.values())
                .filter(type -> type.toString().equals(name))
                .findAny()
                .orElseThrow();
    }
}
