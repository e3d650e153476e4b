package dev.runfold.engine.sql.ast;

import dev.runfold.engine.catalog.Column;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** An expression as it was written, before names are resolved and types are known. */
public sealed interface Term {
    Position at();

    /**
     * A column or alias. {@code kind} is what {@code ::tag} or {@code ::field} asks for.
     *
     * @param unquoted has a bit for each part that was written without quotes, and so may differ in case from what it names
     */
    record Name(Position at, List<String> parts, Column.@Nullable Kind kind, int unquoted) implements Term {
        /** A name that only matches exactly. */
        public Name(Position at, List<String> parts, Column.@Nullable Kind kind) {
            this(at, parts, kind, 0);
        }

        public static Name of(Position at, String name) {
            return new Name(at, List.of(name), null);
        }

        public static Name inAnyCase(Position at, String name) {
            return new Name(at, List.of(name), null, 1);
        }

        /** The time column, whatever else is called {@code time}. */
        public static Name time(Position at) {
            return new Name(at, List.of(Column.TIME.name()), Column.Kind.TIME);
        }

        public String text() {
            return String.join(".", parts);
        }

        public Name withKind(Column.Kind other) {
            return new Name(at, parts, other, unquoted);
        }

        /** One part as a name of its own. */
        public Name part(int index) {
            return new Name(at, List.of(parts.get(index)), null, unquoted >> index & 1);
        }

        /** Whether this is one word without quotes, which could be a keyword. */
        public boolean isWord(String word) {
            return parts.size() == 1 && unquoted != 0 && text().equalsIgnoreCase(word);
        }

        /** This name as {@code known} spells it; null if they differ in more than the case of unquoted parts. */
        public @Nullable Name spelledAs(String known) {
            if (!known.equalsIgnoreCase(text())) {
                return null;
            }
            List<String> spelled = new ArrayList<>();
            int start = 0;
            for (String part : parts) {
                String own = known.substring(start, start + part.length());
                if ((unquoted >> spelled.size() & 1) == 0 && !own.equals(part)) {
                    return null;
                }
                spelled.add(own);
                start += part.length() + 1;
            }
            return new Name(at, spelled, kind);
        }

        /** This name if it is known, else the one known name that differs only in case, else null. */
        public @Nullable String among(Collection<String> known) {
            if (known.contains(text())) {
                return text();
            }
            List<String> alike = known.stream()
                    .filter(other -> spelledAs(other) != null)
                    .distinct()
                    .toList();
            return alike.size() == 1 ? alike.get(0) : null;
        }
    }

    /** The value is a Long, BigDecimal, Double, Boolean, String, ByteString or null. */
    record Literal(Position at, @Nullable Object value) implements Term {}

    /** A variable of a lambda, by its name in lower case. */
    record Variable(Position at, String name) implements Term {}

    /** Counted from 0. */
    record Parameter(Position at, int index) implements Term {}

    /** {@code *} or {@code qualifier.*}. */
    record Star(Position at, @Nullable Name qualifier, List<Change> changes) implements Term {
        /** The function that repeats an item of a select list for each of some columns. */
        public static final String COLUMNS = "columns";

        public Star(Position at) {
            this(at, null, List.of());
        }

        /** What EXCLUDE does to a column if it has neither value nor alias, REPLACE if it has both, and else RENAME. */
        public record Change(
                Name column, @Nullable Term value, @Nullable String alias) {}
    }

    /** A part of GROUP BY that stands for sets of keys. A list is one set. */
    record KeySets(Position at, KeySets.Kind kind, List<Term> args) implements Term {
        /** The functions that tell which keys a row's set lacks. */
        public static final Set<String> FUNCTIONS = Set.of("grouping", "grouping_id");

        public enum Kind {
            LIST,
            ROLLUP,
            CUBE,
            GROUPING_SETS
        }
    }

    record Operation(Position at, Operator operator, List<Term> args) implements Term {
        public static Operation of(Position at, Operator operator, Term... args) {
            return new Operation(at, operator, List.of(args));
        }
    }

    /** A scalar or aggregate function, by its lower-case name. {@code order} also stands for WITHIN GROUP. */
    record Call(
            Position at,
            String function,
            List<Term> args,
            boolean distinct,
            List<Order> order,
            @Nullable Term filter) implements Term {
        public Call(Position at, String function, List<Term> args, boolean distinct, List<Order> order) {
            this(at, function, args, distinct, order, null);
        }

        public static Call of(Position at, String function, Term... args) {
            return new Call(at, function, List.of(args), false, List.of());
        }
    }

