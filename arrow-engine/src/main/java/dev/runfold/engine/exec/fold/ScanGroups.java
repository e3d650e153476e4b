package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.scan.BlockRun;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.function.aggregate.Groups;
import dev.runfold.engine.function.aggregate.Spans;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.PairTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntPredicate;

/**
 * Numbers the groups of a scan's rows. A group's id is made of digits: the keys that read the same stored columns are
 * one digit, which numbers its own values, and the series tags are the first. So text is looked at about once for each
 * value, and a key that is constant in a block once for that block. {@link PairTable}s combine the digits.
 */
final class ScanGroups {
    private final Account account;
    private final long spareBytes;
    private final Operand[] keys;
    private final Groups[] digits;
    /** By key: its digit, and its place among the keys of that. */
    private final int[] digitOfKey;

    private final int[] placeInDigit;
    /** Table n combines the id of the digits up to n with the number of the next digit. */
    private final PairTable[] pairs;
    /** By digit, the numbers of the groups that were {@linkplain #split split} last. */
    private final int[][] numbers;

    private int[] scratch = {};
    private boolean skipsLookUps;

    /**
     * Makes an empty table.
     *
     * @param codeCount as for {@link Groups}, if the series have one key
     * @param spareBytes what it may spend on saving time, both on slots and on values that it keeps for later slices
     */
    ScanGroups(List<Expr> exprs, IntPredicate isStored, int codeCount, long spareBytes, Account account) {
        this.account = account;
        this.spareBytes = spareBytes;
        Function<Expr, BitSet> read = key -> key.columns().stream().anyMatch(isStored) ? key.columns() : new BitSet();
        Map<BitSet, List<Expr>> byColumns = new LinkedHashMap<>();
        if (exprs.isEmpty() || exprs.stream().map(read).anyMatch(BitSet::isEmpty)) {
            byColumns.put(new BitSet(), new ArrayList<>());
        }
        placeInDigit = new int[exprs.size()];
        for (int key = 0; key < exprs.size(); key++) {
            List<Expr> own = byColumns.computeIfAbsent(read.apply(exprs.get(key)), unused -> new ArrayList<>());
            placeInDigit[key] = own.size();
            own.add(exprs.get(key));
        }
        List<BitSet> order = List.copyOf(byColumns.keySet());
        digitOfKey = exprs.stream().map(read).mapToInt(order::indexOf).toArray();
        digits = byColumns.entrySet().stream()
                .map(digit -> new Groups(
                        digit.getValue(),
                        digit.getKey().isEmpty() && digit.getValue().size() == 1 ? codeCount : 0,
                        account))
                .toArray(Groups[]::new);
        keys = new Operand[exprs.size()];
        Arrays.setAll(keys, key -> digits[digitOfKey[key]].operands()[placeInDigit[key]]);
        pairs = new PairTable[digits.length - 1];
        Arrays.setAll(pairs, nth -> new PairTable(spareBytes / pairs.length, account));
        numbers = new int[digits.length][0];
    }

    int size() {
        return sizeUpTo(pairs.length);
    }

    Operand[] operands() {
        return keys;
    }

    /** Whether each row may become a group of its own, which is faster where few rows share one. */
    boolean skipsLookUps() {
        return skipsLookUps;
    }

    /** Forgets the groups, and says whether the next ones skip look-ups. Digits keep their values if those are few. */
    void clear(boolean skip) {
        long room = skipsLookUps || pairs.length == 0 ? -1 : spareBytes;
        for (Groups digit : digits) {
            if (digit.bytes() > room) {
                digit.clear();
            }
            room -= digit.bytes();
            digit.skipLookUps(skip);
        }
        for (PairTable table : pairs) {
            table.clear();
        }
        skipsLookUps = skip;
    }

    /** Fills {@code groups} with the one group of each block, whose keys are constant. */
    void ofBlocks(BlockRun run, int[] groups) {
        ofBlocks(run, digits.length, groups);
    }

