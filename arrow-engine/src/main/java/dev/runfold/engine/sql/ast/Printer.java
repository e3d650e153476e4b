package dev.runfold.engine.sql.ast;

import static java.util.stream.Collectors.joining;

import com.google.protobuf.ByteString;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.SqlText;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes a syntax tree as text that parses back to it. */
public final class Printer {
    private static final int OPERAND = Operator.CONCAT.precedence();

    private final StringBuilder out = new StringBuilder();

    private final boolean lowerCaseFunctions;
    private boolean bydbql;

    private Printer(boolean lowerCaseFunctions) {
        this.lowerCaseFunctions = lowerCaseFunctions;
    }

    public static String text(Term term) {
        return new Printer(false).term(term, 0).out.toString();
    }

    /** The name of a result column that has no alias, such as {@code sum(requests)}. */
    public static String columnName(Term term) {
        return new Printer(true).term(term, 0).out.toString();
    }

    private Printer select(Select select) {
        boolean outer = bydbql;
        bydbql = select.isBydbql();
        list(
                select.with().stream().anyMatch(Select.Named::mayRecur) ? "WITH RECURSIVE " : "WITH ",
                select.with(),
                " ",
                named -> term(named.name(), 0)
                        .terms(" (", named.columns(), ")")
                        .add(" AS (")
                        .select(named.query())
                        .add(")"));
        if (select.from() instanceof Source.ValueRows values) {
            list("VALUES ", values.rows(), "", row -> terms("(", row, ")"));
        } else if (select.from() instanceof Source.SetOperation operation) {
            add("(").select(operation.operands().get(0));
            for (int nth = 0; nth < operation.operators().size(); nth++) {
                add(") " + words(operation.operators().get(nth)) + (operation.byName() ? " BY NAME (" : " ("))
                        .select(operation.operands().get(nth + 1));
            }
            add(")");
        } else {
            clauses(select);
        }
        orders(select.orderBy())
                .clause(select.keepsTies() ? " FETCH FIRST " : " LIMIT ", select.limit())
                .clause(" OFFSET ", select.offset());
        bydbql = outer;
        return add(select.traced() ? " WITH QUERY_TRACE" : "");
    }

    private void clauses(Select select) {
        add(select.distinct() ? "SELECT DISTINCT " : "SELECT ");
        terms("DISTINCT ON (", select.picking().distinctOn(), ") ");
        Select.Top top = select.top();
        if (top != null) {
            add("TOP ")
                    .term(top.count(), 0)
                    .add(" ")
                    .term(top.rank().term(), 0)
                    .add(top.rank().descending() ? " DESC" : " ASC");
        } else if (select.items().isEmpty()) {
            add("()");
        }
        items(top == null ? "" : ", ", select.items(), "");
        if (select.from() != null) {
            add(" FROM ").source(select.from(), List.of());
        }
        clause(" WHERE ", select.where()).terms(" GROUP BY ", select.groupBy(), "");
        clause(" HAVING ", select.having()).clause(" QUALIFY ", select.picking().qualify());
    }

    /** {@code columns} are the names that follow the alias. */
    private Printer source(Source source, List<Term.Name> columns) {
        if (source instanceof Source.ByName named) {
            return term(named.name(), 0)
                    .alias(named.alias())
                    .terms(" (", columns, ")")
                    .terms(" ON (", named.stages(), ") STAGES");
        } else if (source instanceof Source.InGroups in) {
            return clause("MEASURE ", in.measure())
                    .terms(" IN ", in.groups(), "")
                    .terms(" ON (", in.stages(), ") STAGES");
        } else if (source instanceof Source.Nested nested) {
            return add(nested.lateral() ? "LATERAL (" : "(")
                    .select(nested.query())
                    .add(")")
                    .alias(nested.alias())
                    .terms(" (", columns, ")");
        } else if (source instanceof Source.Summary summary) {
            return add(summary.statistics() ? "(SUMMARIZE (" : "(DESCRIBE (")
                    .select(summary.query())
                    .add("))")
                    .alias(summary.alias())
                    .terms(" (", columns, ")");
        } else if (source instanceof Source.TableFunction function) {
            return term(function.call(), 0).alias(function.alias()).terms(" (", columns, ")");
        } else if (source instanceof Source.Renamed renamed) {
            return source(renamed.source(), renamed.columns());
        } else if (source instanceof Source.Pivot pivot) {
            source(pivot.source(), List.of()).items(" PIVOT (", pivot.aggregates(), " FOR");
            pivot.on().forEach(on -> clause(" ", on.term()).items(" IN (", on.values(), ")"));
            return terms(" GROUP BY ", pivot.keys(), "")
                    .add(")")
                    .alias(pivot.alias())
                    .terms(" (", columns, ")");
        } else if (source instanceof Source.Unpivot unpivot) {
            return source(unpivot.source(), List.of())
                    .add(unpivot.keepsNulls() ? " UNPIVOT INCLUDE NULLS (" : " UNPIVOT (")
                    .items(name(unpivot.value()) + " FOR " + name(unpivot.name()) + " IN (", unpivot.columns(), "))")
                    .alias(unpivot.alias())
                    .terms(" (", columns, ")");
        }
        Source.Joined join = (Source.Joined) source;
        List<Term.Name> using = join.using();
        boolean enclosed = join.right() instanceof Source.Joined;
        source(join.left(), List.of()).add(using != null && using.isEmpty() ? " NATURAL " : " ");
        add(words(join.kind()) + (enclosed ? " JOIN (" : " JOIN ")).source(join.right(), List.of());
        return add(enclosed ? ")" : "")
                .clause(" ON ", join.on())
                .terms(" USING (", using == null ? List.of() : using, ")");
    }

