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
import java.util.TreeMap;

/** Splits points by shard, keeping their order. */
public final class Router {
    private Router() {}

    /** The share of each shard that gets any of {@code points}, which has every column of the measure. */
    public static Map<Integer, WriteBatch> split(Measure measure, int shards, Batch points) {
        Account account = Account.unlimited();
        List<Integer> seriesTags = measure.seriesTags();
        Vec[] tags = seriesTags.stream().map(points::column).toArray(Vec[]::new);
        List<DataType> tagTypes = Arrays.stream(tags).map(Vec::type).toList();
        KeyTable series = new KeyTable(tagTypes, account);
        int[] seriesOfPoint = new int[points.rows()];
        for (int point = 0; point < seriesOfPoint.length; point++) {
            seriesOfPoint[point] = series.intern(tags, point);
        }

        Vec[] routing = measure.routingTags().stream()
                .map(tag -> series.keys()[seriesTags.indexOf(tag)])
                .toArray(Vec[]::new);
        int[] shardOfSeries = new int[series.size()];
        Arrays.setAll(shardOfSeries, id -> StableHash.shard(routing, id, shards));
        Partition seriesByShard = Partition.of(shardOfSeries.length, shards, id -> shardOfSeries[id]);
        Partition pointsByShard = Partition.of(points.rows(), shards, point -> shardOfSeries[seriesOfPoint[point]]);

        int[] rowInShare = new int[series.size()];
        Map<Integer, WriteBatch> shares = new TreeMap<>();
        for (int shard = 0; shard < shards; shard++) {
            int from = pointsByShard.start(shard);
            int to = pointsByShard.end(shard);
            if (from == to) {
                continue;
            }
            Batch ownSeries = Batch.empty(tagTypes, account);
            int firstSeries = seriesByShard.start(shard);
            ownSeries.gather(
                    new Batch(series.keys(), series.size()),
                    seriesByShard.rows(),
                    firstSeries,
                    seriesByShard.end(shard));
            for (int row = 0; row < ownSeries.rows(); row++) {
                rowInShare[seriesByShard.rows()[firstSeries + row]] = row;
            }
            Vec ownSeriesOfPoint = new Vec(DataType.INT, account);
            long[] words = ownSeriesOfPoint.reset(to - from);
            for (int i = from; i < to; i++) {
                words[i - from] = rowInShare[seriesOfPoint[pointsByShard.rows()[i]]];
            }
            List<PointColumn> columns = new ArrayList<>();
            for (int column : measure.pointColumns()) {
                Vec values = new Vec(points.column(column).type(), account);
                values.gather(points.column(column), pointsByShard.rows(), from, to);
                columns.add(values.type().isBytes() ? dictionaryCoded(values, account) : new PointColumn(values, null));
            }
            shares.put(shard, new WriteBatch(measure.id(), ownSeries, ownSeriesOfPoint, columns));
        }
        return shares;
    }

    private static PointColumn dictionaryCoded(Vec values, Account account) {
        KeyTable dictionary = new KeyTable(List.of(values.type()), account);
        Vec[] tuple = {values};
        Vec codes = new Vec(DataType.INT, account);
        long[] words = codes.reset(values.size());
        for (int row = 0; row < values.size(); row++) {
            if (values.isNull(row)) {
                codes.setNull(row);
            } else {
                words[row] = dictionary.intern(tuple, row);
            }
        }
        return new PointColumn(codes, dictionary.keys()[0]);
    }
}
