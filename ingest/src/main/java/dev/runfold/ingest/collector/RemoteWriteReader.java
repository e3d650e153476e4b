package dev.runfold.ingest.collector;

import com.google.protobuf.WireFormat;
import dev.runfold.memory.Account;
import dev.runfold.memory.IntArray;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Walks one remote write request. Metadata and exemplars are passed over. */
final class RemoteWriteReader {
    private static final int V1_SERIES = 1;
    private static final int V2_SYMBOLS = 4;
    private static final int V2_SERIES = 5;

    /** The fields of a TimeSeries. */
    private static final int LABELS = 1;

    private static final int SAMPLES = 2;
    private static final int V1_HISTOGRAMS = 4;
    private static final int V2_HISTOGRAMS = 3;

    /** The fields of a Sample. */
    private static final int VALUE = 1;

    private static final int TIMESTAMP = 2;

    /** The most that a label's fields take beside their text. */
    private static final int LABEL_BYTES = 14;

    private final boolean v2;
    private final byte[] body;
    private final SampleWriter out;
    private final ProtoReader request;
    private final ProtoReader labels;
    private final ProtoReader points;
    private final ProtoReader inner;
    private final NativeHistogramReader histogram;
    private final WordList references = new WordList();
    private final BitSet histograms = new BitSet();

    /** The start and the end of each symbol in the body. */
    private final IntArray symbols;

    private int symbolCount;

    /** Where the present series' first field other than a label starts. */
    private int pointsStart;

    RemoteWriteReader(boolean v2, byte[] body, SampleWriter out, Account account) {
        this.v2 = v2;
        this.body = body;
        this.out = out;
        request = new ProtoReader(body);
        labels = new ProtoReader(body);
        points = new ProtoReader(body);
        inner = new ProtoReader(body);
        histogram = new NativeHistogramReader(body, out);
        symbols = new IntArray(account);
    }

    /** Fails, before anything is stored, if the outermost message is not sound. */
    Outcome read(int length) throws BadPoint {
        survey(length);
        for (request.open(0, length); request.next(); ) {
            if (request.field() == (v2 ? V2_SERIES : V1_SERIES)) {
                readSeries();
            }
        }
        return out.finish(histograms);
    }

    private void survey(int length) throws BadPoint {
        for (request.open(0, length); request.next(); ) {
            int field = request.field();
            // The two versions share no field, so each would read the other as an empty request.
            if (v2 ? field == V1_SERIES : (field == V2_SYMBOLS || field == V2_SERIES)) {
                throw new BadPoint("it has the fields of " + (v2 ? "1.0" : "2.0") + "; check its Content-Type");
            }
            if (field == V2_SYMBOLS) {
                symbols.reserve(2L * symbolCount + 2);
                symbols.set(2 * symbolCount, request.start());
                symbols.set(2 * symbolCount++ + 1, request.end());
            }
        }
    }

    private void readSeries() {
        try {
            readLabels();
            String badLabels = v2 ? spellOutLabels() : null;
            for (points.open(pointsStart, request.end()); points.next(); ) {
                if (points.field() == SAMPLES || points.field() == (v2 ? V2_HISTOGRAMS : V1_HISTOGRAMS)) {
                    readPoint(badLabels);
                }
            }
        } catch (BadPoint e) {
            // How many samples the series has cannot be told.
            out.nextPoint();
            out.refuse(e.reason());
        }
    }

    /** In 1.0 the labels are the key as they stand, and neighbours are copied as one. */
    private void readLabels() throws BadPoint {
        ProtoWriter key = out.key();
        key.truncate(0);
        references.clear();
        pointsStart = request.end();
        int runStart = request.start();
        labels.open(request);
        if (!v2) {
            labels.skipShort(LABELS);
        }
        while (labels.next()) {
            if (labels.field() != LABELS) {
                pointsStart = Math.min(pointsStart, labels.fieldStart());
                key.copy(body, runStart, v2 ? runStart : labels.fieldStart());
                runStart = labels.end();
            } else if (v2) {
                labels.addValues(WireFormat.WIRETYPE_VARINT, references, inner);
            }
        }
        key.copy(body, runStart, v2 ? runStart : request.end());
    }

    /** Makes the key of a 2.0 series what 1.0 would send, or says why it cannot. */
    private @Nullable String spellOutLabels() {
        if (references.size() % 2 != 0) {
            return "the series has a label with a name and no value";
        }
        long length = 0;
        for (int nth = 0; nth < references.size(); nth++) {
            long symbol = references.get(nth);
            if (symbol < 0 || symbol >= symbolCount) {
                return "a label refers to symbol " + symbol + ", and the request has " + symbolCount;
            }
            length += LABEL_BYTES / 2 + symbols.get(2 * (int) symbol + 1) - symbols.get(2 * (int) symbol);
        }
        try {
            out.admitKeys(1, length);
        } catch (BadPoint e) {
            return e.reason();
        }
        ProtoWriter key = out.key();
        for (int nth = 0; nth < references.size(); nth += 2) {
            int label = key.startMessage(LabelKeys.LABEL);
            copySymbol(LabelKeys.NAME, (int) references.get(nth), key);
            copySymbol(LabelKeys.VALUE, (int) references.get(nth + 1), key);
            key.endMessage(label);
        }
        return null;
    }

    private void copySymbol(int field, int symbol, ProtoWriter key) {
        key.delimited(field, body, symbols.get(2 * symbol), symbols.get(2 * symbol + 1));
    }

    private void readPoint(@Nullable String badLabels) {
        int number = out.nextPoint();
        try {
            if (badLabels != null) {
                out.refuse(badLabels);
            } else if (points.field() == SAMPLES) {
                readSample();
            } else {
                histograms.set(number);
                histogram.read(points);
            }
        } catch (BadPoint e) {
            out.refuse(e.reason());
        }
    }

    private void readSample() throws BadPoint {
        long bits = 0;
        long millis = 0;
        for (inner.open(points); inner.next(); ) {
            if (inner.field() == VALUE) {
                bits = inner.fixed64();
            } else if (inner.field() == TIMESTAMP) {
                millis = inner.varint();
            }
        }
        if (bits != NativeHistogramReader.STALE) {
            out.value(Precision.MILLISECONDS.toNanos(millis), Double.longBitsToDouble(bits));
        }
    }
}
