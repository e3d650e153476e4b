package dev.runfold.engine.differential;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Checks an answer against DuckDB's. Rows that tie may come in any order, and a limit may keep any of them. */
final class Comparison {
    private record Expected(List<Object> bounds, long rank) {}

    private final Query query;
    private final List<List<Object>> expected;
    /** The rows at the positions that the offset and the limit leave. */
    private final List<List<Object>> kept;

    Comparison(Query query, List<List<Object>> expected) {
        this.query = query;
        int end = query.limit() < 0 ? expected.size() : Math.min(expected.size(), query.offset() + query.limit());
        this.expected = expected;
        this.kept = expected.subList(Math.min(query.offset(), end), end);
    }

    boolean expectsRows() {
        return !kept.isEmpty();
    }

    /** What is wrong with the answer, or null. */
    String difference(List<List<Object>> actual) {
        if (actual.size() != kept.size()) {
            return "expected " + kept.size() + " rows, got " + actual.size();
        }
        ListMultimap<List<Object>, Expected> unused = ArrayListMultimap.create();
        expected.forEach(row -> index(row, unused));
        List<Long> ranks = new ArrayList<>();
        for (int position = 0; position < actual.size(); position++) {
            List<Object> row = actual.get(position);
            if (row.size() != query.ranges().size()) {
                return "expected " + query.ranges().size() + " columns, got " + row.size();
            }
            // Where the rows were sorted again, only the set of their ranks is known.
            Expected match = take(unused, row, query.resortedByTime() ? null : rank(kept.get(position)));
            if (match == null) {
                return "row " + position + ", " + row + ", is wrong or out of place";
            }
            ranks.add(match.rank());
            if (query.resortedByTime()
                    && position > 0
                    && (Long) row.get(0) < (Long) actual.get(position - 1).get(0)) {
                return "row " + position + " is not in bucket order";
            }
        }
        Collections.sort(ranks);
        return ranks.equals(Lists.transform(kept, Comparison::rank)) ? null : "the rows kept have the ranks " + ranks;
    }

    /** DuckDB's rows, each with two bounds for a range and its rank at the end. */
    List<List<Object>> expectedRows() {
        return kept;
    }

    private void index(List<Object> row, ListMultimap<List<Object>, Expected> byKey) {
        List<Object> key = new ArrayList<>();
        List<Object> bounds = new ArrayList<>();
        int at = 0;
        for (boolean range : query.ranges()) {
            if (range) {
                bounds.add(row.get(at++));
            }
            (range ? bounds : key).add(row.get(at++));
        }
        key.add(query.resortedByTime() ? null : rank(row));
        byKey.put(key, new Expected(bounds, rank(row)));
    }

    private Expected take(ListMultimap<List<Object>, Expected> unused, List<Object> row, Long rank) {
        List<Object> key = new ArrayList<>();
        List<Object> inexact = new ArrayList<>();
        for (int column = 0; column < row.size(); column++) {
            (query.ranges().get(column) ? inexact : key).add(row.get(column));
        }
        key.add(rank);
        List<Expected> candidates = unused.get(key);
        for (int candidate = candidates.size() - 1; candidate >= 0; candidate--) {
            List<Object> bounds = candidates.get(candidate).bounds();
            if (IntStream.range(0, inexact.size())
                    .allMatch(i -> Cells.isBetween(inexact.get(i), bounds.get(2 * i), bounds.get(2 * i + 1)))) {
                return candidates.remove(candidate);
            }
        }
        return null;
    }

    private static Long rank(List<Object> row) {
        return (Long) Iterables.getLast(row);
    }
}
