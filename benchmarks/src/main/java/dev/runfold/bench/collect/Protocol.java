package dev.runfold.bench.collect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Joiner;
import com.google.common.primitives.Bytes;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import dev.runfold.bench.workload.CpuOnly;
import dev.runfold.bench.workload.RowSink;
import dev.runfold.memory.DataType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.xerial.snappy.Snappy;

/** A way that collectors write, and the bodies in which it sends a workload's rows. */
enum Protocol {
    LINES("Line protocol", "lines", "/write?precision=n", "Content-Type: text/plain"),
    REMOTE_WRITE(
            "Remote write",
            "samples",
            "/api/v1/write",
            "Content-Type: application/x-protobuf\r\nContent-Encoding: snappy\r\nX-Prometheus-Remote-Write-Version: 0.1.0");

    static final String MEASUREMENT = "cpu";

    final String title;
    final String unit;
    final String target;
    final String headers;

    Protocol(String title, String unit, String target, String headers) {
        this.title = title;
        this.unit = unit;
        this.target = target;
        this.headers = headers;
    }

    /** {@code units} are its lines or samples. */
    record Body(ByteBuffer bytes, int units) {}

    /** The bodies wait in direct memory, so that no server's time includes making them. */
    List<Body> bodies(CpuOnly workload, int unitsPerBody) {
        Encoder encoder = new Encoder(this, workload, unitsPerBody);
        workload.generate(true, encoder);
        encoder.cut();
        return encoder.bodies;
    }

    static List<String> fields(CpuOnly workload) {
        return names(workload, DataType.INT);
    }

    private static List<String> names(CpuOnly workload, DataType type) {
        return workload.columns().stream()
                .filter(column -> column.type() == type)
                .map(column -> column.name())
                .toList();
    }

    private static final class Encoder implements RowSink {
        private final Protocol protocol;
        private final List<String> tagNames;
        private final List<String> fields;
        private final int unitsPerBody;
        private final List<Body> bodies = new ArrayList<>();
        private final ByteArrayOutputStream body = new ByteArrayOutputStream();
        private final List<byte[]> tags = new ArrayList<>();
        /** By the first tag, which tells the series apart. */
        private final Map<ByteString, byte[]> encodedTags = new HashMap<>();

        private final List<byte[]> encodedNames;
        private byte[] series = new byte[0];
        private long millis;
        private int field;
        private int units;

        Encoder(Protocol protocol, CpuOnly workload, int unitsPerBody) {
            this.protocol = protocol;
            this.unitsPerBody = unitsPerBody;
            tagNames = names(workload, DataType.STRING);
            fields = fields(workload);
            encodedNames = fields.stream()
                    .map(name -> protocol == LINES
                            ? (name + "=").getBytes(UTF_8)
                            : label("__name__", MEASUREMENT + "_" + name))
                    .toList();
        }

        @Override
        public RowSink startRow(long epochMillis) {
            millis = epochMillis;
            tags.clear();
            field = 0;
            return this;
        }

        @Override
        public RowSink add(byte[] utf8) {
            tags.add(utf8);
            return this;
        }

        @Override
        public RowSink add(long value) {
            if (field == 0) {
                series = encodedTags.computeIfAbsent(ByteString.copyFrom(tags.get(0)), first -> encodeTags());
            }
            if (protocol == LINES) {
                addField(value);
            } else {
                addSample((double) value);
            }
            field++;
            return this;
        }

        @Override
        public RowSink add(double value) {
            throw new IllegalArgumentException("the workload's fields are integers");
        }

        private void addField(long value) {
            if (field == 0) {
                body.writeBytes(series);
            }
            boolean last = field == fields.size() - 1;
            body.writeBytes(encodedNames.get(field));
            body.writeBytes((value + (last ? "i " + millis + "000000\n" : "i,")).getBytes(UTF_8));
            if (last && ++units == unitsPerBody) {
                cut();
            }
        }

        /** One sample to a time series, as Prometheus sends them. */
        private void addSample(double value) {
            try {
                int sampleBytes =
                        CodedOutputStream.computeDoubleSize(1, value) + CodedOutputStream.computeInt64Size(2, millis);
                byte[] sample = new byte[sampleBytes];
                CodedOutputStream out = CodedOutputStream.newInstance(sample);
                out.writeDouble(1, value);
                out.writeInt64(2, millis);
                body.writeBytes(nested(1, encodedNames.get(field), series, nested(2, sample)));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            if (++units == unitsPerBody) {
                cut();
            }
        }

        private byte[] encodeTags() {
            Map<String, String> byName = protocol == LINES ? new LinkedHashMap<>() : new TreeMap<>();
            for (int tag = 0; tag < tags.size(); tag++) {
                byName.put(tagNames.get(tag), new String(tags.get(tag), UTF_8));
            }
            if (protocol == LINES) {
                return (MEASUREMENT + ","
                                + Joiner.on(',').withKeyValueSeparator('=').join(byName) + " ")
                        .getBytes(UTF_8);
            }
            return Bytes.concat(byName.entrySet().stream()
                    .map(tag -> label(tag.getKey(), tag.getValue()))
                    .toArray(byte[][]::new));
        }

        void cut() {
            if (units == 0) {
                return;
            }
            try {
                byte[] bytes = protocol == LINES ? body.toByteArray() : Snappy.compress(body.toByteArray());
                bodies.add(new Body(
                        ByteBuffer.allocateDirect(bytes.length).put(bytes).flip(), units));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            body.reset();
            units = 0;
        }

        private static byte[] label(String name, String value) {
            return nested(1, nested(1, name.getBytes(UTF_8)), nested(2, value.getBytes(UTF_8)));
        }

        /** A protobuf field that holds these bytes. */
        private static byte[] nested(int number, byte[]... parts) {
            byte[] content = Bytes.concat(parts);
            byte[] whole = new byte[CodedOutputStream.computeByteArraySize(number, content)];
            try {
                CodedOutputStream.newInstance(whole).writeByteArray(number, content);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return whole;
        }
    }
}
