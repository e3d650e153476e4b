package dev.runfold.engine.storage.memtable;

import com.google.common.collect.Lists;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.storage.codec.HeapDictionary;
import dev.runfold.engine.storage.codec.HeapWords;
import dev.runfold.engine.storage.part.BlockBounds;
import dev.runfold.engine.storage.part.MemoryBlocks;
import dev.runfold.engine.storage.part.PackedColumn;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Copies runs of some parts in memory into one new part, end to end. Nothing is encoded: words are only packed anew. */
final class RunCopier {
    /** Where runs are shorter than this on average, unpacking all rows and picking from them is faster. */
    private static final int SHORT_RUN_ROWS = 8;

    private final MemoryBlocks[] parts;
    private final Runs runs;
    private final BlockBounds bounds;
    private final int rows;

    /** Where each part's rows start if all parts lie end to end, and then where they end. */
    private final int[] firstRows;

    /** For short runs, the place there of each row that is copied, and room for a column of all parts. Else empty. */
    private final int[] picked;

    private final long[] unpacked;

    private RunCopier(MemoryBlocks[] parts, Runs runs) {
        this.parts = parts;
        this.runs = runs;
        firstRows = new int[parts.length + 1];
        int most = 0;
        for (int nth = 0; nth < parts.length; nth++) {
            most = Math.max(most, parts[nth].count());
            firstRows[nth + 1] = firstRows[nth] + parts[nth].times().size();
        }
        BlockBounds.Builder blocks = new BlockBounds.Builder(most);
        int end = 0;
        for (int run = 0; run < runs.size(); ) {
            int start = end;
            int series = runs.series(run);
            while (run < runs.size() && runs.series(run) == series) {
                end += runs.rows(run++);
            }
            blocks.add(series, start, end);
        }
        bounds = blocks.build();
        rows = end;
        boolean picks = firstRows[parts.length] / SHORT_RUN_ROWS < runs.size();
        picked = picks ? listRows() : new int[0];
        unpacked = new long[picks ? firstRows[parts.length] : 0];
    }

    /** The runs are in order of series and time. Dropped columns are left out. */
    static MemoryBlocks copy(Measure measure, MemoryBlocks[] parts, Runs runs) {
        RunCopier copier = new RunCopier(parts, runs);
        @Nullable PackedColumn[] columns = new PackedColumn[measure.columns().size()];
        for (int column : measure.livePointColumns()) {
            columns[column] = copier.copy(column, measure.columns().get(column).type());
        }
        return new MemoryBlocks(copier.bounds, columns);
    }

    /** A bound on the words and strings of a copy of all rows. Columns can widen, as each gets one width for all. */
    static long maxBytes(Measure measure, MemoryBlocks[] parts) {
        long rows = 0;
        for (MemoryBlocks part : parts) {
            rows += part.times().size();
        }
        long bytes = 0;
        for (int column : measure.livePointColumns()) {
            List<PackedColumn> present = present(parts, column);
            if (measure.columns().get(column).type().isBytes()) {
                List<HeapDictionary> dictionaries = dictionaries(present);
                bytes += rows * HeapWords.width(0, codes(dictionaries));
                for (HeapDictionary dictionary : dictionaries) {
                    bytes += dictionary.heapBytes();
                }
            } else if (!present.isEmpty()) {
                bytes += rows * HeapWords.width(least(present), greatest(present));
            }
        }
        return bytes;
    }

    private static List<PackedColumn> present(MemoryBlocks[] parts, int column) {
        List<PackedColumn> present = new ArrayList<>(parts.length);
        for (MemoryBlocks part : parts) {
            PackedColumn source = part.packed(column);
            if (source != null) {
                present.add(source);
            }
        }
        return present;
    }

    private static long least(List<PackedColumn> columns) {
        long least = Long.MAX_VALUE;
        for (PackedColumn column : columns) {
            least = Math.min(least, column.words().least());
        }
        return least;
    }

    private static long greatest(List<PackedColumn> columns) {
        long greatest = Long.MIN_VALUE;
        for (PackedColumn column : columns) {
            greatest = Math.max(greatest, column.words().greatest());
        }
        return greatest;
    }

    private static List<HeapDictionary> dictionaries(List<PackedColumn> columns) {
        return Lists.transform(columns, column -> Objects.requireNonNull(column.dictionary()));
    }

    private static int codes(List<HeapDictionary> dictionaries) {
        int codes = 0;
        for (HeapDictionary dictionary : dictionaries) {
            codes += dictionary.size();
        }
        return codes;
    }

