package dev.runfold.cluster.frame;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.runfold.cluster.generated.StreamNote;
import dev.runfold.engine.arrow.ArrowInput;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.exchange.Fragment;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.error.RunfoldException;
import dev.runfold.frame.Frames;
import dev.runfold.frame.InvalidFrameException;
import dev.runfold.frame.generated.PartialHeader;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.LongArray;
import dev.runfold.server.wire.InboundBatches;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Set;
import org.apache.arrow.flight.impl.Flight.FlightData;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Decodes a partial's Flight messages, and refuses whatever is not exactly what the fragment asked for. */
public final class FrameReader implements AutoCloseable {

    private static final Set<Role> COUNTS = Set.of(Role.ROWS, Role.COUNT);
    private static final Set<Role> NULLABLE = Set.of(Role.ROW_VALUE, Role.KEY, Role.NULLABLE_STATE);

    private final Fragment fragment;
    private final PartialHeader header;
    private final InboundBatches batches;
    private final Batch frame;
    private final @Nullable Buckets buckets;

    public FrameReader(Fragment fragment, BufferAllocator allocator, Account account) {
        this.fragment = fragment;
        header = fragment.header();
        batches = new InboundBatches(allocator);
        frame = Batch.empty(fragment.types(), account);
        buckets = fragment.work() instanceof Fragment.FoldWork folding
                ? folding.fold().buckets()
                : null;
    }

    public StreamNote note(FlightData message) {
        try {
            return StreamNote.parseFrom(message.getAppMetadata());
        } catch (InvalidProtocolBufferException e) {
            throw invalid("has a note that does not parse");
        }
    }

    /** Checks the stream's first message, which has the schema. */
    public void begin(FlightData message) {
        if (accept(message) || !batches.hasSchema()) {
            throw invalid("does not start with a schema");
        }
        Schema schema = batches.root().getSchema();
        Frames.check(Frames.header(schema), header);
        if (!schema.getFields().equals(FrameWriter.fields(fragment.types()))) {
            throw invalid("has other column types than the query needs");
        }
    }

    /** The message's rows, valid until the next call. */
    public Batch read(FlightData message) {
        if (!accept(message)) {
            throw invalid("has a message that is no frame");
        }
        VectorSchemaRoot root = batches.root();
        frame.clear();
        for (int column = 0; column < frame.columns().length; column++) {
            try {
                ArrowInput.take(root.getVector(column), frame.column(column));
            } catch (RunfoldException e) {
                throw invalid("has a bad value: " + e.getMessage());
            }
            check(column, root.getRowCount());
        }
        frame.setRows(root.getRowCount());
        root.clear();
        return frame;
    }

    public InvalidFrameException invalid(String fault) {
        return Frames.invalid(header, fault);
    }

    @Override
    public void close() {
        try {
            batches.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean accept(FlightData message) {
        try {
            return batches.accept(message);
        } catch (RunfoldException e) {
            throw invalid("is not a valid Arrow stream");
        }
    }

    private void check(int column, int rows) {
        Role role = header.getColumns(column).getRole();
        ColumnVector values = frame.column(column);
        if (values.size() != rows) {
            throw invalid("has columns of different lengths");
        }
        if (values.hasNulls() && !NULLABLE.contains(role)) {
            ColumnVector counts = role == Role.EXTREME ? countsBefore(column) : null;
            for (int row = 0; row < rows; row++) {
                if (values.isNull(row) && (counts == null || counts.word(row) != 0)) {
                    throw invalid("has a null " + role);
                }
            }
        }
        LongArray words = values.words();
        if (COUNTS.contains(role)) {
            long signs = 0;
            for (int row = 0; row < rows; row++) {
                signs |= words.get(row);
            }
            if (signs < 0) {
                throw invalid("has a negative " + role);
            }
        } else if (role == Role.BUCKET && buckets != null) {
            for (int row = 0; row < rows; row++) {
                if ((row == 0 || words.get(row) != words.get(row - 1)) && !isAskedFor(buckets, words.get(row))) {
                    throw invalid("has a bucket that the query does not");
                }
            }
        }
    }

    private ColumnVector countsBefore(int column) {
        return header.getColumns(column).getRole() == Role.COUNT ? frame.column(column) : countsBefore(column - 1);
    }

    private boolean isAskedFor(Buckets widths, long start) {
        long ordinal = widths.ordinal(start);
        return widths.start(ordinal) == start && fragment.range().overlaps(new TimeRange(start, widths.last(ordinal)));
    }
}
