package dev.runfold.cli.importer.parquet;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.ColumnReadStore;
import org.apache.parquet.column.impl.ColumnReadStoreImpl;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.DummyRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.schema.MessageType;

/** A Parquet file as Arrow batches. It holds one row group at a time, compressed. */
public final class ParquetReader extends ArrowReader {
    private static final int BATCH_ROWS = 16_384;
    private static final int BATCH_BYTES = 4 << 20;

    private final ParquetFileReader file;
    private List<ParquetColumn> columns = List.of();
    private int nextGroup;
    private long rowsLeftInGroup;
    private long bytesRead;

    private ParquetReader(ParquetFileReader file, BufferAllocator allocator) {
        super(allocator);
        this.file = file;
    }

    public static ArrowReader open(Path path, BufferAllocator allocator) throws IOException {
        ParquetReadOptions options = ParquetReadOptions.builder(new PlainParquetConfiguration())
                .withCodecFactory(new Codecs())
                .usePageChecksumVerification()
                .build();
        return new ParquetReader(ParquetFileReader.open(new LocalInputFile(path), options), allocator);
    }

    @Override
    public boolean loadNextBatch() throws IOException {
        prepareLoadNextBatch();
        while (rowsLeftInGroup == 0) {
            if (nextGroup == file.getRowGroups().size()) {
                return false;
            }
            startGroup();
        }
        VectorSchemaRoot batch = getVectorSchemaRoot();
        batch.allocateNew();
        List<FieldVector> vectors = batch.getFieldVectors();
        int rows = 0;
        for (long bytes = 0; rows < Math.min(BATCH_ROWS, rowsLeftInGroup) && bytes < BATCH_BYTES; rows++) {
            for (int column = 0; column < vectors.size(); column++) {
                bytes += columns.get(column).read(vectors.get(column), rows);
            }
        }
        rowsLeftInGroup -= rows;
        batch.setRowCount(rows);
        return true;
    }

    @Override
    public long bytesRead() {
        return bytesRead;
    }

    @Override
    protected Schema readSchema() {
        MessageType schema = file.getFileMetaData().getSchema();
        columns = schema.getFields().stream()
                .map(field -> new ParquetColumn(schema, field))
                .toList();
        return new Schema(columns.stream().map(ParquetColumn::field).toList());
    }

    @Override
    protected void closeReadSource() throws IOException {
        file.close();
    }

    private void startGroup() throws IOException {
        int group = nextGroup++;
        rowsLeftInGroup = file.getRowGroups().get(group).getRowCount();
        if (rowsLeftInGroup == 0) {
            return;
        }
        bytesRead += file.getRowGroups().get(group).getCompressedSize();
        columns.forEach(ParquetColumn::release);
        FileMetaData about = file.getFileMetaData();
        PageReadStore pages = file.readRowGroup(group);
        ColumnReadStore store = new ColumnReadStoreImpl(
                pages,
                new DummyRecordConverter(about.getSchema()).getRootConverter(),
                about.getSchema(),
                about.getCreatedBy());
        columns.forEach(column -> column.start(store, pages));
    }
}
