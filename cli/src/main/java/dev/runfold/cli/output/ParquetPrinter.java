package dev.runfold.cli.output;

import dev.runfold.ingest.format.parquet.Codecs;
import dev.runfold.server.output.RowPrinter;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.conf.ParquetConfiguration;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;

/** A Parquet file. It holds one row group in memory at a time, compressed. */
final class ParquetPrinter implements RowPrinter {
    private static final long ROW_GROUP_BYTES =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 8);

    private final ParquetRows.Cursor cursor = new ParquetRows.Cursor();
    private final ParquetWriter<ParquetRows.Cursor> writer;

    ParquetPrinter(OutputStream out, Schema schema) throws IOException {
        writer = new Builder(new StreamFile(out), new ParquetRows(schema))
                .withConf(new PlainParquetConfiguration())
                .withCodecFactory(new Codecs())
                .withCompressionCodec(CompressionCodecName.SNAPPY)
                .withRowGroupSize(ROW_GROUP_BYTES)
                .build();
    }

    @Override
    public void row(List<FieldVector> columns, int row) throws IOException {
        cursor.columns = columns;
        cursor.row = row;
        writer.write(cursor);
    }

    @Override
    public void end() throws IOException {
        writer.close();
    }

    private static final class Builder extends ParquetWriter.Builder<ParquetRows.Cursor, Builder> {
        private final ParquetRows rows;

        Builder(OutputFile file, ParquetRows rows) {
            super(file);
            this.rows = rows;
        }

        @Override
        protected Builder self() {
            return this;
        }

        @Override
        @SuppressWarnings("deprecation") // Deprecated, but abstract.
        protected WriteSupport<ParquetRows.Cursor> getWriteSupport(Configuration unused) {
            return rows;
        }

        @Override
        protected WriteSupport<ParquetRows.Cursor> getWriteSupport(ParquetConfiguration unused) {
            return rows;
        }
    }

    /** Parquet is written from front to back, so a pipe will do. Closing leaves the stream open. */
    private static final class StreamFile extends PositionOutputStream implements OutputFile {
        private final OutputStream out;
        private long position;

        StreamFile(OutputStream out) {
            this.out = out;
        }

        @Override
        public PositionOutputStream create(long blockSize) {
            return this;
        }

        @Override
        public PositionOutputStream createOrOverwrite(long blockSize) {
            return this;
        }

        @Override
        public boolean supportsBlockSize() {
            return false;
        }

        @Override
        public long defaultBlockSize() {
            return 0;
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public void write(int value) throws IOException {
            out.write(value);
            position++;
        }

        @Override
        public void write(byte[] bytes, int from, int length) throws IOException {
            out.write(bytes, from, length);
            position += length;
        }

        @Override
        public void close() throws IOException {
            out.flush();
        }
    }
}
