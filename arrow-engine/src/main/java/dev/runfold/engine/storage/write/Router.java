package dev.runfold.engine.storage.write;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.OnDuplicate;
import dev.runfold.engine.storage.codec.CountingSort;
import dev.runfold.engine.storage.codec.StableHash;
import dev.runfold.engine.storage.codec.VectorCodec;
import dev.runfold.engine.storage.part.RowResolver;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Splits points by shard. Each series' points keep their order and come together, so that a flush finds them in runs
 * rather than strewn over the memtable. Shares may be made on different threads, and outlive the router.
 */
public final class Router implements AutoCloseable {
    private final WriteRequest request;
    private final Measure measure;
    private final Batch points;
    private final Batch series;
    /** The point columns of a byte type, in order. */
    private final List<TupleDictionary> coded;
    /** A series' place in this is its rank. */
    private final CountingSort seriesByShard;

    private final CountingSort pointsByRank;

    /** By place among the point columns: whether all points have one word, as their versions mostly do. */
    private final boolean[] constant;

    private final Set<Integer> shards = new TreeSet<>();

    /** The router's own, and then one for each of the columns that are coded side by side. */
    private final List<Account> accounts;

    private Router(WriteRequest request, int shardCount, List<Account> accounts) {
        this.accounts = accounts;
        Account account = accounts.get(0);
        this.request = request;
        measure = request.measure();
        points = request.points();
        List<Integer> seriesTags = measure.seriesTags();
        List<ColumnVector> keyColumns =
                new ArrayList<>(seriesTags.stream().map(points::column).toList());
        // In append mode one series may span shards. The shard is then a further key column, which splits the series.
        boolean routesRows = !seriesTags.containsAll(measure.routingTags());
        if (routesRows) {
            keyColumns.add(shardsOf(points, measure.routingTags().stream(), shardCount, account));
        }
        TupleDictionary keys = TupleDictionary.series(keyColumns.toArray(ColumnVector[]::new), points.rows(), account);
        series = new Batch(
                Arrays.copyOf(keys.distinct().columns(), seriesTags.size()),
                keys.distinct().rows());
        int[] stored = measure.pointColumns();
        List<ColumnVector> texts = new ArrayList<>();
        constant = new boolean[stored.length];
        for (int place = 0; place < stored.length; place++) {
            ColumnVector values = points.column(stored[place]);
            constant[place] = hasOneWord(values, points.rows());
            if (values.type().isBytes()) {
                texts.add(values);
            }
        }
        IntStream places = IntStream.range(0, texts.size());
        texts.forEach(values -> accounts.add(Account.unlimited()));
        coded = (points.rows() > Batch.MAX_ROWS ? places.parallel() : places)
                .mapToObj(place -> TupleDictionary.values(texts.get(place), keys, accounts.get(place + 1)))
                .toList();

        ColumnVector shardOfKey = routesRows
                ? keys.distinct().column(seriesTags.size())
                : shardsOf(series, measure.routingTags().stream().map(seriesTags::indexOf), shardCount, account);
        int[] shardOfSeries = new int[series.rows()];
        Arrays.setAll(shardOfSeries, id -> (int) shardOfKey.word(id));
        seriesByShard = CountingSort.of(shardOfSeries, shardCount);
        for (int shard = 0; shard < shardCount; shard++) {
            if (seriesByShard.start(shard) < seriesByShard.end(shard)) {
                shards.add(shard);
            }
        }
        pointsByRank = CountingSort.of(keys.codes(), seriesByShard.rows());
        if (request.onDuplicate() == OnDuplicate.ERROR) {
            refuseRivals(keys.codes(), account);
        }
    }

    /** Raises a {@link RivalRowsException} if the write has rivals that it may not have. */
    public static Router of(WriteRequest request, int shardCount) {
        List<Account> accounts = new ArrayList<>(List.of(Account.unlimited()));
        try {
            return new Router(request, shardCount, accounts);
        } catch (RuntimeException | Error e) {
            accounts.forEach(Account::close);
            throw e;
        }
    }

    /** The share of each shard that gets any of the points. */
    public static Map<Integer, WriteBatch> split(WriteRequest request, int shards) {
        try (Router router = of(request, shards)) {
            Map<Integer, WriteBatch> shares = new TreeMap<>();
            router.shards().forEach(shard -> shares.put(shard, router.share(shard)));
            return shares;
        }
    }

