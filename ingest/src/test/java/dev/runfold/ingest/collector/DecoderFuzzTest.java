package dev.runfold.ingest.collector;

import static dev.runfold.ingest.collector.RemoteWriteTest.histogram;
import static dev.runfold.ingest.collector.RemoteWriteTest.sample;
import static dev.runfold.ingest.collector.RemoteWriteTest.series;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import com.google.protobuf.util.JsonFormat;
import dev.runfold.engine.durability.Fuzzer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.xerial.snappy.Snappy;

class DecoderFuzzTest {
    private static final String LINES =
            "m\\ 1,a=b\\,c f=-1.5e3,i=7i,u=1u,b=true,s=\"x\\\"\ny\" 1700000000\n# c\nm f=0.25\r\n";

    @Test
    void decodersHoldUp(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) throws Exception {
        Proto v2 = new Proto().text(4, "").text(4, "__name__").text(4, "m");
        v2.message(
                5,
                new Proto()
                        .packed(1, 1, 2)
                        .message(2, sample(1, 2))
                        .message(3, histogram(3).signed(4, -53).number(16, 1)));
        List<byte[]> seeds = new ArrayList<>(List.of(
                seed(0, LINES.getBytes(UTF_8)),
                seed(
                        1,
                        RemoteWriteTest.request(series("__name__", "m", "a", "b")
                                .message(2, sample(1, 2))
                                .message(4, histogram(3)))),
                seed(2, v2.toByteArray()),
                seed(5, Snappy.compress(LINES.repeat(3).getBytes(UTF_8)))));
        for (int seed = 0; seed < 6; seed++) {
            var request = OtlpTest.request(new Random(seed), new ArrayList<>());
            seeds.add(seed(3, request.toByteArray()));
            seeds.add(seed(
                    4,
                    JsonFormat.printer()
                            .omittingInsignificantWhitespace()
                            .print(request)
                            .getBytes(UTF_8)));
        }
        Fuzzer.run(DecoderFuzzTarget.class, List.of("dev.runfold.ingest.collector.**"), seeds, folder);
    }

    private static byte[] seed(int choice, byte[] body) {
        return Bytes.concat(new byte[] {(byte) choice}, body);
    }
}
