package dev.runfold.ingest.collector;

import com.google.common.base.Verify;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.report.Printable;
import java.util.Arrays;
import java.util.List;

/** What Jazzer calls. The first byte says which decoder gets the rest, or that it is snappy. */
public final class DecoderFuzzTarget {
    static final List<Decoder> DECODERS =
            List.of(new LineProtocol(Precision.AUTO, 0), RemoteWrite.V1, RemoteWrite.V2, Otlp.PROTOBUF, Otlp.JSON);

    private DecoderFuzzTarget() {}

    /** A body is refused for a stated reason, or gives sound batches and counts that add up. No memory stays taken. */
    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length == 0) {
            return;
        }
        int choice = (input[0] & 0xff) % (DECODERS.size() + 1);
        byte[] body = Arrays.copyOfRange(input, 1, input.length);
        try {
            if (choice == DECODERS.size()) {
                Verify.verify(RemoteWrite.uncompress(body, body.length, 1 << 20, byte[]::new).length <= 1 << 20);
                return;
            }
            Decoded decoded = Decoded.of(DECODERS.get(choice), body);
            Outcome outcome = decoded.outcome;
            Verify.verify(choice != 0 || outcome.stored() == decoded.points.size());
            Verify.verify(outcome.refusals().size() == Math.min(outcome.refused(), Outcome.MAX_REFUSALS));
            Verify.verify(outcome.stored() >= outcome.histograms());
            Verify.verify(Printable.UNSAFE.matchesNoneOf(outcome.message()));
        } catch (RunfoldException e) {
            if (choice == 0 || (e.code() != ErrorCode.INVALID_DATA && e.code() != ErrorCode.LIMIT_EXCEEDED)) {
                throw e;
            }
        }
    }
}
