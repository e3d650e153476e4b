package dev.runfold.it.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Verify;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.runfold.cluster.frame.FrameReader;
import dev.runfold.cluster.frame.FrameWriter;
import dev.runfold.cluster.generated.StreamNote;
import dev.runfold.engine.arrow.ArrowInput;
import dev.runfold.engine.arrow.ArrowTypes;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.exchange.Fragment;
import dev.runfold.engine.exec.exchange.FragmentCodec;
import dev.runfold.engine.exec.fold.BucketOrder;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.exec.scan.ScanFilter;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.function.aggregate.AggregateFunctions;
import dev.runfold.engine.function.aggregate.StateSpec;
import dev.runfold.engine.function.scalar.ScalarFunctions;
import dev.runfold.error.RunfoldException;
import dev.runfold.frame.InvalidFrameException;
import dev.runfold.frame.generated.FragmentMessage;
import dev.runfold.frame.generated.PartialIdentity;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.flight.impl.Flight.FlightData;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.OutOfMemoryException;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.types.pojo.Schema;

/** What Jazzer calls. The first byte says whether the rest is a partial's schema, one of its frames, or a fragment. */
public final class FrameFuzzTarget {
    private static final long MINUTE = 60_000_000_000L;
    private static final int SCHEMA = 0;
    private static final int FRAME = 1;
    private static final int FRAGMENT = 2;
    private static final int KINDS = 3;
    private static final Measure MEASURE = measure();
    private static final List<Fragment> FRAGMENTS = List.of(rows(), fold());
    private static final List<List<FlightData>> STREAMS =
            FRAGMENTS.stream().map(FrameFuzzTarget::stream).toList();

