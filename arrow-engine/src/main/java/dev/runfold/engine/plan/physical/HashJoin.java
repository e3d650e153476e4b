package dev.runfold.engine.plan.physical;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.plan.logical.Join;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds the rows of one side by their keys, and looks up those of the other. A join without an equality has one constant key.
 *
 * @param nullsMatch for each key, whether null equals null
 * @param residual what a pair with equal keys must also meet; it reads the left's {@code columns} and then the right's
 * @param asOf how the left's time compares with the right's; null unless it is an as-of join
 * @param searchesTime whether a time follows the keys, which is searched for among a key's rows; without {@code asOf}, for an equal one
 * @param buildsLeft which side is tried first as the one to hold; the other is held if it proves much smaller
 * @param filters where the keys of the side that is tried first can narrow the scans of the other
 * @param slices null unless the join can be run for a few series at a time
 * @param pieces how else its rows fall into pieces that can be joined alone
 * @param unread the columns of the result that nothing reads, and that may thus hold anything
 */
public record HashJoin(
        Join.Kind kind,
        Side left,
        Side right,
        List<Boolean> nullsMatch,
        Expr residual,
        @Nullable Op asOf,
        boolean searchesTime,
        boolean buildsLeft,
        List<KeyFilter> filters,
        @Nullable Slices slices,
        JoinPieces pieces,
        Set<Integer> unread)
        implements PhysicalPlan.Gathered {
    /**
     * One input.
     *
     * @param rows its columns are the keys, then the time if it is searched for, then any others
     * @param columns which of those the logical input's are
     */
    public record Side(PhysicalPlan rows, List<Integer> columns) {
        public List<DataType> types() {
            return columns.stream().map(rows.types()::get).toList();
        }
    }

    /** A row of {@code scan} can have a match only if its {@code value} is among those of the other side's {@code key}th key. */
    public record KeyFilter(int key, Plan.Scan scan, Expr value) {
        /** Whether the scan is given the least and greatest key, and not all of them. */
        public boolean isRange() {
            return value.type() == DataType.TIMESTAMP;
        }
    }

    /**
     * Lets a join of two measures on a series tag run for one range of the tag after another, each of which fits in memory.
     *
     * @param counts each value of the tag in order, with its number of rows on the side that is held
     * @param scans the tag in the scan of each side
     */
    public record Slices(PhysicalPlan counts, List<KeyFilter> scans) {}

    /** The same join, for a node that reads only these columns. */
    HashJoin readOnlyIn(BitSet read) {
        Set<Integer> others = IntStream.range(0, types().size())
                .filter(column -> !read.get(column))
                .boxed()
                .collect(Collectors.toUnmodifiableSet());
        return new HashJoin(
                kind,
                left,
                right,
                nullsMatch,
                residual,
                asOf,
                searchesTime,
                buildsLeft,
                filters,
                slices,
                pieces,
                others);
    }

    public int keyCount() {
        return nullsMatch.size();
    }

    public Side side(boolean isLeft) {
        return isLeft ? left : right;
    }

    /** Whether that side's rows without a match are in the result. */
    public boolean keeps(boolean isLeft) {
        return isLeft ? kind.keepsLeft() : kind.keepsRight();
    }

    @Override
    public List<PhysicalPlan> inputs() {
        return List.of(left.rows(), right.rows());
    }

    @Override
    public List<DataType> types() {
        return kind.types(left.types(), right.types());
    }

    @Override
    public String line(List<String> read) {
        int width = left.rows().types().size();
        List<String> terms = new ArrayList<>();
        for (int key = 0; key < keyCount(); key++) {
            if (!read.get(key).equalsIgnoreCase("true")) {
                terms.add(read.get(key)
                        + (nullsMatch.get(key) ? " IS NOT DISTINCT FROM " : " = ")
                        + read.get(width + key));
            }
        }
        if (searchesTime) {
            DataType type = left.rows().types().get(keyCount());
            terms.add(ExprText.of(
                    new Expr.Call(
                            asOf == null ? Op.EQ : asOf,
                            List.of(new Expr.ColumnRef(keyCount(), type), new Expr.ColumnRef(width + keyCount(), type)),
                            DataType.BOOL),
                    read));
        }
        String narrowed = filters.stream()
                .map(filter -> ExprText.of(filter.value(), filter.scan().names()))
                .distinct()
                .collect(Collectors.joining(", "));
        return (asOf == null ? "Join " : "As-of join ") + kind.name().toLowerCase(Locale.ROOT)
                + (terms.isEmpty() ? "" : " on " + String.join(", ", terms))
                + (residual.equals(Expr.Literal.TRUE) ? "" : ", where " + ExprText.of(residual, pairNames(read)))
                + "; holds the " + (buildsLeft ? "left" : "right")
                + (slices == null
                        ? ""
                        : ", a range of " + read.get(slices.scans().get(0).key()) + " at a time")
                + pieces.text()
                + (narrowed.isEmpty() ? "" : ", whose keys narrow the scan by " + narrowed);
    }

    @Override
    public List<String> names(List<String> read) {
        List<String> names = new ArrayList<>(pairNames(read)
                .subList(
                        0,
                        left.columns().size() + (kind.pairs() ? right.columns().size() : 0)));
        if (kind == Join.Kind.MARK) {
            names.add("matched");
        }
        return names;
    }

    private List<String> pairNames(List<String> read) {
        int width = left.rows().types().size();
        return Stream.concat(left.columns().stream(), right.columns().stream().map(column -> width + column))
                .map(read::get)
                .toList();
    }
}
