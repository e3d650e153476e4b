package dev.runfold.engine.plan.rule;

import dev.runfold.engine.expr.Callee;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Fallibility;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.plan.logical.Join;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Plans;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Moves the terms of a filter below a join where they read one side, and into the condition of an inner join where they read
 * both. An outer join stops keeping the rows without a match if the filter would remove them.
 */
final class PushFilterIntoJoin implements Rule {
    private static final Set<Callee> FALSE_FOR_NULL =
            Set.of(Op.EQ, Op.NE, Op.LT, Op.LE, Op.GT, Op.GE, Op.IN, Op.LIKE, Op.ILIKE);

    @Override
    public @Nullable Plan apply(Plan node) {
        if (!(node instanceof Plan.Filter filter && filter.input() instanceof Join written)) {
            return null;
        }
        List<Expr> terms = filter.condition().conjuncts();
        int width = written.leftWidth();
        Join.Kind kind = narrowed(written.kind(), terms, width);
        Join join = new Join(kind, written.left(), written.right(), written.condition(), written.asOf());
        boolean inner = kind == Join.Kind.INNER && join.asOf() == null;
        // Without a key the join would try all pairs, so there even terms that can fail become its condition.
        boolean takesAll = inner
                && join.keys().isEmpty()
                && terms.stream().anyMatch(term -> Join.Key.of(term, width) != null)
                && terms.stream().noneMatch(term -> Join.Key.of(term, width) != null && !Fallibility.canFail(term));
        List<Expr> left = new ArrayList<>();
        List<Expr> condition = new ArrayList<>();
        List<Expr> above = new ArrayList<>();
        for (Expr term : terms) {
            if (Fallibility.canFail(term) && !takesAll) {
                above.add(term);
            } else if (inner) {
                condition.add(term);
            } else {
                (Join.readsOnlyLeft(term, width) && !kind.keepsRight() ? left : above).add(term);
            }
        }
        if (above.size() == terms.size() && kind == written.kind()) {
            return null;
        }
        Join joined = new Join(
                kind,
                join.left(),
                join.right(),
                Conditions.innerThenOuter(join.condition(), Expr.allOf(condition)),
                join.asOf());
        return Plans.filtered(PushJoinCondition.withFilters(joined, left, List.of()), above);
    }

    private static Join.Kind narrowed(Join.Kind kind, List<Expr> terms, int width) {
        boolean needsLeft =
                terms.stream().flatMap(PushFilterIntoJoin::required).anyMatch(column -> column.index() < width);
        boolean needsRight =
                terms.stream().flatMap(PushFilterIntoJoin::required).anyMatch(column -> column.index() >= width);
        return switch (kind) {
            case LEFT -> needsRight ? Join.Kind.INNER : kind;
            case RIGHT -> needsLeft ? Join.Kind.INNER : kind;
            case FULL ->
                needsLeft ? needsRight ? Join.Kind.INNER : Join.Kind.LEFT : needsRight ? Join.Kind.RIGHT : kind;
            default -> kind;
        };
    }

    /** Columns that are not null wherever the term is true. */
    private static Stream<Expr.ColumnRef> required(Expr term) {
        // IN can be true with a null in its list, but the list has only constants, so no column is wrongly listed.
        return term instanceof Expr.Call test && FALSE_FOR_NULL.contains(test.op())
                ? test.args().stream().filter(Expr.ColumnRef.class::isInstance).map(Expr.ColumnRef.class::cast)
                : Stream.empty();
    }
}