    /** Fills {@code groups} with each row's group. */
    void ofRows(BlockRun run, int[] groups) {
        int constant = 0;
        while (constant < digits.length && isConstant(run, constant)) {
            constant++;
        }
        if (constant == 0) {
            digits[0].ofRows(run, run.rows(), groups);
        } else {
            ofBlocks(run, constant, groups);
            repeatForRows(run, groups);
        }
        for (int digit = Math.max(1, constant); digit < digits.length; digit++) {
            scratch = account.grow(scratch, run.rows());
            if (isConstant(run, digit)) {
                digits[digit].ofBlocks(run, scratch);
                repeatForRows(run, scratch);
            } else {
                digits[digit].ofRows(run, run.rows(), scratch);
            }
            pair(digit, groups, run.rows());
        }
    }

    /** Turns the row that each span has in place of its group into that row's group. Only one key varies within a block, and has no null. */
    void ofSpans(BlockRun run, int varying, Spans spans) {
        scratch = account.grow(scratch, spans.count);
        for (int digit = 0; digit < digits.length; digit++) {
            numbers[digit] = account.grow(numbers[digit], spans.count);
        }
        int[] ofVarying = numbers[digitOfKey[varying]];
        digits[digitOfKey[varying]].ofListedRows(run, spans.groups, spans.count, ofVarying);
        for (int digit = 0; digit < digits.length; digit++) {
            int[] out = digit == 0 ? spans.groups : scratch;
            if (digit == digitOfKey[varying]) {
                System.arraycopy(ofVarying, 0, out, 0, spans.count);
            } else {
                digits[digit].ofBlocks(run, numbers[digit]);
                for (int nth = 0, span = 0; nth < run.blocks(); nth++) {
                    for (int end = run.end(nth); span < spans.count && spans.ends[span] <= end; span++) {
                        out[span] = numbers[digit][nth];
                    }
                }
            }
            if (digit > 0) {
                pair(digit, spans.groups, spans.count);
            }
        }
    }

    /** Finds the {@link #numbers} of some groups. */
    void split(int[] groups, int count) {
        for (int digit = 0; digit < digits.length; digit++) {
            numbers[digit] = account.grow(numbers[digit], count);
        }
        int[] rest = numbers[0];
        System.arraycopy(groups, 0, rest, 0, count);
        for (int digit = pairs.length; digit > 0; digit--) {
            PairTable table = pairs[digit - 1];
            int[] own = numbers[digit];
            for (int nth = 0; nth < count; nth++) {
                own[nth] = table.second(rest[nth]);
                rest[nth] = table.first(rest[nth]);
            }
        }
    }

    /** How many of the first groups that were split, at least one, have about {@code maxBytes} of text in a key. */
    int fit(int count, int maxBytes) {
        int end = count;
        for (int digit = 0; digit < digits.length; digit++) {
            end = new Batch(digits[digit].keys(), 0).fit(numbers[digit], 0, end, maxBytes);
        }
        return end;
    }

    /** For each group that was split, its row among a key's {@link #values}. */
    int[] numbers(int key) {
        return numbers[digitOfKey[key]];
    }

    ColumnVector values(int key) {
        return digits[digitOfKey[key]].keys()[placeInDigit[key]];
    }

    /** Fills {@code ids} with each block's id in the first digits, which are constant. */
    private void ofBlocks(BlockRun run, int digitCount, int[] ids) {
        digits[0].ofBlocks(run, ids);
        for (int digit = 1; digit < digitCount; digit++) {
            scratch = account.grow(scratch, run.blocks());
            digits[digit].ofBlocks(run, scratch);
            pair(digit, ids, run.blocks());
        }
    }

    /** Adds a digit, whose numbers are in {@link #scratch}, to the ids of those before it. */
    private void pair(int digit, int[] ids, int count) {
        PairTable table = pairs[digit - 1];
        if (skipsLookUps) {
            table.appendAll(ids, scratch, count);
        } else {
            table.reserve(count, sizeUpTo(digit - 1), digits[digit].size());
            table.internAll(ids, scratch, count);
        }
    }

    private int sizeUpTo(int digit) {
        return digit == 0 ? digits[0].size() : pairs[digit - 1].size();
    }

    private boolean isConstant(BlockRun run, int digit) {
        // The keys of a digit read the same stored columns.
        return run.isConstant(digits[digit].operands()[0]);
    }

    /** Turns a number for each block into one for each row. */
    private static void repeatForRows(BlockRun run, int[] ids) {
        for (int nth = run.blocks() - 1; nth >= 0; nth--) {
            Arrays.fill(ids, nth == 0 ? 0 : run.end(nth - 1), run.end(nth), ids[nth]);
        }
    }
}
