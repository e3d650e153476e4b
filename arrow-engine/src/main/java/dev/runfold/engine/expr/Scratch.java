package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The working memory of one expression, laid out as a stack. A part of the expression at some level writes only that
 * level and higher ones, so a CASE or an OR of thousands of terms needs no more memory than its largest term.
 */
final class Scratch {
    private static final int[] FIRST_ROWS = IntStream.range(0, Batch.MAX_ROWS).toArray();
    private static final int[] NO_ROWS = {};

    private record Slot(int level, DataType type) {}

    private final Account account;
    private final Map<Slot, ColumnVector> vecs = new HashMap<>();
    private final List<int[]> rowLists = new ArrayList<>();
    private int[] manyRows = NO_ROWS;
    private @Nullable Answers answers;
    private @Nullable DistinctCodes distinctCodes;

    Scratch(Account account) {
        this.account = account;
    }

    Account account() {
        return account;
    }

    ColumnVector vec(int level, DataType type) {
        return vecs.computeIfAbsent(new Slot(level, type), slot -> new ColumnVector(type, account));
    }

    /** The numbers from 0 to at least {@code count - 1}. Never to be written. */
    int[] allRows(int count) {
        if (count <= FIRST_ROWS.length) {
            return FIRST_ROWS;
        }
        if (count > manyRows.length) {
            manyRows = account.grow(manyRows, count);
            Arrays.setAll(manyRows, row -> row);
        }
        return manyRows;
    }

    /** One of a level's two lists of rows. */
    int[] pendingRows(int level, int count) {
        return rowList(2 * level, count);
    }

    /** The other of a level's two lists of rows. */
    int[] chosenRows(int level, int count) {
        return rowList(2 * level + 1, count);
    }

    /** An empty cache, valid until the next call. */
    Answers freshAnswers() {
        if (answers == null) {
            answers = new Answers(account);
        }
        answers.clear();
        return answers;
    }

    DistinctCodes distinctCodes() {
        if (distinctCodes == null) {
            distinctCodes = new DistinctCodes(account);
        }
        return distinctCodes;
    }

    private int[] rowList(int index, int count) {
        while (rowLists.size() <= index) {
            rowLists.add(NO_ROWS);
        }
        rowLists.set(index, account.grow(rowLists.get(index), count));
        return rowLists.get(index);
    }
}
