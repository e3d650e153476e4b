package dev.runfold.engine.expr;

import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The working memory of one expression, laid out as a stack. A part of the expression at some level writes only that
 * level and higher ones, so a CASE or an OR of thousands of terms needs no more memory than its largest term.
 */
final class Scratch {
    private record Slot(int level, DataType type) {}

    private final Account account;
    private final Map<Slot, ColumnVector> vecs = new HashMap<>();
    private final List<Selection> selections = new ArrayList<>();
    private @Nullable Kernels kernels;
    private @Nullable ValueTestCache testCache;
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

    Kernels kernels() {
        if (kernels == null) {
            kernels = Kernels.create(true);
        }
        return kernels;
    }

    /** One of a level's two selections. */
    Selection pendingRows(int level) {
        return selection(2 * level);
    }

    /** The other of a level's two selections. */
    Selection chosenRows(int level) {
        return selection(2 * level + 1);
    }

    /** An empty cache, valid until the next call. */
    ValueTestCache freshTestCache() {
        if (testCache == null) {
            testCache = new ValueTestCache(account);
        }
        testCache.clear();
        return testCache;
    }

    DistinctCodes distinctCodes() {
        if (distinctCodes == null) {
            distinctCodes = new DistinctCodes(account);
        }
        return distinctCodes;
    }

    private Selection selection(int index) {
        while (selections.size() <= index) {
            selections.add(new Selection(account));
        }
        return selections.get(index);
    }
}
