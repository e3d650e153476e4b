package dev.runfold.engine.storage;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.storage.codec.StableHash;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Splits points by shard. Each series' points keep their order and come together, so that a flush finds them in runs
 * rather than strewn over the memtable. Shares may be made on different threads.
 */
public final class Router {
    private final Measure measure;
    private final Batch points;
    private final Batch series;
    /** The point columns of a byte type, in order. */
    private final List<Coded> coded;
    /** A series' place in this is its rank. */
    private final Partition seriesByShard;

    private final Partition pointsByRank;

    /** By place among the point columns: whether all points have one word, as their versions mostly do. */
    private final boolean[] constant;

    private final Set<Integer> shards = new TreeSet<>();

    /** {@code points} has every column of the measure. */
    public Router(Measure measure, int shardCount, Batch points) {
        this.measure = measure;
        this.points = points;
        List<Integer> seriesTags = measure.seriesTags();
        Coded keys = Coded.series(seriesTags.stream().map(points::column).toArray(Vec[]::new), points.rows());
        series = keys.distinct();
        int[] stored = measure.pointColumns();
        List<Vec> texts = new ArrayList<>();
        constant = new boolean[stored.length];
        for (int place = 0; place < stored.length; place++) {
            Vec values = points.column(stored[place]);
            constant[place] = hasOneWord(values, points.rows());
            if (values.type().isBytes()) {
                texts.add(values);
            }
        }
        coded = (points.rows() > Batch.MAX_ROWS ? texts.parallelStream() : texts.stream())
                .map(values -> Coded.values(values, keys))
                .toList();

        Vec[] routing = measure.routingTags().stream()
                .map(tag -> series.column(seriesTags.indexOf(tag)))
                .toArray(Vec[]::new);
        int[] shardOfSeries = new int[series.rows()];
        Arrays.setAll(shardOfSeries, id -> StableHash.shard(routing, id, shardCount));
        seriesByShard = Partition.of(shardOfSeries, shardCount);
        for (int shard = 0; shard < shardCount; shard++) {
            if (seriesByShard.start(shard) < seriesByShard.end(shard)) {
                shards.add(shard);
            }
        }
        pointsByRank = Partition.of(keys.codes(), seriesByShard.rows());
    }

    /** The share of each shard that gets any of the points. */
    public static Map<Integer, WriteBatch> split(Measure measure, int shards, Batch points) {
        Router router = new Router(measure, shards, points);
        Map<Integer, WriteBatch> shares = new TreeMap<>();
        router.shards().forEach(shard -> shares.put(shard, router.share(shard)));
        return shares;
    }

    /** The shards that get any of the points. */
    public Set<Integer> shards() {
        return shards;
    }

    /** The share of one of those shards. */
    public WriteBatch share(int shard) {
        Account account = Account.unlimited();
        int firstRank = seriesByShard.start(shard);
        int endRank = seriesByShard.end(shard);
        int from = pointsByRank.start(firstRank);
        int to = pointsByRank.end(endRank - 1);
        int[] ends = new int[endRank - firstRank];
        Arrays.setAll(ends, nth -> pointsByRank.end(firstRank + nth) - from);
        int[] stored = measure.pointColumns();
        PointColumn[] columns = new PointColumn[stored.length];
        List<Vec> dictionaries = new ArrayList<>();
        Vec words = new Vec(DataType.INT, account);
        for (int place = 0; place < stored.length; place++) {
            Vec values = points.column(stored[place]);
            if (values.type().isBytes()) {
                dictionaries.add(coded.get(dictionaries.size()).gather(pointsByRank.rows(), from, to, words));
                columns[place] = PointColumn.of(words);
            } else if (constant[place]) {
                columns[place] = PointColumn.repeating(values.word(0), to - from);
            } else {
                words.gather(values, pointsByRank.rows(), from, to);
                columns[place] = PointColumn.of(words);
            }
        }
        Batch ownSeries =
                Batch.empty(Arrays.stream(series.columns()).map(Vec::type).toList(), account);
        ownSeries.gather(series, seriesByShard.rows(), firstRank, endRank);
        return new WriteBatch(measure.id(), ownSeries, ends, columns, dictionaries.toArray(Vec[]::new));
    }

    private static boolean hasOneWord(Vec values, int rows) {
        return rows > 0 && !values.hasNulls() && Arrays.equals(values.words(), 0, rows - 1, values.words(), 1, rows);
    }
}
