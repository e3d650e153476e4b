package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.StrictFunction;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A bound condition on a measure's points, taken apart once for all the shards and runs that use it. Immutable. */
public final class ScanFilter {
    private static final Set<Op> SAFE_OPS = EnumSet.of(
            Op.AND,
            Op.OR,
            Op.NOT,
            Op.EQ,
            Op.NE,
            Op.LT,
            Op.LE,
            Op.GT,
            Op.GE,
            Op.IN,
            Op.IS_NULL,
            Op.COALESCE,
            Op.CASE,
            Op.MATCH,
            Op.HAS_ALL);

    private final Expr condition;
    private final Map<Integer, Vec> pinned;
    private final List<Expr> safeTerms = new ArrayList<>();
    private final List<Expr> fallibleTerms = new ArrayList<>();
    private final SeriesFilter series;

    public ScanFilter(Measure measure, Expr condition) {
        this.condition = condition;
        pinned = Comparison.pinned(condition);
        List<Integer> seriesTags = measure.seriesTags();
        List<Expr> seriesTerms = new ArrayList<>();
        for (Expr term : condition.conjuncts()) {
            boolean bySeries = term.columns().stream().allMatch(seriesTags::contains);
            (!isSafe(term) ? fallibleTerms : bySeries ? seriesTerms : safeTerms).add(term);
        }
        series = new SeriesFilter(measure, seriesTerms, safeTerms);
    }

    public Expr condition() {
        return condition;
    }

    /** The columns that the condition holds to one value, each with a vector of that value. */
    public Map<Integer, Vec> pinned() {
        return pinned;
    }

    /** Whether parts' indexes help to select the series, which then depend on the time range. */
    public boolean selectsSeriesByParts() {
        return series.readsParts();
    }

    List<Expr> safeTerms() {
        return safeTerms;
    }

    List<Expr> fallibleTerms() {
        return fallibleTerms;
    }

    SeriesFilter series() {
        return series;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ScanFilter filter && condition.equals(filter.condition);
    }

    @Override
    public int hashCode() {
        return condition.hashCode();
    }

    private static boolean isSafe(Expr expr) {
        if (!(expr instanceof Expr.Call call)) {
            return true;
        }
        boolean fixedPattern =
                (call.op() == Op.LIKE || call.op() == Op.ILIKE) && call.args().get(1) instanceof Expr.Literal;
        boolean widens =
                call.op() == Op.CAST && call.args().get(0).type() == DataType.INT && call.type() != DataType.TIMESTAMP;
        boolean neverFails = call.op() instanceof StrictFunction function
                ? function.neverFails()
                : SAFE_OPS.contains((Op) call.op());
        return (neverFails || fixedPattern || widens) && call.args().stream().allMatch(ScanFilter::isSafe);
    }
}
