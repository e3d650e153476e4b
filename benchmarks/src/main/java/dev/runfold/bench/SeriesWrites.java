package dev.runfold.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.sun.management.OperatingSystemMXBean;
import dev.runfold.QueryResult;
import dev.runfold.Runfold;
import dev.runfold.collect.PointBatch;
import dev.runfold.collect.Series;
import dev.runfold.collect.SeriesFormat;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Times {@code Runfold.write} until every point is durable and flushed, with requests that are shaped like collectors'.
 *
 * <p>Arguments, both optional: the numbers of the shapes to run, as in {@code 13}, and a factor for the number of scrapes.
 */
public final class SeriesWrites {
    private static final int SENDERS = 4;
    private static final long START_NANOS = 1_767_225_600_000_000_000L;
    private static final long INTERVAL_NANOS = 10_000_000_000L;
    private static final SeriesFormat FORMAT = SeriesWrites::parse;
    private static final List<Shape> SHAPES = List.of(
            new Shape(1_000, 100, 1, 2_000, 60),
            new Shape(10_000, 10, 1, 2_000, 60),
            new Shape(10, 4_000, 1, 10_000, 300),
            new Shape(1, 16_000, 10, 4_000, 500));

    /** Each of {@code hosts} has a series in each measure, and a request has the next {@code rows} of those, host by host. */
    private record Shape(int measures, int hosts, int fields, int rows, int scrapes) {}

    private SeriesWrites() {}

    public static void main(String[] arguments) throws Exception {
        System.out.println(
                "| Measures | Series | Fields | Rows in a request | First scrape, s | Rows a second | CPU for a row, ns |");
        System.out.println("|--:|--:|--:|--:|--:|--:|--:|");
        for (char number : (arguments.length > 0 ? arguments[0] : "1234").toCharArray()) {
            Shape shape = SHAPES.get(number - '1');
            Path directory = Files.createTempDirectory("runfold-collector");
            try (Runfold db = Runfold.open(directory);
                    BufferAllocator allocator = new RootAllocator()) {
                run(
                        db,
                        shape,
                        (int) (shape.scrapes() * (arguments.length > 1 ? Double.parseDouble(arguments[1]) : 1)),
                        allocator);
            } finally {
                MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
            }
        }
    }

    private static void run(Runfold db, Shape shape, int scrapes, BufferAllocator allocator) throws Exception {
        int series = shape.measures() * shape.hosts();
        List<VectorSchemaRoot> requests = IntStream.range(0, series / shape.rows())
                .mapToObj(nth -> request(shape, nth * shape.rows(), allocator))
                .toList();
        try {
            long start = System.nanoTime();
            send(db, requests, 0, 1);
            double first = (System.nanoTime() - start) / 1e9;
            int warm = scrapes / 4;
            send(db, requests, 1, warm);
            db.execute("FLUSH");

            OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
            long cpu = system.getProcessCpuTime();
            start = System.nanoTime();
            send(db, requests, warm, warm + scrapes);
            db.execute("FLUSH");
            double rows = (double) series * scrapes;
            System.out.printf(
                    Locale.ROOT,
                    "| %,d | %,d | %d | %,d | %.1f | %,.0f | %,.0f |%n",
                    shape.measures(),
                    series,
                    shape.fields(),
                    shape.rows(),
                    first,
                    rows * 1e9 / (System.nanoTime() - start),
                    (system.getProcessCpuTime() - cpu) / rows);
            check(db, shape, (long) shape.hosts() * (warm + scrapes));
        } finally {
            requests.forEach(VectorSchemaRoot::close);
        }
    }

    private static void check(Runfold db, Shape shape, long points) throws IOException {
        for (int measure = 0; measure < shape.measures(); measure += 1 + shape.measures() / 100) {
            try (QueryResult result = db.query("SELECT COUNT(f0) FROM metric_" + measure)) {
                result.loadNextBatch();
                Object stored = result.getVectorSchemaRoot().getVector(0).getObject(0);
                if (!stored.equals(points)) {
                    throw new IllegalStateException(
                            "metric_" + measure + " has " + stored + " of " + points + " points");
                }
            }
        }
    }

    /** Each sender has series of its own, as a shard of Prometheus's queue does. */
    private static void send(Runfold db, List<VectorSchemaRoot> requests, int from, int to) {
        ExecutorService senders = Executors.newFixedThreadPool(SENDERS);
        try {
            IntStream.range(0, SENDERS)
                    .mapToObj(sender -> CompletableFuture.runAsync(
                            () -> {
                                SplittableRandom random = new SplittableRandom(sender);
                                for (int scrape = from; scrape < to; scrape++) {
                                    for (int nth = sender; nth < requests.size(); nth += SENDERS) {
                                        fill(requests.get(nth), START_NANOS + scrape * INTERVAL_NANOS, random);
                                        db.write("public", List.of(PointBatch.ofSeries(requests.get(nth), FORMAT)));
                                    }
                                }
                            },
                            senders))
                    .toList()
                    .forEach(CompletableFuture::join);
        } finally {
            senders.shutdown();
        }
    }

    private static VectorSchemaRoot request(Shape shape, int first, BufferAllocator allocator) {
        VarBinaryVector keys = new VarBinaryVector("series", allocator);
        for (int row = 0; row < shape.rows(); row++) {
            int host = (first + row) / shape.measures();
            String key = "metric_" + (first + row) % shape.measures() + ",hostname=host_" + host + ",region=eu-central-"
                    + host % 9
                    + ",datacenter=eu-central-1" + host % 23 + ",rack=" + host % 100
                    + ",os=Ubuntu16.10,arch=x64,team=SF,service=" + host % 20
                    + ",service_version=1,service_environment=production";
            keys.setSafe(row, key.getBytes(UTF_8));
        }
        List<FieldVector> vectors = new ArrayList<>(List.of(keys, new BigIntVector("time", allocator)));
        for (int field = 0; field < shape.fields(); field++) {
            vectors.add(new Float8Vector("f" + field, allocator));
        }
        VectorSchemaRoot request = new VectorSchemaRoot(vectors);
        request.setRowCount(shape.rows());
        return request;
    }

    private static void fill(VectorSchemaRoot request, long time, SplittableRandom random) {
        for (FieldVector vector : request.getFieldVectors()) {
            for (int row = 0; row < request.getRowCount(); row++) {
                if (vector instanceof BigIntVector times) {
                    times.set(row, time);
                } else if (vector instanceof Float8Vector values) {
                    values.set(row, random.nextInt(100));
                }
            }
        }
    }

    private static Series parse(byte[] key) {
        String text = new String(key, UTF_8);
        int comma = text.indexOf(',');
        return new Series(
                text.substring(0, comma),
                Splitter.on(',').withKeyValueSeparator('=').split(text.substring(comma + 1)));
    }
}
