package dev.runfold.engine.sql.analyze;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.sql.ast.Position;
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
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Rewrites a query so that binding needs only exact names. It writes out COLUMNS and the changes to a star, gives each unquoted name the
 * spelling of what it means, and writes out the aliases that the select list and WHERE use.
 */
public final class SelectNames {
    private final TermBinder binder;
    /** What each alias so far stands for. As in DuckDB, a later one hides an earlier one of its name. */
    private final Map<String, Term> earlier = new HashMap<>();
    /** The aliases that {@link SelectList} may write out in windows, and those that it may in the clauses after WHERE. */
    private final Set<String> inWindows = new HashSet<>();

    private final Set<String> aliases = new HashSet<>();
    private int aliasesUsed;

    private SelectNames(TermBinder binder) {
        this.binder = binder;
    }

    public static Select resolve(Select select, TermBinder binder) {
        List<Select.Item> items = Stars.writtenOut(select.items(), binder);
        return binder.scope().isBydbql()
                ? select.rewritten(items, select.where(), UnaryOperator.identity())
                : new SelectNames(binder).rewrite(select, items);
    }

    /** A term outside a query's clauses, which can name only columns. */
    public static Term resolve(Term term, TermBinder binder) {
        return new SelectNames(binder).spelled(term, Set.of());
    }

    /** The one spelling of a name, or the name itself if it has none. Several are an error. */
    static Term.Name theOne(Term.Name name, List<Term.Name> spellings) {
        List<String> choices =
                spellings.stream().map(Printer::text).distinct().sorted().toList();
        if (choices.size() > 1) {
            throw name.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            "the name " + name.text() + " is ambiguous; write " + String.join(" or ", choices));
        }
        return spellings.isEmpty() ? name : spellings.get(0);
    }

    private Select rewrite(Select select, List<Select.Item> written) {
        for (Select.Item item : written) {
            Limits.checkColumns(aliases.size(), item.term().at());
            if (item.alias() != null && aliases.add(item.alias()) && !Windows.occurIn(item.term())) {
                inWindows.add(item.alias());
            }
        }
        List<Select.Item> items = new ArrayList<>();
        for (Select.Item item : written) {
            int usedBefore = aliasesUsed;
            Term term = withEarlier(item.term(), 0);
            // A column without an alias is named by its own text, and not by what that stands for.
            boolean needsName = item.alias() == null
                    && aliasesUsed > usedBefore
                    && !(item.term() instanceof Term.Name field && field.parts().size() > 1);
            boolean isOtherTime = isTime(item.term())
                    && term instanceof Term.Name own
                    && !own.text().equalsIgnoreCase(Column.TIME.name());
            String alias = item.alias() == null && isOtherTime ? Column.TIME.name() : item.alias();
            items.add(new Select.Item(term, needsName ? SelectList.textOf(item.term()) : alias));
            if (item.alias() != null) {
                earlier.put(item.alias(), term);
            }
        }
        return select.rewritten(
                items,
                select.where() == null ? null : withEarlier(Stars.forAll(select.where(), binder), 0),
                term -> term instanceof Term.Name name && name.isWord("all") ? term : spelled(term, aliases));
    }

    /** One of the query's own columns comes before an alias. */
    private Term withEarlier(Term term, int depth) {
        if (term instanceof Term.Over) {
            return spelled(term, inWindows);
        }
        if (!(term instanceof Term.Name written)) {
            return term.mapParts(part -> withEarlier(part, depth + 1));
        }
        boolean isOwn = binder.scope().has(written)
                || TimeFunctions.clockReading(written.text()) != null
                || !binder.scope().spellings(written).isEmpty();
        Term.Name name = spelled(written, isOwn ? Set.of() : earlier.keySet());
        Term aliased = !isOwn && mayBeAlias(name) ? earlier.get(name.text()) : null;
        if (aliased == null) {
            return within(name, earlier.keySet(), struct -> withEarlier(struct, depth));
        } else if (meansOuterColumn(name, aliased)) {
            return name;
        }
        aliasesUsed++;
        count(aliased, depth, name.at());
        return aliased;
    }

    /** Where a name is both an alias and a column of a query around this one, the standard takes the column and DuckDB the alias. */
    private boolean meansOuterColumn(Term.Name name, Term aliased) {
        if (!isKnown(name)) {
            return false;
        }
        boolean isThatColumn =
                aliased instanceof Term.Name other && other.text().equals(name.text());
        // A stored view keeps the meaning that it has always had.
        if (isThatColumn
                || SelectList.followsGrouping(aliased)
                || !binder.analysis().views().isEmpty()) {
            return true;
        }
        throw name.at()
                .error(
                        ErrorCode.INVALID_STATEMENT,
                        name.text()
                                + " is both an alias and a column of the query around this one; qualify the column, or choose another alias");
    }

    /** Each alias may use the one before, so terms can grow past any limit that the parser has checked. */
    private void count(Term term, int depth, Position at) {
        binder.analysis().countTerm(at);
        Limits.checkNesting(depth, at);
        term.mapParts(part -> {
            count(part, depth + 1, at);
            return part;
        });
    }

    private Term spelled(Term term, Set<String> usable) {
        if (term instanceof Term.Name name) {
            return within(spelled(name, usable), usable, struct -> struct);
        }
        return term.mapParts(part -> Aggregates.isCall(term) ? withEarlier(part, 0) : spelled(part, usable));
    }

    private Term.Name spelled(Term.Name name, Set<String> usable) {
        if (isKnown(name) || (mayBeAlias(name) && usable.contains(name.text()))) {
            return name;
        }
        List<Term.Name> alike = usable.stream()
                .filter(alias -> mayBeAlias(name))
                .map(name::spelledAs)
                .filter(Objects::nonNull)
                .toList();
        List<Term.Name> columns =
                alike.isEmpty() ? binder.spellings(name) : binder.scope().spellings(name);
        List<Term.Name> all = Stream.concat(columns.stream(), alike.stream()).toList();
        Scope scope = binder.scope();
        // Where nothing else is called time, that is the time column, whatever its name.
        return all.isEmpty() && isTime(name) && scope.time() >= 0
                ? scope.nameOf(scope.time(), name.at())
                : theOne(name, all);
    }

    /** The field or the row that an unknown name means, or else the name. */
    private Term within(Term.Name name, Set<String> usable, Function<Term.Name, Term> resolve) {
        if (isKnown(name) || (mayBeAlias(name) && usable.contains(name.text()))) {
            return name;
        }
        Term meant = Structs.resolve(name, binder.scope(), written -> {
            Term.Name start = spelled(written, usable);
            Scope.Entry column = binder.sees(start) ? binder.scopeOf(start).entry(start) : null;
            boolean mayBeStruct = column != null
                    ? column.type().isStruct()
                    : mayBeAlias(start)
                            && usable.contains(start.text())
                            && start.among(binder.scope().qualifiers()) == null;
            return mayBeStruct ? resolve.apply(start) : null;
        });
        return meant == null ? name : meant;
    }

    private static boolean isTime(Term term) {
        return term instanceof Term.Name name && mayBeAlias(name) && name.isWord(Column.TIME.name());
    }

    private boolean isKnown(Term.Name name) {
        Correlation outer = binder.subqueries().correlation();
        return binder.scope().has(name)
                || (outer != null && outer.encloses(name))
                || TimeFunctions.clockReading(name.text()) != null;
    }

    private static boolean mayBeAlias(Term.Name name) {
        return name.kind() == null && name.parts().size() == 1;
    }
}
