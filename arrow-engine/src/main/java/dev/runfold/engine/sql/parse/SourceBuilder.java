package dev.runfold.engine.sql.parse;

import static dev.runfold.engine.sql.parse.SelectBuilder.names;
import static dev.runfold.engine.sql.parse.TermBuilder.at;
import static dev.runfold.engine.sql.parse.TermBuilder.name;

import dev.runfold.engine.generated.SqlParser.AliasContext;
import dev.runfold.engine.generated.SqlParser.BareValuesContext;
import dev.runfold.engine.generated.SqlParser.ByNameContext;
import dev.runfold.engine.generated.SqlParser.DescribedContext;
import dev.runfold.engine.generated.SqlParser.EnclosedContext;
import dev.runfold.engine.generated.SqlParser.InGroupsContext;
import dev.runfold.engine.generated.SqlParser.JoinContext;
import dev.runfold.engine.generated.SqlParser.JoinedContext;
import dev.runfold.engine.generated.SqlParser.NestedContext;
import dev.runfold.engine.generated.SqlParser.PivotValuesContext;
import dev.runfold.engine.generated.SqlParser.ReshapedContext;
import dev.runfold.engine.generated.SqlParser.ReshapingContext;
import dev.runfold.engine.generated.SqlParser.SelectContext;
import dev.runfold.engine.generated.SqlParser.SourceContext;
import dev.runfold.engine.generated.SqlParser.StagesContext;
import dev.runfold.engine.generated.SqlParser.TableFunctionContext;
import dev.runfold.engine.generated.SqlParser.ValueContext;
import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Source;
import dev.runfold.engine.sql.ast.Source.JoinKind;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns the parse tree of a FROM clause into a {@link Source}. */
final class SourceBuilder {
    private static final Map<String, JoinKind> KINDS = Map.ofEntries(
            Map.entry("", JoinKind.INNER),
            Map.entry("INNER", JoinKind.INNER),
            Map.entry("LEFT", JoinKind.LEFT),
            Map.entry("RIGHT", JoinKind.RIGHT),
            Map.entry("FULL", JoinKind.FULL),
            Map.entry("CROSS", JoinKind.CROSS),
            Map.entry("SEMI", JoinKind.SEMI),
            Map.entry("ANTI", JoinKind.ANTI),
            Map.entry("ASOF", JoinKind.ASOF),
            Map.entry("ASOF INNER", JoinKind.ASOF),
            Map.entry("ASOF LEFT", JoinKind.ASOF_LEFT));

    private final TermBuilder terms;
    private final SelectBuilder queries;
    private int joins;

    SourceBuilder(TermBuilder terms, SelectBuilder queries) {
        this.terms = terms;
        this.queries = queries;
    }

    @Nullable
    Source from(SelectContext select) {
        InGroupsContext in = select.inGroups();
        if (in != null) {
            return new Source.InGroups(name(in.path()), names(in.names()), stageNames(in.stages()));
        }
        Source all = null;
        for (JoinedContext listed :
                select.from() == null ? List.<JoinedContext>of() : select.from().joined()) {
            Source next = joined(listed);
            all = all == null ? next : counted(new Source.Joined(at(listed), JoinKind.CROSS, all, next, null, null));
        }
        return all;
    }

    private Source joined(JoinedContext joined) {
        Source all = source(joined.source());
        if (joined.sample() != null) {
            all = Samples.of(all, joined.sample(), terms);
        }
        if (joined.reshaped() != null) {
            Limits.checkNesting(++joins, at(joined));
            all = reshaped(all, joined.reshaped());
        }
        for (JoinContext join : joined.join()) {
            all = counted(join(all, join));
        }
        return all;
    }

    /** Counts a join against the limit on nesting, since each is a level of the tree. */
    private Source counted(Source.Joined join) {
        Limits.checkNesting(++joins, join.at());
        return join;
    }

    private Source.Joined join(Source left, JoinContext join) {
        String written = join.JOIN_KIND().stream()
                .map(word -> word.getText().toUpperCase(Locale.ROOT))
                .collect(Collectors.joining(" "));
        boolean natural = written.startsWith("NATURAL");
        JoinKind kind = KINDS.get(written.replaceAll("^NATURAL ?|(?<=LEFT|RIGHT|FULL) OUTER$", ""));
        if (kind == null || (natural && kind == JoinKind.CROSS)) {
            throw at(join).error(
                            ErrorCode.SYNTAX_ERROR,
                            "there is no " + Messages.brief(written)
                                    + " JOIN; the kinds are INNER, LEFT, RIGHT, FULL, CROSS, SEMI, ANTI, ASOF and ASOF LEFT");
        }
        boolean hasCondition = join.expr() != null || join.names() != null;
        if (hasCondition == (natural || kind == JoinKind.CROSS)) {
            throw at(join).error(
                            ErrorCode.SYNTAX_ERROR,
                            hasCondition
                                    ? "a " + written + " JOIN takes neither ON nor USING"
                                    : "this join needs ON or USING; CROSS JOIN pairs all rows");
        }
        return new Source.Joined(
                at(join),
                kind,
                left,
                source(join.source()),
                join.expr() == null ? null : terms.term(join.expr()),
                natural || join.names() != null ? names(join.names()) : null);
    }

