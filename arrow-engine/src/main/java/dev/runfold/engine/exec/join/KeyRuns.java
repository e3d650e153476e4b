package dev.runfold.engine.exec.join;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.LongRuns;
import java.util.Arrays;
import java.util.List;

/** Keys in a hash table, which is asked once for each run of rows with the same key. The points of one series are such a run. */
final class KeyRuns implements JoinKeys {
    private final KeyTable table;
    private final List<Boolean> nullsMatch;
    private final Account account;
    private final Batch heads;
    private final LongArray hashes;
    private final LongRuns longRuns;
    private int[] starts = {};
    private int[] found = {};

    KeyRuns(List<DataType> types, List<Boolean> nullsMatch, Account account) {
        this.nullsMatch = nullsMatch;
        this.account = account;
        table = new KeyTable(types, account);
        heads = Batch.empty(types, account);
        hashes = new LongArray(account);
        longRuns = new LongRuns(account);
    }

    @Override
    public int size() {
        return table.size();
    }

    @Override
    public void lookUp(Batch rows, int from, int to, boolean adds, int[] ids) {
        boolean areLong = longRuns.find(rows.columns(), nullsMatch.size(), from, to);
        int runs = areLong ? longRuns.count() : findRuns(rows, from, to);
        int[] firsts = areLong ? longRuns.starts() : starts;
        ColumnVector[] keys = rows.columns();
        if (from > 0 || runs < to) {
            heads.gather(rows, firsts, 0, runs);
            keys = heads.columns();
        }
        hashes.reset(runs);
        found = account.grow(found, runs);
        if (adds) {
            table.internShuffled(keys, runs, hashes, found);
            // If the first rows all differ, the rest are likely to.
            if (from == 0 && table.size() == to) {
                table.reserveFor(rows);
            }
        } else {
            table.findAll(keys, runs, hashes, found);
        }
        for (int key = 0; key < nullsMatch.size(); key++) {
            for (int run = 0; run < runs && keys[key].hasNulls() && !nullsMatch.get(key); run++) {
                found[run] = keys[key].isNull(run) ? -1 : found[run];
            }
        }
        if (runs == to - from) {
            System.arraycopy(found, 0, ids, from, runs);
            return;
        }
        for (int run = 0; run < runs; run++) {
            Arrays.fill(ids, firsts[run], firsts[run + 1], found[run]);
        }
    }

    /** Leaves the first row of each run in {@code starts}, and then the end. */
    private int findRuns(Batch rows, int from, int to) {
        int count = to - from;
        starts = account.grow(starts, count + 1L);
        int[] differs = starts;
        Arrays.fill(differs, 0, count, 0);
        for (int key = 0; key < nullsMatch.size(); key++) {
            ColumnVector values = rows.column(key);
            LongArray words = values.words();
            if (count > 1 && !words.matches(from, words, from + 1, count - 1)) {
                for (int nth = 1; nth < count; nth++) {
                    long difference = words.get(from + nth) ^ words.get(from + nth - 1);
                    differs[nth] |= (int) ((difference | -difference) >>> 63);
                }
            }
            for (int nth = 1; nth < count && values.hasNulls(); nth++) {
                differs[nth] |= values.isNull(from + nth) == values.isNull(from + nth - 1) ? 0 : 1;
            }
        }
        differs[0] = 1;
        int runs = 0;
        for (int nth = 0; nth < count; nth++) {
            int begins = differs[nth];
            starts[runs] = from + nth;
            runs += begins;
        }
        starts[runs] = to;
        return runs;
    }
}