    private static String words(Enum<?> keywords) {
        return keywords.name().replace('_', ' ');
    }

    private Printer term(Term term, int precedence) {
        if (term instanceof Term.Name name) {
            add(path(name.parts()));
            return add(name.kind() == Column.Kind.TAG ? "::tag" : name.kind() == Column.Kind.FIELD ? "::field" : "");
        } else if (term instanceof Term.Literal literal) {
            return add(literal(literal.value()));
        } else if (term instanceof Term.Variable variable) {
            return add(name(variable.name()));
        } else if (term instanceof Term.Parameter) {
            return add("?");
        } else if (term instanceof Term.Star star) {
            return star(star);
        } else if (term instanceof Term.KeySets sets) {
            return add(sets.kind() == Term.KeySets.Kind.LIST ? "(" : words(sets.kind()) + " (")
                    .terms("", sets.args(), "")
                    .add(")");
        } else if (term instanceof Term.Call call) {
            add(lowerCaseFunctions ? call.function() : call.function().toUpperCase(Locale.ROOT));
            return add(call.distinct() ? "(DISTINCT " : "(")
                    .terms("", call.args(), "")
                    .orders(call.order())
                    .add(")")
                    .filter(call.filter());
        } else if (term instanceof Term.Over over) {
            return term(over.call(), 0)
                    .add(over.ignoresNulls() ? " IGNORE NULLS" : "")
                    .window(over.window());
        } else if (term instanceof Term.Subquery subquery) {
            boolean in = subquery.operands() > 0;
            Operator comparison = subquery.kind().comparison();
            if (in) {
                terms(
                        "((",
                        subquery.args().subList(0, subquery.operands()),
                        comparison == null ? ") IN " : ") " + comparison.symbol() + " ANY ");
            }
            return add(subquery.kind() == Term.Subquery.Kind.EXISTS ? "EXISTS (" : "(")
                    .select(subquery.query())
                    .add(in ? "))" : ")");
        } else if (term instanceof Term.Cast cast) {
            String type = cast.type().toUpperCase(Locale.ROOT);
            return cast.value() instanceof Term.Literal literal
                            && literal.value() instanceof String
                            && !cast.tries()
                            && type.matches("INTERVAL|TIMESTAMP|DATE")
                    ? add(type + " ").term(literal, 0)
                    : add(cast.tries() ? "TRY_CAST(" : "CAST(")
                            .term(cast.value(), 0)
                            .add(" AS " + type + ")");
        } else if (term instanceof Term.Operation operation) {
            boolean enclosed = operation.operator().precedence() < precedence;
            return add(enclosed ? "(" : "")
                    .operation(operation.operator(), operation.args())
                    .add(enclosed ? ")" : "");
        }
        return term(((Term.Slot) term).written(), precedence);
    }

    private Printer operation(Operator operator, List<Term> args) {
        String infix = " " + operator.symbol() + " ";
        return switch (operator) {
            case NOT ->
                args.get(0) instanceof Term.Operation test && test.operator() == Operator.IS_NULL
                        ? term(test.args().get(0), OPERAND).add(" IS NOT NULL")
                        : add("NOT ").term(args.get(0), operator.precedence());
            case NEGATE -> add("-(").term(args.get(0), 0).add(")");
            case IS_NULL -> term(args.get(0), OPERAND).add(" IS NULL");
            case BETWEEN ->
                term(args.get(0), OPERAND)
                        .add(infix)
                        .term(args.get(1), OPERAND)
                        .add(" AND ")
                        .term(args.get(2), OPERAND);
            case IN, NOT_IN, HAS_ALL ->
                term(args.get(0), OPERAND)
                        .add(infix + "(")
                        .terms("", args.subList(1, args.size()), "")
                        .add(")");
            case LIKE, ILIKE -> {
                term(args.get(0), OPERAND).add(infix).term(args.get(1), OPERAND);
                yield args.size() > 2 ? add(" ESCAPE ").term(args.get(2), OPERAND) : this;
            }
            case MATCH ->
                term(args.get(0), OPERAND)
                        .terms(" MATCH((", args.subList(3, args.size()), ")")
                        .terms(", ", args.subList(1, 3), ")");
            case ARRAY -> add("ARRAY[").terms("", args, "").add("]");
            case NAMED ->
                add(name(String.valueOf(((Term.Literal) args.get(0)).value())) + infix)
                        .term(args.get(1), 0);
            case LAMBDA ->
                terms("lambda ", args.subList(0, args.size() - 1), ": ").term(args.get(args.size() - 1), 0);
            case WITH_TIES -> term(args.get(0), OPERAND).add(" ROWS WITH TIES");
            case ROW -> terms("(", args, ")");
            case CASE -> add("CASE").branches(args);
            case CASE_OF -> clause("CASE ", args.get(0)).branches(args.subList(1, args.size()));
            default -> {
                boolean comparison = operator.precedence() == Operator.EQ.precedence();
                term(args.get(0), operator.precedence() + (comparison ? 1 : 0));
                for (Term arg : args.subList(1, args.size())) {
                    add(infix).term(arg, operator.precedence() + 1);
                }
                yield this;
            }
        };
    }

