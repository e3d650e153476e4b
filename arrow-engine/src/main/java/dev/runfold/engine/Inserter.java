package dev.runfold.engine;

import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.exec.operator.Execution;
import dev.runfold.engine.storage.codec.VecCodec;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.store.ShardWrites;
import dev.runfold.engine.store.Store;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Vec;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Stores a query's rows. None is stored until all are known to be good, so what does not fit one write waits in a
 * temporary file.
 */
final class Inserter implements AutoCloseable {

    private static final long WRITE_BYTES = 32L << 20;

    private final Store store;
    private final Group group;
    private final Measure measure;
    private final Batch pending;
    private final List<Integer> spooledLengths = new ArrayList<>();
    private @Nullable FileChannel spool;

    private Inserter(Store store, Group group, Measure measure) {
        this.store = store;
        this.group = group;
        this.measure = measure;
        pending = Batch.empty(measure.types(), Account.unlimited());
    }

    /** Runs and closes {@code rows}, and returns how many it stored. */
    static long insert(Store store, Group group, Measure measure, Execution rows, long now) {
        try (Inserter inserter = new Inserter(store, group, measure)) {
            long count = 0;
            try (rows) {
                for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                    inserter.add(Points.validated(group, measure, batch, now, count + 1));
                    count += batch.rows();
                }
            }
            inserter.writeAll();
            return count;
        } catch (IOException e) {
            throw ShardWrites.nothingStored(DurableFiles.unwritable(Path.of(System.getProperty("java.io.tmpdir")), e));
        }
    }

    private void add(Batch batch) throws IOException {
        if (pending.heapBytes() + (long) pending.rows() * pending.columns().length * Long.BYTES >= WRITE_BYTES) {
            if (spool == null) {
                spool = FileChannel.open(
                        Files.createTempFile("runfold-insert", null),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
            }
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            for (Vec column : pending.columns()) {
                out.writeBytes(VecCodec.encode(column));
            }
            DurableFiles.writeFully(spool, ByteBuffer.wrap(out.toByteArray()));
            spooledLengths.add(out.size());
            pending.clear();
        }
        pending.append(batch, 0, batch.rows());
    }

    private void writeAll() throws IOException {
        boolean begun = false;
        try {
            if (spool != null) {
                InputStream in = Channels.newInputStream(spool.position(0));
                for (int length : spooledLengths) {
                    ByteBuffer bytes = ByteBuffer.wrap(in.readNBytes(length)).order(ByteOrder.LITTLE_ENDIAN);
                    Vec[] columns = new Vec[measure.columns().size()];
                    Arrays.setAll(columns, column -> VecCodec.read(bytes, Account.unlimited()));
                    store.write(group, measure, new Batch(columns, columns[0].size()));
                    begun = true;
                }
            }
            store.write(group, measure, pending);
        } catch (IOException | RunfoldException e) {
            if (begun) {
                throw ShardWrites.outcomeUnknown(e.getCause() instanceof RunfoldException why ? why : e);
            }
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        if (spool != null) {
            spool.close();
        }
    }
}
