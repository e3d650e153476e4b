package dev.runfold.engine.storage;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.storage.WriteBatch.PointColumn;
import dev.runfold.engine.storage.codec.StableHash;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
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
    private final List<DataType> tagTypes;
    private final Batch series;
    /** A series' place in this is its rank. */
    private final Partition seriesByShard;

    private final Partition pointsByRank;
    private final Set<Integer> shards = new TreeSet<>();

    /** {@code points} has every column of the measure. */
    public Router(Measure measure, int shardCount, Batch points) {
        this.measure = measure;
        this.points = points;
        List<Integer> seriesTags = measure.seriesTags();
        Vec[] tags = seriesTags.stream().map(points::column).toArray(Vec[]::new);
        tagTypes = Arrays.stream(tags).map(Vec::type).toList();
        KeyTable distinct = new KeyTable(tagTypes, Account.unlimited());
        int[] keyOfPoint = new int[points.rows()];
        distinct.internAll(tags, 0, points.rows(), keyOfPoint);
        series = new Batch(distinct.keys(), distinct.size());

        Vec[] routing = measure.routingTags().stream()
                .map(tag -> distinct.keys()[seriesTags.indexOf(tag)])
                .toArray(Vec[]::new);
        int[] shardOfSeries = new int[series.rows()];
        Arrays.setAll(shardOfSeries, id -> StableHash.shard(routing, id, shardCount));
        seriesByShard = Partition.of(shardOfSeries, 0, series.rows(), shardCount);
        for (int shard = 0; shard < shardCount; shard++) {
            if (seriesByShard.start(shard) < seriesByShard.end(shard)) {
                shards.add(shard);
            }
        }

        int[] rankOfSeries = new int[series.rows()];
        for (int rank = 0; rank < rankOfSeries.length; rank++) {
            rankOfSeries[seriesByShard.rows()[rank]] = rank;
        }
        for (int point = 0; point < keyOfPoint.length; point++) {
            keyOfPoint[point] = rankOfSeries[keyOfPoint[point]];
        }
        pointsByRank = Partition.of(keyOfPoint, 0, points.rows(), series.rows());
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
        Vec seriesOfPoint = new Vec(DataType.INT, account);
        long[] words = seriesOfPoint.reset(to - from);
        for (int rank = firstRank; rank < endRank; rank++) {
            Arrays.fill(words, pointsByRank.start(rank) - from, pointsByRank.end(rank) - from, (long) rank - firstRank);
        }
        List<PointColumn> columns = new ArrayList<>();
        for (int column : measure.pointColumns()) {
            Vec values = new Vec(points.column(column).type(), account);
            values.gather(points.column(column), pointsByRank.rows(), from, to);
            columns.add(values.type().isBytes() ? dictionaryCoded(values, account) : new PointColumn(values, null));
        }
        Batch ownSeries = Batch.empty(tagTypes, account);
        ownSeries.gather(series, seriesByShard.rows(), firstRank, endRank);
        return new WriteBatch(measure.id(), ownSeries, seriesOfPoint, columns);
    }

    private static PointColumn dictionaryCoded(Vec values, Account account) {
        KeyTable dictionary = new KeyTable(List.of(values.type()), account);
        Vec[] tuple = {values};
        Vec codes = new Vec(DataType.INT, account);
        long[] words = codes.reset(values.size());
        // A series mostly repeats its last value.
        int code = -1;
        for (int row = 0; row < values.size(); row++) {
            if (values.isNull(row)) {
                codes.setNull(row);
                continue;
            }
            if (code < 0 || !dictionary.matches(code, tuple, row)) {
                code = dictionary.intern(tuple, row);
            }
            words[row] = code;
        }
        return new PointColumn(codes, dictionary.keys()[0]);
    }
}