    private @Nullable PackedColumn copy(int column, DataType type) {
        List<PackedColumn> present = present(parts, column);
        if (present.isEmpty()) {
            return null;
        }
        @Nullable PackedColumn[] sources = new PackedColumn[parts.length];
        boolean anyNull = false;
        for (int part = 0; part < parts.length; part++) {
            PackedColumn source = parts[part].packed(column);
            sources[part] = source;
            anyNull |= source == null || source.nulls() != null;
        }
        BitSet nulls = anyNull ? copyNulls(sources) : null;
        if (nulls != null && nulls.cardinality() == rows) {
            return null;
        }
        return type.isBytes()
                ? copyValues(type, sources, present, nulls)
                : new PackedColumn(type, copyWords(sources, present), nulls, null);
    }

    private HeapWords copyWords(@Nullable PackedColumn[] sources, List<PackedColumn> present) {
        long least = least(present);
        long greatest = greatest(present);
        HeapWords words = HeapWords.allocate(least, greatest, rows);
        if (least < greatest && picked.length > 0) {
            pickRows(sources, least, words);
        } else if (least < greatest) {
            copyRuns(sources, words);
        }
        return words;
    }

    private int[] listRows() {
        int[] listed = new int[rows];
        for (int run = 0, at = 0; run < runs.size(); run++) {
            int row = firstRows[runs.part(run)] + runs.from(run);
            for (int end = at + runs.rows(run); at < end; ) {
                listed[at++] = row++;
            }
        }
        return listed;
    }

    private void pickRows(@Nullable PackedColumn[] sources, long least, HeapWords words) {
        for (int part = 0; part < sources.length; part++) {
            PackedColumn source = sources[part];
            if (source == null) {
                Arrays.fill(unpacked, firstRows[part], firstRows[part + 1], least);
            } else {
                source.words().decode(0, firstRows[part + 1] - firstRows[part], unpacked, firstRows[part]);
            }
        }
        words.gather(unpacked, picked);
    }

    private void copyRuns(@Nullable PackedColumn[] sources, HeapWords words) {
        for (int run = 0, at = 0; run < runs.size(); at += runs.rows(run++)) {
            PackedColumn source = sources[runs.part(run)];
            if (source != null) {
                words.set(at, source.words(), runs.from(run), runs.to(run));
            }
        }
    }

    /** Equal values of different parts mostly get one code, so that a tag that stays the same is seen to be constant. */
    private PackedColumn copyValues(
            DataType type, @Nullable PackedColumn[] sources, List<PackedColumn> present, @Nullable BitSet nulls) {
        List<HeapDictionary> dictionaries = dictionaries(present);
        HeapDictionary.Builder values = new HeapDictionary.Builder(dictionaries);
        HeapWords codes = HeapWords.allocate(0, codes(dictionaries) - 1L, rows);
        int[][] newCodesPlusOne = new int[parts.length][];
        for (int run = 0, at = 0; run < runs.size(); at += runs.rows(run++)) {
            int part = runs.part(run);
            PackedColumn source = sources[part];
            if (source == null) {
                continue;
            }
            HeapDictionary dictionary = Objects.requireNonNull(source.dictionary());
            if (newCodesPlusOne[part] == null) {
                newCodesPlusOne[part] = new int[dictionary.size()];
            }
            int[] known = newCodesPlusOne[part];
            for (int row = runs.from(run), shift = at - row, end = runs.to(run); row < end; row++) {
                int code = (int) source.words().get(row);
                if (known[code] == 0) {
                    known[code] = values.add(dictionary, code) + 1;
                }
                codes.set(shift + row, known[code] - 1L);
            }
        }
        return new PackedColumn(type, codes, nulls, values.build());
    }

    private @Nullable BitSet copyNulls(@Nullable PackedColumn[] sources) {
        BitSet nulls = new BitSet(rows);
        for (int run = 0, at = 0; run < runs.size(); at += runs.rows(run++)) {
            PackedColumn source = sources[runs.part(run)];
            if (source == null) {
                nulls.set(at, at + runs.rows(run));
                continue;
            }
            for (int row = runs.from(run); source.nulls() != null && row < runs.to(run); row++) {
                if (source.isNull(row)) {
                    nulls.set(at + row - runs.from(run));
                }
            }
        }
        return nulls.isEmpty() ? null : nulls;
    }
}