    /** The type is in lower case. {@code INTERVAL '1h'} and {@code TIMESTAMP '...'} are casts too. TRY_CAST {@code tries}. */
    record Cast(Position at, Term value, String type, boolean tries) implements Term {
        public static final String INTERVAL = "interval";

        public Cast(Position at, Term value, String type) {
            this(at, value, type, false);
        }
    }

    /**
     * A query in an expression.
     *
     * @param operands how many values IN looks for
     * @param args those values; after them, analysis adds the columns that the query reads from outside
     */
    record Subquery(Position at, Subquery.Kind kind, Select query, int operands, List<Term> args) implements Term {
        /** The last five are true if the comparison holds for any row; IN is that for equality. */
        public enum Kind {
            SCALAR(null),
            EXISTS(null),
            IN(null),
            NE_ANY(Operator.NE),
            LT_ANY(Operator.LT),
            LE_ANY(Operator.LE),
            GT_ANY(Operator.GT),
            GE_ANY(Operator.GE);

            private final @Nullable Operator comparison;

            Kind(@Nullable Operator comparison) {
                this.comparison = comparison;
            }

            public @Nullable Operator comparison() {
                return comparison;
            }
        }
    }

    /** A call with OVER. Its {@link #args} are all that it reads of rows; the call itself is none of them, since it groups nothing. */
    record Over(Call call, boolean ignoresNulls, WindowClause window) implements Term {
        @Override
        public Position at() {
            return call.at();
        }

        @Override
        public List<Term> args() {
            List<Term> args = new ArrayList<>();
            mapArgs(arg -> {
                args.add(arg);
                return arg;
            });
            return args;
        }

        @Override
        public Over mapArgs(UnaryOperator<Term> replacement) {
            return new Over(
                    (Call) call.mapParts(replacement),
                    ignoresNulls,
                    new WindowClause(
                            window.partition().stream().map(replacement).toList(),
                            window.order().stream()
                                    .map(key -> key.with(replacement.apply(key.term())))
                                    .toList(),
                            window.frame()));
        }
    }

    /** A group key, aggregate or window's answer, by its position in the rows below. Only the analyzer makes these. */
    record Slot(Term written, int index, DataType type) implements Term {
        @Override
        public Position at() {
            return written.at();
        }
    }

    static Term field(Position at, Term struct, String name) {
        return Call.of(at, "struct_extract", struct, new Literal(at, name));
    }

    static Term named(Position at, String name, Term value) {
        return Operation.of(at, Operator.NAMED, new Literal(at, name), value);
    }

    /** The operands or arguments. */
    default List<Term> args() {
        return this instanceof Cast cast ? List.of(cast.value()) : List.of();
    }

    /** This term with each of its {@link #args} replaced. */
    default Term mapArgs(UnaryOperator<Term> replacement) {
        List<Term> args = new ArrayList<>();
        for (Term arg : args()) {
            args.add(replacement.apply(arg));
        }
        if (this instanceof Operation operation) {
            return new Operation(at(), operation.operator(), args);
        } else if (this instanceof KeySets sets) {
            return new KeySets(at(), sets.kind(), args);
        } else if (this instanceof Subquery subquery) {
            return new Subquery(at(), subquery.kind(), subquery.query(), subquery.operands(), args);
        } else if (this instanceof Call call) {
            return new Call(at(), call.function(), args, call.distinct(), call.order(), call.filter());
        }
        return this instanceof Cast cast ? new Cast(at(), args.get(0), cast.type(), cast.tries()) : this;
    }

    /** As {@link #mapArgs}, and replaces a call's order and filter too. */
    default Term mapParts(UnaryOperator<Term> replacement) {
        if (!(this instanceof Call call)) {
            return mapArgs(replacement);
        }
        Term filter = call.filter();
        return new Call(
                at(),
                call.function(),
                call.args().stream().map(replacement).toList(),
                call.distinct(),
                call.order().stream()
                        .map(key -> key.with(replacement.apply(key.term())))
                        .toList(),
                filter == null ? null : replacement.apply(filter));
    }

    /** Whether this term, or any term within it, passes the test. */
    default boolean contains(Predicate<Term> test) {
        for (Term arg : args()) {
            if (arg.contains(test)) {
                return true;
            }
        }
        return test.test(this)
                || (this instanceof Call call
                        && call.filter() != null
                        && call.filter().contains(test));
    }
}
