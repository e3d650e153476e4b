package dev.runfold.engine.sql.analyze;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Union;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * The sets of keys that GROUP BY stands for. Each set is an aggregation of its own, so shards fold it as they would alone, and a
 * counter sees each point once.
 */
final class GroupingSets {
    private static final int MAX_SETS = 4096;

    private GroupingSets() {}

    static boolean isCall(Term term) {
        return term instanceof Term.Call call && Term.KeySets.FUNCTIONS.contains(call.function());
    }

    /** Each combination of the terms' sets. {@code keys} gives a key its number. */
    static List<BitSet> of(List<Term> terms, ToIntFunction<Term> keys) {
        List<BitSet> sets = List.of(new BitSet());
        for (Term term : terms) {
            sets = product(sets, of(term, keys), term.at());
        }
        return sets;
    }

    private static List<BitSet> of(Term term, ToIntFunction<Term> keys) {
        if (!(term instanceof Term.KeySets written)) {
            BitSet only = new BitSet();
            only.set(keys.applyAsInt(term));
            return List.of(only);
        } else if (written.kind() == Term.KeySets.Kind.LIST) {
            return of(written.args(), keys);
        }
        List<BitSet> sets =
                new ArrayList<>(written.kind() == Term.KeySets.Kind.GROUPING_SETS ? List.of() : List.of(new BitSet()));
        for (Term arg : written.args()) {
            List<BitSet> own = of(arg, keys);
            switch (written.kind()) {
                case ROLLUP -> sets.addAll(0, product(sets.subList(0, 1), own, term.at()));
                case CUBE -> sets.addAll(0, product(sets, own, term.at()));
                default -> sets.addAll(own);
            }
            checkCount(sets.size(), term.at());
        }
        return sets;
    }

    private static List<BitSet> product(List<BitSet> left, List<BitSet> right, Position at) {
        checkCount(left.size() * right.size(), at);
        List<BitSet> sets = new ArrayList<>();
        for (BitSet first : left) {
            for (BitSet second : right) {
                BitSet both = (BitSet) first.clone();
                both.or(second);
                sets.add(both);
            }
        }
        return sets;
    }

    private static void checkCount(int sets, Position at) {
        if (sets > MAX_SETS) {
            throw at.error(ErrorCode.LIMIT_EXCEEDED, "GROUP BY stands for more than the limit of 4,096 grouping sets");
        }
    }

    /** The keys, which are null where a set lacks them; for each key 1 if it does, else 0; and then the calls. */
    static Plan plan(Plan.Aggregate byAllKeys, List<BitSet> sets) {
        List<Expr> keys = byAllKeys.keys();
        List<Plan> branches = new ArrayList<>();
        for (BitSet set : sets) {
            Plan groups = new Plan.Aggregate(
                    byAllKeys.input(), set.stream().mapToObj(keys::get).toList(), byAllKeys.calls());
            Iterator<Expr> own = Plan.columnsOf(groups.types()).iterator();
            List<Expr> columns = new ArrayList<>();
            for (int key = 0; key < keys.size(); key++) {
                columns.add(
                        set.get(key)
                                ? own.next()
                                : new Expr.Literal(keys.get(key).type(), null));
            }
            for (int key = 0; key < keys.size(); key++) {
                columns.add(Exprs.integer(set.get(key) ? 0 : 1));
            }
            own.forEachRemaining(columns::add);
            branches.add(new Plan.Project(groups, columns));
        }
        return new Union(branches);
    }
}
