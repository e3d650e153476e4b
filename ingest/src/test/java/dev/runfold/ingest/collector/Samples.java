package dev.runfold.ingest.collector;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;

/** Random names and values for the round trips. {@code -Ddecoders.seeds=N} tries more. */
final class Samples {
    private Samples() {}

    static LongStream seeds() {
        return LongStream.range(0, Integer.getInteger("decoders.seeds", 60));
    }

    static String text(Random random, String alphabet, int most) {
        int[] letters = alphabet.codePoints().toArray();
        StringBuilder text = new StringBuilder();
        for (int left = 1 + random.nextInt(most); left > 0; left--) {
            text.appendCodePoint(letters[random.nextInt(letters.length)]);
        }
        return text.toString();
    }

    /** Up to three, whose names start with {@code prefix}. */
    static Map<String, String> tags(Random random, String prefix) {
        Map<String, String> tags = new LinkedHashMap<>();
        for (int left = random.nextInt(4); left > 0; left--) {
            tags.put(prefix + text(random, "ab.é", 2), text(random, "xy \"\\\n=,😀", random.nextInt(9) == 0 ? 200 : 3));
        }
        return tags;
    }

    static double finite(Random random) {
        double any = Double.longBitsToDouble(random.nextLong());
        return switch (random.nextInt(4)) {
            case 0 -> random.nextInt(200) - 100;
            case 1 -> (double) (random.nextLong() >> random.nextInt(64)) / Math.pow(10, random.nextInt(12));
            case 2 -> random.nextBoolean() ? -0.0 : random.nextDouble();
            default -> Double.isFinite(any) ? any : Double.MIN_VALUE;
        };
    }
}
