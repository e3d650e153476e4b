package dev.runfold.cli.output;

import dev.runfold.server.output.Printer;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.types.pojo.Schema;

/** An Arrow IPC file. Unlike a stream, one that was cut short between two batches cannot be taken for whole. */
final class ArrowPrinter implements Printer {
    private final OutputStream out;
    private final BatchWriter writer;

    ArrowPrinter(OutputStream out, Schema schema) throws IOException {
        this.out = out;
        try (BufferAllocator allocator = new RootAllocator();
                VectorSchemaRoot empty = VectorSchemaRoot.create(schema, allocator)) {
            writer = new BatchWriter(empty, out);
            writer.start();
        }
    }

    @Override
    public void print(VectorSchemaRoot batch) throws IOException {
        writer.write(batch);
    }

    @Override
    public void end() throws IOException {
        writer.end();
        out.flush();
    }

    /** Writes the caller's batches, where Arrow's writer would want them moved into vectors of its own. */
    private static final class BatchWriter extends ArrowFileWriter {
        /** Takes only the schema from {@code empty}. */
        BatchWriter(VectorSchemaRoot empty, OutputStream out) {
            super(empty, null, Channels.newChannel(out));
        }

        void write(VectorSchemaRoot batch) throws IOException {
            try (ArrowRecordBatch rows = new VectorUnloader(batch).getRecordBatch()) {
                writeRecordBatch(rows);
            }
        }
    }
}