    private Source source(SourceContext source) {
        AliasContext written = source.getRuleContext(AliasContext.class, 0);
        String alias = written == null ? null : name(written.name()).text();
        Source plain;
        if (source instanceof ByNameContext named) {
            plain = new Source.ByName(name(named.path()), alias, stageNames(named.stages()));
        } else if (source instanceof NestedContext nested) {
            plain = new Source.Nested(queries.select(nested.query()), alias, nested.LATERAL() != null);
        } else if (source instanceof DescribedContext described) {
            plain = new Source.Summary(queries.rowsOf(described.path(), described.query()), false, alias);
        } else if (source instanceof BareValuesContext values) {
            plain = new Source.Nested(queries.values(values, values.tuple()), alias);
        } else if (source instanceof TableFunctionContext call) {
            String function = name(call.name()).text().toLowerCase(Locale.ROOT);
            if (!Source.TableFunction.NAMES.contains(function)) {
                throw at(call).error(
                                ErrorCode.UNKNOWN_NAME,
                                "there is no table function " + Messages.brief(function)
                                        + "; FROM can call generate_series, range and unnest"
                                        + (function.startsWith("read_") ? ", and runfold import loads a file" : ""));
            }
            plain = new Source.TableFunction(
                    new Term.Call(at(call), function, terms.terms(call.exprs()), false, List.of()), alias);
        } else {
            plain = joined(((EnclosedContext) source).joined());
            UnsupportedSyntax.checkEnclosed(plain);
        }
        return withColumnNames(plain, written);
    }

    private static Source withColumnNames(Source source, @Nullable AliasContext alias) {
        return alias == null || alias.names() == null ? source : new Source.Renamed(source, names(alias.names()));
    }

    /** PIVOT or UNPIVOT as a query of its own. */
    Source reshaping(ReshapingContext query) {
        Source rows = source(query.source());
        List<Select.Item> items = queries.items(query.item());
        if (query.PIVOT() != null) {
            Select.Item count = new Select.Item(Term.Call.of(at(query), "count", new Term.Star(at(query))), null);
            return new Source.Pivot(
                    at(query),
                    rows,
                    query.pivotOn().stream()
                            .map(each -> on(each.value(), each.pivotValues()))
                            .toList(),
                    items.isEmpty() ? List.of(count) : items,
                    terms.terms(query.exprs()),
                    null);
        } else if (query.INTO() == null) {
            return new Source.Unpivot(at(query), rows, items, "name", "value", false, null);
        } else if (!name(query.name(0)).isWord("name") || !name(query.name(2)).isWord("value")) {
            throw at(query.name(0)).error(ErrorCode.SYNTAX_ERROR, "expected INTO NAME column VALUE column");
        }
        return new Source.Unpivot(
                at(query),
                rows,
                items,
                name(query.name(1)).text(),
                name(query.name(3)).text(),
                false,
                null);
    }

    private Source reshaped(Source rows, ReshapedContext clause) {
        List<Select.Item> items = queries.items(clause.item());
        String alias =
                clause.alias() == null ? null : name(clause.alias().name()).text();
        List<Source.Pivot.On> on = IntStream.range(0, clause.value().size())
                .mapToObj(i -> on(clause.value(i), clause.pivotValues(i)))
                .toList();
        return withColumnNames(
                clause.PIVOT() != null
                        ? new Source.Pivot(at(clause), rows, on, items, terms.terms(clause.exprs()), alias)
                        : new Source.Unpivot(
                                at(clause),
                                rows,
                                items,
                                name(clause.name(1)).text(),
                                name(clause.name(0)).text(),
                                clause.INCLUDE() != null,
                                alias),
                clause.alias());
    }

    private Source.Pivot.On on(ValueContext value, @Nullable PivotValuesContext listed) {
        return new Source.Pivot.On(terms.term(value), listed == null ? List.of() : queries.items(listed.item()));
    }

    private static List<Term.Name> stageNames(@Nullable StagesContext stages) {
        return stages == null ? List.of() : names(stages.names());
    }
}
