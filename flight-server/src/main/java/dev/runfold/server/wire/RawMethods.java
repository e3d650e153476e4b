package dev.runfold.server.wire;

import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;

/** gRPC methods whose handlers get and give bytes. */
public final class RawMethods {
    private static final MethodDescriptor.Marshaller<byte[]> BYTES = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] message) {
            return new Outgoing(message);
        }

        @Override
        public byte[] parse(InputStream in) {
            try {
                // Reading to the end would allocate 8 KiB for every point.
                return in.readNBytes(in instanceof KnownLength ? in.available() : Integer.MAX_VALUE);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    private RawMethods() {}

    public static MethodDescriptor<byte[], byte[]> describe(String fullName, MethodDescriptor.MethodType type) {
        return MethodDescriptor.newBuilder(BYTES, BYTES)
                .setFullMethodName(fullName)
                .setType(type)
                .build();
    }

    /** gRPC would copy any other stream through 8 KiB of its own, which it allocates for each message. */
    private static final class Outgoing extends ByteArrayInputStream implements Drainable {
        Outgoing(byte[] message) {
            super(message);
        }

        @Override
        public int drainTo(OutputStream target) throws IOException {
            return (int) transferTo(target);
        }
    }
}
