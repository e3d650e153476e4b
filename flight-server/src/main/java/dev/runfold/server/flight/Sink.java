package dev.runfold.server.flight;

import com.google.protobuf.ByteString;
import org.apache.arrow.flight.sql.impl.FlightSql.DoPutUpdateResult;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.jspecify.annotations.Nullable;

/** Where an upload's batches go. Each method returns the metadata of a reply to the client, or null for none. */
interface Sink {
    /** Called for each batch, or once with no rows if there was a schema alone. The batch is borrowed. */
    @Nullable
    ByteString accept(VectorSchemaRoot batch, DictionaryProvider dictionaries);

    @Nullable
    ByteString finish();

    /** Called once, however the upload ends. */
    default void close() {}

    static ByteString updateResult(long rows) {
        return DoPutUpdateResult.newBuilder().setRecordCount(rows).build().toByteString();
    }
}