    /** The shards that get any of the points. */
    public Set<Integer> shards() {
        return shards;
    }

    /** The share of one of those shards. */
    public WriteBatch share(int shard) {
        try (Account account = Account.unlimited()) {
            return share(shard, account);
        }
    }

    @Override
    public void close() {
        accounts.forEach(Account::close);
    }

    private WriteBatch share(int shard, Account account) {
        int firstRank = seriesByShard.start(shard);
        int endRank = seriesByShard.end(shard);
        int from = pointsByRank.start(firstRank);
        int to = pointsByRank.end(endRank - 1);
        int[] ends = new int[endRank - firstRank];
        Arrays.setAll(ends, nth -> pointsByRank.end(firstRank + nth) - from);
        int[] stored = measure.pointColumns();
        PointColumn[] columns = new PointColumn[stored.length];
        List<byte[]> dictionaries = new ArrayList<>();
        long[] words = new long[to - from];
        for (int place = 0; place < stored.length; place++) {
            ColumnVector values = points.column(stored[place]);
            if (values.type().isBytes()) {
                ColumnVector dictionary =
                        coded.get(dictionaries.size()).gather(pointsByRank.rows(), from, to, words, account);
                dictionaries.add(VectorCodec.encode(dictionary));
                columns[place] = PointColumn.ofCodes(words, dictionary.size());
            } else if (constant[place]) {
                columns[place] = PointColumn.repeating(values.word(0), to - from);
            } else {
                columns[place] = PointColumn.gathered(values, pointsByRank.rows(), from, words);
            }
        }
        Batch ownSeries = Batch.empty(
                Arrays.stream(series.columns()).map(ColumnVector::type).toList(), account);
        ownSeries.gather(series, seriesByShard.rows(), firstRank, endRank);
        return new WriteBatch(
                measure.id(),
                new BatchSeries.Columns(VectorCodec.encode(ownSeries.columns())),
                ends,
                columns,
                dictionaries.toArray(byte[][]::new),
                request.named(),
                request.load());
    }

    private ColumnVector shardsOf(Batch rows, Stream<Integer> routingColumns, int shardCount, Account account) {
        ColumnVector[] routing = routingColumns.map(rows::column).toArray(ColumnVector[]::new);
        ColumnVector shards = new ColumnVector(DataType.INT, account);
        LongArray words = shards.reset(rows.rows());
        for (int row = 0; row < rows.rows(); row++) {
            words.set(row, StableHash.shard(routing, measure.firstRoutingTags(), row, shardCount));
        }
        return shards;
    }

    /** Only a series whose times do not ascend can have rivals, so only such a one is sorted. */
    private void refuseRivals(int[] seriesOfRow, Account account) {
        LongArray times = points.column(Measure.TIME).words();
        long[] lastTimes = new long[series.rows()];
        boolean[] unordered = new boolean[series.rows()];
        Arrays.fill(lastTimes, Long.MIN_VALUE);
        for (int row = 0; row < seriesOfRow.length; row++) {
            int id = seriesOfRow[row];
            if (times.get(row) <= lastTimes[id]) {
                unordered[id] = true;
            }
            lastTimes[id] = times.get(row);
        }
        ColumnVector[] columns = points.columns();
        int[] stored = measure.pointColumns();
        RowResolver resolver = new RowResolver(
                columns,
                measure.kind(),
                (loser, winner) -> {
                    if (columns[Measure.VERSION].same(loser, columns[Measure.VERSION], winner)
                            && !RowResolver.agree(stored, columns, loser, columns, winner)) {
                        Batch rivals = Batch.empty(measure.types(), account);
                        rivals.append(points, new int[] {loser, winner}, 0, 2);
                        throw new RivalRowsException(measure, rivals, false);
                    }
                },
                account);
        for (int rank = 0; rank < unordered.length; rank++) {
            if (unordered[seriesByShard.rows()[rank]]) {
                resolver.resolve(pointsByRank.rows(), pointsByRank.start(rank), pointsByRank.end(rank));
            }
        }
    }

    private static boolean hasOneWord(ColumnVector values, int rows) {
        return rows > 0 && !values.hasNulls() && values.words().isUniform(rows);
    }
}
