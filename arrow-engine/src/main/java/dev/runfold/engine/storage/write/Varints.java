package dev.runfold.engine.storage.write;

import com.google.protobuf.CodedOutputStream;
import java.nio.ByteBuffer;

/** Numbers that are not negative, in seven bits a byte, lowest first. */
final class Varints {
    static final int MAX_BYTES = 5;

    private Varints() {}

    static int size(int number) {
        return CodedOutputStream.computeUInt32SizeNoTag(number);
    }

    static void put(ByteBuffer out, int number) {
        int rest = number;
        for (; rest >= 0x80; rest >>>= 7) {
            out.put((byte) (rest | 0x80));
        }
        out.put((byte) rest);
    }

    static int get(ByteBuffer in) {
        int number = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = in.get();
            number |= (next & 0x7f) << shift;
            if (next >= 0) {
                return number;
            }
        }
    }
}
