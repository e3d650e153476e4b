package dev.runfold.ingest.collector;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import org.apache.arrow.memory.BufferAllocator;

/** Decodes OpenTelemetry's {@code ExportMetricsServiceRequest}, and writes the reply to it. */
public enum Otlp implements Decoder {
    PROTOBUF,
    JSON;

    @Override
    public Outcome decode(byte[] body, int length, BufferAllocator allocator, PointSink sink) {
        try (SampleWriter samples = new SampleWriter(AttributeKeys.FORMAT, "data point", length, allocator, sink);
                ProtoWriter converted = new ProtoWriter(allocator)) {
            if (this == PROTOBUF) {
                return new OtlpReader(body, samples).read(length);
            }
            OtlpJson.toProtobuf(body, length, converted);
            return new OtlpReader(converted.bytes(), samples).read(converted.size());
        } catch (BadPoint e) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA, "the body is not a request with OTLP metrics: " + e.reason());
        }
    }

    /** The {@code ExportMetricsServiceResponse}, which has a partial success if any point was refused. */
    public byte[] response(Outcome outcome) {
        if (outcome.refused() == 0) {
            return (this == JSON ? "{}" : "").getBytes(UTF_8);
        }
        if (this == JSON) {
            return ("{\"partialSuccess\":{\"rejectedDataPoints\":\"" + outcome.refused() + "\",\"errorMessage\":\""
                            + String.valueOf(JsonStringEncoder.getInstance().quoteAsString(outcome.message())) + "\"}}")
                    .getBytes(UTF_8);
        }
        UnknownFieldSet partialSuccess = UnknownFieldSet.newBuilder()
                .addField(
                        1,
                        UnknownFieldSet.Field.newBuilder()
                                .addVarint(outcome.refused())
                                .build())
                .mergeLengthDelimitedField(2, ByteString.copyFromUtf8(outcome.message()))
                .build();
        return UnknownFieldSet.newBuilder()
                .mergeLengthDelimitedField(1, partialSuccess.toByteString())
                .build()
                .toByteArray();
    }
}