    private FrameFuzzTarget() {}

    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length < 3) {
            return;
        }
        int choice = (input[0] & 0xff) % (KINDS * FRAGMENTS.size());
        Fragment fragment = FRAGMENTS.get(choice / KINDS);
        List<FlightData> sound = STREAMS.get(choice / KINDS);
        ByteString rest = ByteString.copyFrom(input, 1, input.length - 1);
        switch (choice % KINDS) {
            case SCHEMA ->
                read(fragment, FlightData.newBuilder().setDataHeader(rest).build(), sound.get(1));
            case FRAME -> {
                // Arrow's headers are a multiple of 8 bytes long.
                int body = Math.min(rest.size(), 1 + (input[1] & 0xff) * 8);
                read(
                        fragment,
                        sound.get(0),
                        FlightData.newBuilder()
                                .setDataHeader(rest.substring(1, body))
                                .setDataBody(rest.substring(body))
                                .build());
            }
            default -> decode(rest);
        }
    }

    /** A sound input of each kind. */
    static List<byte[]> seeds() {
        List<byte[]> seeds = new ArrayList<>();
        for (int nth = 0; nth < FRAGMENTS.size(); nth++) {
            FlightData schema = STREAMS.get(nth).get(0);
            FlightData frame = STREAMS.get(nth).get(1);
            Verify.verify(read(FRAGMENTS.get(nth), schema, frame));
            seeds.add(after(nth * KINDS + SCHEMA, schema.getDataHeader()).toByteArray());
            ByteString message = after(
                    frame.getDataHeader().size() / 8, frame.getDataHeader().concat(frame.getDataBody()));
            seeds.add(after(nth * KINDS + FRAME, message).toByteArray());
            seeds.add(after(FRAGMENT, FragmentCodec.encode(FRAGMENTS.get(nth)).toByteString())
                    .toByteArray());
        }
        return seeds;
    }

    /** A stream is refused, or gives whole rows of sound values. Either way it stays in its budget and frees it. */
    private static boolean read(Fragment fragment, FlightData schema, FlightData message) {
        try (BufferAllocator allocator = new RootAllocator(1 << 20);
                Account account = Account.unlimited();
                FrameReader reader = new FrameReader(fragment, allocator, account)) {
            reader.begin(schema);
            Batch frame = reader.read(message);
            for (ColumnVector column : frame.columns()) {
                Verify.verify(column.size() == frame.rows());
                for (int row = 0; row < frame.rows(); row++) {
                    if (Values.get(column, row) instanceof String text) {
                        Verify.verify(Arrays.equals(text.getBytes(UTF_8), column.bytes(row)));
                    }
                }
            }
            return true;
        } catch (InvalidFrameException | OutOfMemoryException refused) {
            return false;
        }
    }

    /** A fragment is refused, or is one that travels unchanged. */
    private static void decode(ByteString bytes) {
        Fragment fragment;
        try {
            fragment = FragmentCodec.decode(FragmentMessage.parseFrom(bytes), MEASURE);
        } catch (InvalidProtocolBufferException | RunfoldException refused) {
            return;
        }
        Verify.verify(
                FragmentCodec.decode(FragmentCodec.encode(fragment), MEASURE).equals(fragment));
    }

    private static ByteString after(int first, ByteString rest) {
        return ByteString.copyFrom(new byte[] {(byte) first}).concat(rest);
    }

    private static Measure measure() {
        Schema columns = ArrowTypes.schema(
                List.of("time", "k", "v"), List.of(DataType.TIMESTAMP, DataType.STRING, DataType.FLOAT));
        return ArrowInput.design(new MeasureName("public", "m"), columns, null);
    }

    private static Fragment rows() {
        List<Expr> columns = IntStream.range(0, MEASURE.types().size())
                .mapToObj(FrameFuzzTarget::column)
                .toList();
        List<Expr> literals = Arrays.stream(DataType.values())
                .<Expr>map(type -> new Expr.Literal(type, sample(type)))
                .toList();
        return fragment(new Fragment.RowsWork(
                Stream.concat(columns.stream(), literals.stream()).toList(),
                List.of(new SortKey(column(0), true, false)),
                10));
    }

    private static Fragment fold() {
        Expr.Call bucket = new Expr.Call(
                Op.TIME_BUCKET,
                List.of(column(0), new Expr.Literal(DataType.INT, MINUTE), new Expr.Literal(DataType.TIMESTAMP, 0L)),
                DataType.TIMESTAMP);
        return fragment(new Fragment.FoldWork(new Fold(
                bucket,
                List.of(column(2)),
                List.of(
                        state(column(3), List.of(), "sum", "min", "max"),
                        state(column(2), List.of(), "count distinct"),
                        state(column(3), List.of(new SortKey(column(0), true, false)), "first")),
                BucketOrder.ALL_ASCENDING,
                false)));
    }

    private static StateSpec state(Expr input, List<SortKey> order, String... functions) {
        return new StateSpec(Stream.of(functions).map(AggregateFunctions::byId).toList(), List.of(input), order);
    }

    private static Fragment fragment(Fragment.Work work) {
        PartialIdentity identity =
                PartialIdentity.newBuilder().setGroup("public").setStage("hot").build();
        Expr lower = ScalarFunctions.kernel("lower").call(List.of(column(2)));
        Expr filter = new Expr.Call(Op.EQ, List.of(lower, new Expr.Literal(DataType.STRING, "a")), DataType.BOOL);
        return new Fragment(
                identity, 1, MEASURE, new TimeRange(0, 10 * MINUTE), new ScanFilter(MEASURE, filter), work, 1);
    }

    private static Expr column(int index) {
        return new Expr.ColumnRef(index, MEASURE.types().get(index));
    }

    private static List<FlightData> stream(Fragment fragment) {
        Batch frame = Batch.empty(fragment.types(), Account.unlimited());
        for (ColumnVector column : frame.columns()) {
            Values.append(column, sample(column.type()));
            Values.append(column, fragment.work() instanceof Fragment.RowsWork ? null : sample(column.type()));
        }
        frame.setRows(2);
        List<FlightData> messages = new ArrayList<>();
        try (BufferAllocator allocator = new RootAllocator()) {
            FrameWriter writer = new FrameWriter(
                    allocator,
                    Account.unlimited(),
                    message -> messages.add(message.toBuilder()
                            .setDataBody(
                                    ByteString.copyFrom(message.getDataBody().toByteArray()))
                            .build()));
            writer.begin(fragment.header(), fragment.types(), StreamNote.getDefaultInstance());
            writer.write(frame);
        }
        return messages;
    }

    private static Object sample(DataType type) {
        return switch (type.kind()) {
            case INT, TIMESTAMP, INTERVAL -> MINUTE;
            case FLOAT -> 0.5;
            case BOOL -> true;
            case STRING -> "wörd";
            case BINARY -> ByteString.copyFromUtf8("bytes");
            case STRING_ARRAY -> List.of("a", "bc");
            case INT_ARRAY, TIMESTAMP_ARRAY -> List.of(1L, 2L);
            case FLOAT_ARRAY -> List.of(0.5);
            case ARRAY, STRUCT, MAP -> throw new IllegalArgumentException("no sample of " + type);
        };
    }
}
