package dev.runfold.engine.sql.analyze;

import dev.runfold.engine.expr.Callee;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The columns of the query around a subquery that the subquery reads. */
public final class Correlation {
    private final TermBinder outer;
    private final boolean lateral;
    private final List<Term> names = new ArrayList<>();
    private final List<Expr> columns = new ArrayList<>();

    /** Stands in a subquery's plan for the {@code index}th of those columns. */
    record OuterColumn(int index, TimeKinds.Kind kind) implements Callee.Planned {
        /** An outer column for planning, where the kind of a time no longer matters. */
        static Expr of(int index, DataType type) {
            return of(index, type, TimeKinds.Kind.INSTANT);
        }

        /** An outer column as a call. Its dummy argument keeps it from being taken for a constant. */
        static Expr of(int index, DataType type, TimeKinds.Kind kind) {
            return new Expr.Call(new OuterColumn(index, kind), List.of(new Expr.ColumnRef(0, type)), type);
        }

        /** The expression with each outer column replaced, and each of its own columns too. */
        static Expr replace(Expr expr, IntFunction<Expr> outer, UnaryOperator<Expr> own) {
            if (!(expr instanceof Expr.Call call)) {
                return expr instanceof Expr.ColumnRef ? own.apply(expr) : expr;
            }
            return call.op() instanceof OuterColumn column
                    ? outer.apply(column.index())
                    : new Expr.Call(
                            call.op(),
                            call.args().stream()
                                    .map(arg -> replace(arg, outer, own))
                                    .toList(),
                            call.type());
        }

        /** Outer columns are equal if their indexes are. */
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof OuterColumn column && column.index == index;
        }

        @Override
        public int hashCode() {
            return index;
        }

        @Override
        public String name() {
            return "outer";
        }
    }

    /** {@code lateral} says that {@code outer} has the sources before a subquery of FROM. */
    public Correlation(TermBinder outer, boolean lateral) {
        this.lateral = lateral;
        this.outer = outer;
    }

    boolean has(Term.Name name) {
        return outer.sees(name);
    }

    List<Term.Name> spellings(Term.Name name) {
        return outer.scope().has(name) ? List.of(name) : outer.spellings(name);
    }

    /** As {@link #has}, without the sources before a subquery of FROM, which yield to all of that subquery's own names. */
    boolean encloses(Term.Name name) {
        Correlation further = outer.subqueries().correlation();
        return !lateral && (outer.scope().has(name) || (further != null && further.encloses(name)));
    }

    Scope scopeOf(Term.Name name) {
        return outer.scopeOf(name);
    }

    Expr resolve(Term.Name name) {
        Lambdas.requireNotHidden(name, outer);
        Expr column = outer.bind(name);
        if (!columns.contains(column)) {
            columns.add(column);
            names.add(name);
        }
        return OuterColumn.of(
                columns.indexOf(column), column.type(), outer.timeKinds().of(new Operand(name, column)));
    }

    /** The columns, over the rows of the query around. */
    List<Expr> columns() {
        return columns;
    }

    List<Term> names() {
        return names;
    }
}
