package dev.runfold.server.flight;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.runfold.engine.Restore;
import dev.runfold.engine.access.Right;
import dev.runfold.engine.generated.BackupChunk;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.auth.Grant;
import dev.runfold.server.generated.RestoreResult;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;

/** Takes the chunks of a backup, and shows it only when the client ends the upload. Any other end restores nothing. */
final class RestoreSink implements Sink {
    private final Backend backend;
    private final Restore restore;

    RestoreSink(Backend backend) {
        this.backend = backend;
        restore = backend.engine().restore(Backend.session());
    }

    @Override
    public ByteString accept(VectorSchemaRoot batch, DictionaryProvider dictionaries) {
        Backend.session().require(Right.ADMIN, Grant.ALL_GROUPS);
        if (batch.getFieldVectors().size() != 1
                || !(batch.getVector(0) instanceof VarBinaryVector chunks)
                || chunks.getNullCount() > 0) {
            throw new RunfoldException(ErrorCode.INVALID_DATA, "a restore's batches have one binary column of chunks");
        }
        for (int row = 0; row < batch.getRowCount(); row++) {
            restore.add(
                    Command.parse(BackupChunk.parser(), UnsafeByteOperations.unsafeWrap(chunks.get(row)), "backup"));
        }
        return ByteString.copyFromUtf8("taken");
    }

    @Override
    public ByteString finish() {
        Backend.session().require(Right.ADMIN, Grant.ALL_GROUPS);
        Restore.Outcome outcome = restore.commit();
        backend.log().rowsWritten(outcome.rows());
        return RestoreResult.newBuilder()
                .setMeasures(outcome.measures())
                .setRows(outcome.rows())
                .addAllNotes(outcome.notes())
                .build()
                .toByteString();
    }

    @Override
    public void close() {
        restore.close();
    }
}