    private Printer star(Term.Star star) {
        add(star.qualifier() == null ? "*" : path(star.qualifier().parts()) + ".*");
        List<Term> excluded = new ArrayList<>();
        List<Select.Item> replaced = new ArrayList<>();
        List<Select.Item> renamed = new ArrayList<>();
        for (Term.Star.Change change : star.changes()) {
            if (change.value() != null) {
                replaced.add(new Select.Item(change.value(), change.alias()));
            } else if (change.alias() != null) {
                renamed.add(new Select.Item(change.column(), change.alias()));
            } else {
                excluded.add(change.column());
            }
        }
        return terms(" EXCLUDE (", excluded, ")")
                .items(" REPLACE (", replaced, ")")
                .items(" RENAME (", renamed, ")");
    }

    private Printer items(String before, List<Select.Item> items, String after) {
        return list(before, items, after, item -> term(item.term(), 0).alias(item.alias()));
    }

    private Printer window(WindowClause window) {
        int open = add(" OVER (").out.length();
        terms(" PARTITION BY ", window.partition(), "").orders(window.order());
        WindowClause.Frame frame = window.frame();
        if (frame != null) {
            add(" " + frame.unit() + " BETWEEN")
                    .bound(frame.start())
                    .add(" AND")
                    .bound(frame.end())
                    .add(frame.exclusion().clause());
        }
        // Each clause begins with a space, which the first does not need.
        out.delete(open, open + 1);
        return add(")");
    }

    private Printer bound(WindowClause.Bound bound) {
        return clause(" ", bound.offset()).add(" " + bound.edge());
    }

    private Printer filter(@Nullable Term condition) {
        return condition == null ? this : clause(" FILTER (WHERE ", condition).add(")");
    }

    private Printer branches(List<Term> args) {
        for (int i = 0; i + 1 < args.size(); i += 2) {
            clause(" WHEN ", args.get(i)).clause(" THEN ", args.get(i + 1));
        }
        Term otherwise = args.get(args.size() - 1);
        boolean implied = otherwise instanceof Term.Literal literal && literal.value() == null;
        return clause(" ELSE ", implied ? null : otherwise).add(" END");
    }

    private static String literal(@Nullable Object value) {
        if (value instanceof String text) {
            return SqlText.string(text);
        } else if (value instanceof ByteString bytes) {
            return "X'" + HexFormat.of().formatHex(bytes.toByteArray()) + "'";
        } else if (value instanceof BigDecimal decimal && decimal.scale() == 0) {
            return decimal + ".0";
        }
        return String.valueOf(value).toUpperCase(Locale.ROOT);
    }

    private String path(List<String> parts) {
        return parts.stream().map(this::name).collect(joining("."));
    }

    /** BydbQL reads double quotes as a string in most places. */
    private String name(String name) {
        String text = SqlText.name(name);
        return bydbql && !text.equals(name) ? "`" + name.replace("`", "``") + "`" : text;
    }

    private Printer alias(@Nullable String alias) {
        return alias == null ? this : add(" AS " + name(alias));
    }

    private Printer orders(List<Order> orders) {
        return list(
                " ORDER BY ",
                orders,
                "",
                order -> term(order.term(), 0)
                        .add(order.descending() ? " DESC" : "")
                        .add(order.nullsFirst() ? " NULLS FIRST" : ""));
    }

    private Printer clause(String keyword, @Nullable Term term) {
        return term == null ? this : add(keyword).term(term, 0);
    }

    private Printer terms(String before, List<? extends Term> terms, String after) {
        return list(before, terms, after, term -> term(term, 0));
    }

    /** Writes nothing for an empty list. */
    private <T> Printer list(String before, List<T> elements, String after, Consumer<T> writer) {
        for (int i = 0; i < elements.size(); i++) {
            add(i == 0 ? before : ", ");
            writer.accept(elements.get(i));
        }
        return add(elements.isEmpty() ? "" : after);
    }

    private Printer add(String text) {
        out.append(text);
        return this;
    }
}
