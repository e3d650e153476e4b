package dev.runfold.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.net.MediaType;
import dev.runfold.error.ErrorCode;
import dev.runfold.ingest.report.Printable;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.arrow.vector.ipc.message.MessageSerializer;

/** The forms of a result. The first is the default. */
enum ResultFormat {
    JSON(Response.JSON),
    CSV("text/csv"),
    ARROW("application/vnd.apache.arrow.stream");

    private final String mediaType;

    ResultFormat(String mediaType) {
        this.mediaType = mediaType;
    }

    /** The form that an {@code Accept} header rates highest. In a tie, one that it names wins, then the earliest. */
    static ResultFormat accepted(String header) {
        List<Range> ranges = Splitter.on(',')
                .trimResults()
                .omitEmptyStrings()
                .splitToStream(header.isEmpty() ? "*/*" : header)
                .flatMap(Range::parse)
                .toList();
        Comparator<Range> byPrecision = Comparator.comparing(
                        (Range range) -> !range.type().hasWildcard())
                .thenComparing(range -> !range.type().type().equals("*"));
        Comparator<Range> byPreference = Comparator.comparingDouble(Range::quality)
                .thenComparing(byPrecision)
                .thenComparing(range -> -ranges.indexOf(range));
        Map<ResultFormat, Range> rated = new EnumMap<>(ResultFormat.class);
        for (ResultFormat format : values()) {
            ranges.stream()
                    .filter(range -> MediaType.parse(format.mediaType).is(range.type()))
                    .max(byPrecision)
                    .filter(range -> range.quality() > 0)
                    .ifPresent(range -> rated.put(format, range));
        }
        return rated.entrySet().stream()
                .max(Map.Entry.comparingByValue(byPreference))
                .map(Map.Entry::getKey)
                .orElseThrow(() -> new Refusal(
                        HttpResponseStatus.NOT_ACCEPTABLE,
                        ErrorCode.UNSUPPORTED,
                        "Accept must allow " + JSON.mediaType + ", " + CSV.mediaType + " or " + ARROW.mediaType));
    }

    String contentType() {
        return this == CSV ? mediaType + "; charset=utf-8" : mediaType;
    }

    /**
     * What follows the last whole row or batch of a result that failed. No parser of the format accepts it, so the
     * result cannot pass for whole even after a proxy or a file has hidden that the transfer broke off.
     */
    byte[] errorSuffix(Refusal refusal) {
        // The quote is never closed.
        byte[] text = ("\n\"error: " + refusal.code() + ": "
                        + Printable.line(refusal.message()).replace('"', '\'') + "\n")
                .getBytes(UTF_8);
        if (this != ARROW) {
            return text;
        }
        // A message that is longer than what follows.
        return ByteBuffer.allocate(2 * Integer.BYTES + text.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(MessageSerializer.IPC_CONTINUATION_TOKEN)
                .putInt(text.length + Long.BYTES)
                .put(text)
                .array();
    }

    private record Range(MediaType type, double quality) {
        /** Nothing if it is malformed, as the lone star that the JDK sends is. */
        static Stream<Range> parse(String text) {
            try {
                MediaType type = MediaType.parse(text);
                return Stream.of(new Range(
                        type.withoutParameters(),
                        Double.parseDouble(Iterables.getLast(type.parameters().get("q"), "1"))));
            } catch (IllegalArgumentException e) {
                return Stream.empty();
            }
        }
    }
}
