package dev.runfold.ingest.collector;

/** Reads eight decimal digits at once, from a little-endian word. */
final class EightDigits {
    private static final long ZEROS = 0x3030303030303030L;

    private EightDigits() {}

    /** Whether eight bytes are all from 0x30 to 0x39: adding 6 carries from the low half of any that is above. */
    static boolean areDigits(long bytes) {
        long highHalves = 0xf0f0f0f0f0f0f0f0L;
        return (bytes & highHalves) == ZEROS && ((bytes + 0x0606060606060606L) & highHalves) == ZEROS;
    }

    /** Joins eight digits, the first in the lowest byte, into pairs, fours and then one number. */
    static long value(long bytes) {
        long digits = bytes - ZEROS;
        long pairs = (digits * 10 + (digits >>> 8)) & 0x00ff00ff00ff00ffL;
        long fours = (pairs * 100 + (pairs >>> 16)) & 0x0000ffff0000ffffL;
        return (fours * 10_000 + (fours >>> 32)) & 0xffffffffL;
    }
}
