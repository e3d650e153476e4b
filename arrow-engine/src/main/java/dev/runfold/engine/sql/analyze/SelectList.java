package dev.runfold.engine.sql.analyze;

import com.google.common.base.Ascii;
import com.google.common.collect.Iterables;
import dev.runfold.engine.sql.ast.Order;
import dev.runfold.engine.sql.ast.Printer;
import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Limits;
import dev.runfold.error.ErrorCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A query's select list with its stars expanded, and what ordinals and aliases in the other clauses stand for. */
public final class SelectList {
    /** {@code aliased} is whether the name is any other than the one that SQL gives the term. */
    public record Output(Term term, String name, boolean aliased) {
        Output with(Term other) {
            return new Output(other, name, aliased);
        }
    }

    private static final int LONGEST_NAME = 255;

    private final Scope scope;
    private final Analysis analysis;
    private final List<Output> outputs = new ArrayList<>();
    private final Map<String, Term> byName = new HashMap<>();

    public SelectList(Select select, Scope scope, Analysis analysis) {
        this.scope = scope;
        this.analysis = analysis;
        for (Select.Item item : select.items()) {
            if (item.term() instanceof Term.Star star) {
                scope.expand(star).forEach(column -> outputs.add(unaliased(column)));
            } else {
                outputs.add(
                        item.alias() == null ? unaliased(item.term()) : new Output(item.term(), item.alias(), true));
            }
            Limits.checkColumns(outputs.size(), item.term().at());
        }
        Stream.concat(outputs.stream().filter(Output::aliased), outputs.stream())
                .forEach(output -> byName.putIfAbsent(output.name(), output.term()));
    }

    /** Gives each later use of a name the first free suffix of _1, _2 and so on. */
    public static List<Output> withUniqueNames(List<Output> outputs) {
        Set<String> taken = outputs.stream().map(Output::name).collect(Collectors.toCollection(HashSet::new));
        Map<String, Integer> uses = new HashMap<>();
        List<Output> unique = new ArrayList<>();
        for (Output output : outputs) {
            String name = output.name();
            if (uses.putIfAbsent(name, 0) != null) {
                do {
                    name = output.name() + "_" + uses.merge(output.name(), 1, Integer::sum);
                } while (!taken.add(name));
            }
            unique.add(name.equals(output.name()) ? output : new Output(output.term(), name, true));
        }
        return unique;
    }

    public List<Output> outputs() {
        return outputs;
    }

    public Output unaliased(Term term) {
        Scope.Entry column = scope.entry(term);
        if (term instanceof Term.Call call
                && call.function().equals("struct_extract")
                && Iterables.getLast(call.args(), null) instanceof Term.Literal field
                && field.value() instanceof String name) {
            return new Output(term, name, false);
        }
        return new Output(term, column != null ? column.name() : textOf(term), false);
    }

    /** What a column that is computed, and has no alias, is called. */
    static String textOf(Term term) {
        return Ascii.truncate(Printer.columnName(term), LONGEST_NAME, "...");
    }

    /** The keys of ORDER BY, with ALL written out as each position of the select list. */
    public List<Order> sortKeys(List<Order> orderBy) {
        if (orderBy.size() != 1 || !isAll(orderBy.get(0).term())) {
            return orderBy;
        }
        Order all = orderBy.get(0);
        return LongStream.rangeClosed(1, outputs.size())
                .mapToObj(position -> all.with(new Term.Literal(all.term().at(), position)))
                .toList();
    }

    private boolean isAll(Term term) {
        return term instanceof Term.Name all
                && all.text().equalsIgnoreCase("all")
                && !scope.has(all)
                && named(all) == null;
    }

    /** In GROUP BY a column comes before an alias of the same name. */
    public List<Term> groupKeys(List<Term> groupBy) {
        if (groupBy.size() == 1 && isAll(groupBy.get(0))) {
            return outputs.stream()
                    .map(Output::term)
                    .filter(term -> !followsGrouping(term) && !(term instanceof Term.Literal))
                    .toList();
        }
        return groupBy.stream().map(this::groupKey).toList();
    }

    private Term groupKey(Term term) {
        if (term instanceof Term.KeySets) {
            return term.mapArgs(this::groupKey);
        }
        refuseShadowedBucket(term);
        return term instanceof Term.Literal ordinal ? ordinal(ordinal, "GROUP BY") : withAliases(term, name -> true);
    }

    /** With the column as the key, each time would be a group of its own, shown under its bucket's start. */
    private void refuseShadowedBucket(Term key) {
        if (key instanceof Term.Name name
                && scope.has(name)
                && named(name) instanceof Term.Call call
                && TimeFunctions.BUCKETS.contains(call.function())
                && !Aggregates.occurIn(call)) {
            int position =
                    1 + Iterables.indexOf(outputs, output -> output.name().equals(name.text()));
            throw name.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            name.text() + " is both a column and the alias of " + TermBinder.shown(call)
                                    + "; write GROUP BY " + position + " for the buckets, or choose another alias");
        }
    }

    /** In ORDER BY a lone name is an alias before it is a column. Null if the term is no ordinal and no such name. */
    public @Nullable Term sortedOutput(Term term) {
        return term instanceof Term.Literal ordinal ? ordinal(ordinal, "ORDER BY") : named(term);
    }

    /** Writes out the aliases outside aggregates and windows. A name stays a column if there is one and it {@code isUsable}. */
    public Term withAliases(Term term, Predicate<Term.Name> isUsable) {
        if (term instanceof Term.Name name) {
            Term output = scope.has(name) && isUsable.test(name) ? null : named(name);
            return output != null ? output : term;
        }
        return Aggregates.isCall(term) || term instanceof Term.Over
                ? term
                : term.mapArgs(arg -> withAliases(arg, isUsable));
    }

    /** Writes out the aliases within windows. Only a name that stands alone there gives way if it is a column that is not usable. */
    Term withAliasesInWindows(Term term, Predicate<Term.Name> isUsable) {
        return term instanceof Term.Over
                ? term.mapArgs(arg -> withAliases(arg, arg instanceof Term.Name ? isUsable : name -> true))
                : Windows.occurIn(term) ? term.mapArgs(arg -> withAliasesInWindows(arg, isUsable)) : term;
    }

    /** Whether a term has a call that is computed from the groups, or after them. */
    static boolean followsGrouping(Term term) {
        return term.contains(part -> Aggregates.isCall(part)
                || part instanceof Term.Over
                || GapFills.isFill(part)
                || Randoms.isCall(part)
                || GroupingSets.isCall(part));
    }

    private @Nullable Term named(Term term) {
        Term output = term instanceof Term.Name name
                        && name.kind() == null
                        && name.parts().size() == 1
                ? byName.get(name.text())
                : null;
        return output == null ? null : analysis.repeat(output);
    }

    private Term ordinal(Term.Literal literal, String clause) {
        if (literal.value() instanceof Long position && position >= 1 && position <= outputs.size()) {
            return analysis.repeat(outputs.get(position.intValue() - 1).term());
        }
        throw literal.at()
                .error(
                        ErrorCode.INVALID_STATEMENT,
                        "a constant in " + clause + " must be a position in the select list, from 1 to "
                                + outputs.size() + ", not " + TermBinder.shown(literal));
    }
}
