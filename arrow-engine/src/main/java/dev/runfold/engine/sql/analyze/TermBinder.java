package dev.runfold.engine.sql.analyze;

import static java.util.Objects.requireNonNull;

import dev.runfold.engine.catalog.Durations;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.expr.Binder;
import dev.runfold.engine.expr.Casts;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Printer;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Limits;
import dev.runfold.engine.sql.parse.Messages;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Resolves a term's names and gives it a type. Aggregates have been taken out before; see {@link Grouping}. */
public final class TermBinder {
    private final Analysis analysis;
    private final Scope scope;
    private final boolean bydbqlFilter;
    private final Subqueries subqueries;
    private final Map<String, Expr> variables = new HashMap<>();
    private TimeKinds timeKinds = new TimeKinds(this);

    /** {@code bydbqlFilter} turns on the conventions of BydbQL's WHERE: relative times, and != that matches null. */
    public TermBinder(Analysis analysis, Scope scope, boolean bydbqlFilter) {
        this(analysis, scope, bydbqlFilter, Subqueries.NONE);
    }

    public TermBinder(Analysis analysis, Scope scope, boolean bydbqlFilter, Subqueries subqueries) {
        this.subqueries = subqueries;
        this.analysis = analysis;
        this.scope = scope;
        this.bydbqlFilter = bydbqlFilter;
    }

    public Analysis analysis() {
        return analysis;
    }

    public Scope scope() {
        return scope;
    }

    /** A binder for terms in which slots have replaced all columns, and whose rows have no time or series to go by. */
    public TermBinder overGroups() {
        TermBinder groups = new TermBinder(analysis, Scope.EMPTY, false, subqueries);
        groups.timeKinds = timeKinds;
        return groups;
    }

    TimeKinds timeKinds() {
        return timeKinds;
    }

    /** The variables of the lambdas around the term that is being bound, by name. */
    Map<String, Expr> variables() {
        return variables;
    }

    Subqueries subqueries() {
        return subqueries;
    }

    /** Whether a name is a column of this query or of one around it. */
    boolean sees(Term.Name name) {
        Correlation outer = subqueries.correlation();
        return scope.has(name) || (outer != null && outer.has(name));
    }

    /** The columns that differ from a name only in case: those of this query, or else of the nearest one around it. */
    List<Term.Name> spellings(Term.Name name) {
        Correlation outer = subqueries.correlation();
        List<Term.Name> own = scope.spellings(name);
        return outer == null || !own.isEmpty() || scope.isBydbql() ? own : outer.spellings(name);
    }

    /** The scope that has the column that a term names: this one, unless only that of a query around it does. */
    Scope scopeOf(Term term) {
        Correlation outer = subqueries.correlation();
        return outer != null && term instanceof Term.Name name && !scope.has(name) ? outer.scopeOf(name) : scope;
    }

    boolean isBydbqlFilter() {
        return bydbqlFilter;
    }

    /** The term in its own type; STRING if it has none. */
    public Expr bind(Term term) {
        return settle(operand(term), DataType.STRING);
    }

    /** {@code place} completes "... must be INT" in an error. */
    public Expr bind(Term term, DataType type, String place) {
        if (type == DataType.STRING) {
            refuseUnquotedText(term);
        }
        return convert(operand(term), type, place);
    }

    Expr constant(Term term, DataType type, String place) {
        Expr expr = bind(term, type, place);
        if (!Exprs.isConstant(expr)) {
            throw term.at().error(ErrorCode.INVALID_STATEMENT, place + " must be a constant, not " + shown(term));
        }
        return expr;
    }

    /** Where text is due, a name that is no column is most likely text in the wrong quotes, or in none. */
    void refuseUnquotedText(Term term) {
        if (term instanceof Term.Name name
                && name.kind() == null
                && !sees(name)
                && TimeFunctions.clockReading(name.text()) == null) {
            RunfoldException unknown = scope.unknown(name);
            throw new RunfoldException(
                    unknown.code(),
                    unknown.getMessage() + " (if it is text, write " + SqlText.string(Messages.brief(name.text()))
                            + ")");
        }
    }

    Operand operand(Term term) {
        analysis.countTerm(term.at());
        Expr bound = isFlexible(term) ? null : rigid(term);
        if (bound != null) {
            Limits.checkType(bound.type(), term.at());
        }
        return new Operand(term, bound);
    }

    List<Operand> operands(List<Term> terms) {
        List<Operand> operands = new ArrayList<>(terms.size());
        for (Term term : terms) {
            operands.add(operand(term));
        }
        return operands;
    }

    /** The operand in its own type, or in {@code fallback} if it has none. */
    Expr settle(Operand operand, DataType fallback) {
        return operand.bound() != null
                ? operand.bound()
                : convert(operand, isArray(operand.term()) ? DataType.STRING_ARRAY : fallback, "the value");
    }

    /** The one type that all the operands convert to; {@code fallback} if none of them has a type. */
    DataType commonType(List<Operand> operands, DataType fallback, String what) {
        Operand first = null;
        DataType common = null;
        for (Operand operand : operands) {
            DataType type = operand.type();
            if (type == null || type == common) {
                continue;
            }
            if (first == null || common == null) {
                first = operand;
                common = type;
            } else if (Casts.common(type, common) != null) {
                common = Casts.common(type, common);
            } else {
                throw operand.term()
                        .at()
                        .error(
                                ErrorCode.TYPE_MISMATCH,
                                what + " needs values of one type, but " + shown(first.term()) + " is " + first.type()
                                        + " and " + shown(operand.term()) + " is " + type + hint(common, type));
            }
        }
        return common != null
                ? common
                : operands.stream().anyMatch(operand -> isArray(operand.term())) ? DataType.STRING_ARRAY : fallback;
    }

    List<Expr> unify(List<Operand> operands, DataType fallback, String what) {
        DataType type = commonType(operands, fallback, what);
        return operands.stream()
                .map(operand -> convert(operand, type, "an operand of " + what))
                .toList();
    }

    /** As {@link #unify}, for operands that must be INT or FLOAT. */
    List<Expr> numbers(List<Operand> operands, String what) {
        for (Operand operand : operands) {
            DataType type = operand.type();
            if (type != null && !type.isNumeric()) {
                throw operand.term()
                        .at()
                        .error(
                                ErrorCode.TYPE_MISMATCH,
                                what + " needs INT or FLOAT, but " + shown(operand.term()) + " is " + type);
            }
        }
        return unify(operands, DataType.INT, what);
    }

    /** Converts only where no CAST is needed: INT to FLOAT, and a string literal or parameter to what it spells. */
    Expr convert(Operand operand, DataType type, String place) {
        Term term = operand.term();
        Expr bound = operand.bound();
        if (bound == null) {
            if (operand.isNull()) {
                return new Expr.Literal(type, null);
            } else if (isArray(term)) {
                return type.isArray()
                        ? array(term.args().stream().map(this::operand).toList(), type)
                        : convert(new Operand(term, bind(term)), type, place);
            }
            boolean relative = type == DataType.TIMESTAMP && bydbqlFilter;
            // Few drivers can send an interval, and all can send its text.
            bound = term instanceof Term.Parameter parameter
                    ? analysis.parameter(
                            parameter.index(), relative || type == DataType.INTERVAL ? DataType.STRING : type)
                    : Exprs.string((String) requireNonNull(((Term.Literal) term).value()));
            if (bound.type() == DataType.STRING && relative) {
                return TimeFunctions.relativeTime(bound, term.at());
            } else if (bound.type() == DataType.STRING && !type.isNested()) {
                return cast(bound, type, term.at());
            }
        }
        BigDecimal decimal = operand.decimal();
        if (bound.type() == type) {
            return bound;
        } else if (Casts.common(bound.type(), type) == type) {
            return cast(bound, type, term.at());
        } else if (decimal != null && type == DataType.INT && Comparisons.exactInteger(decimal) != null) {
            return Exprs.integer(decimal.longValueExact());
        }
        String hint = Casts.isPossible(bound.type(), type) && !(term instanceof Term.Literal)
                ? "; CAST converts it"
                : hint(type, bound.type());
        throw term.at()
                .error(
                        ErrorCode.TYPE_MISMATCH,
                        place + " must be " + type + ", but " + shown(term) + " is " + bound.type() + hint);
    }

    /** For a time or text that has lost its quotes, as it does in a shell, or a time given as a number. */
    private static String hint(DataType wanted, DataType found) {
        return found.isNumeric() && wanted == DataType.TIMESTAMP
                ? "; write a time in quotes, as '2026-01-01 09:00', or as TO_TIMESTAMP(seconds)"
                : found.isNumeric() && wanted == DataType.STRING ? "; text takes single quotes" : "";
    }

    public static String shown(Term term) {
        return Messages.brief(Printer.text(term));
    }

    /** Converts a literal now, so that an error has its position. */
    private static Expr cast(Expr value, DataType type, Position at) {
        if (value.type() == type || !(value instanceof Expr.Literal literal)) {
            return Exprs.cast(value, type);
        } else if (literal.value() instanceof Long integer && value.type() == DataType.INT && type == DataType.FLOAT) {
            return new Expr.Literal(type, (double) integer);
        } else if (literal.value() instanceof String text && type == DataType.TIMESTAMP) {
            return new Expr.Literal(type, at.locate(() -> Times.parse(text)));
        } else if (literal.value() instanceof String text && type == DataType.INTERVAL) {
            return new Expr.Literal(type, at.locate(() -> Durations.parse(text)));
        }
        return at.locate(() -> Binder.bind(Exprs.cast(value, type), List.of(), 0));
    }

    private boolean isFlexible(Term term) {
        if (term instanceof Term.Literal literal) {
            return literal.value() == null || literal.value() instanceof String;
        } else if (term instanceof Term.Parameter parameter) {
            DataType type = analysis.parameterType(parameter.index());
            return type == null || type == DataType.STRING;
        }
        return isArray(term) && term.args().stream().allMatch(element -> !isArray(element) && isFlexible(element));
    }

    private static boolean isArray(Term term) {
        return term instanceof Term.Operation operation && operation.operator() == Operator.ARRAY;
    }

    private Expr rigid(Term term) {
        if (term instanceof Term.Literal literal) {
            return literal(requireNonNull(literal.value()));
        } else if (term instanceof Term.Name name) {
            Correlation outer = subqueries.correlation();
            if (outer != null && !scope.has(name) && outer.has(name)) {
                return outer.resolve(name);
            }
            Expr clock = scope.has(name) ? null : TimeFunctions.clockReading(name.text());
            return clock != null ? clock : scope.resolve(name);
        } else if (term instanceof Term.Variable variable) {
            return Lambdas.valueOf(variable, this);
        } else if (term instanceof Term.Subquery subquery) {
            return subqueries.bind(subquery, this);
        } else if (term instanceof Term.Over) {
            throw term.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            shown(term)
                                    + " cannot stand here; a window belongs in the select list, QUALIFY or ORDER BY of the SQL form, and not inside an aggregate or another window");
        } else if (term instanceof Term.Slot slot) {
            return timeKinds.reference(slot);
        } else if (term instanceof Term.Parameter parameter) {
            return analysis.parameter(parameter.index(), DataType.STRING);
        } else if (term instanceof Term.Operation operation) {
            return new Operations(this).bind(operation);
        } else if (term instanceof Term.Call call) {
            return Functions.bind(call, this);
        } else if (term instanceof Term.Cast cast) {
            return Conversions.cast(cast, this);
        }
        throw term.at().error(ErrorCode.INVALID_STATEMENT, "* can stand only in a select list or in COUNT(*)");
    }

    private static Expr literal(Object value) {
        if (value instanceof Long) {
            return new Expr.Literal(DataType.INT, value);
        } else if (value instanceof Number number) {
            return new Expr.Literal(DataType.FLOAT, number.doubleValue());
        }
        return new Expr.Literal(value instanceof Boolean ? DataType.BOOL : DataType.BINARY, value);
    }

    /** Counts an operand that is used once more. */
    Operand repeat(Operand operand) {
        if (operand.bound() != null) {
            analysis.repeat(operand.bound(), operand.term().at());
        }
        return operand;
    }

    Expr array(List<Operand> elements, DataType type) {
        List<Expr> args = new ArrayList<>();
        List<Object> values = new ArrayList<>();
        for (Operand element : elements) {
            Expr arg = convert(element, type.element(), "an element of " + type);
            args.add(arg);
            if (arg instanceof Expr.Literal literal && literal.value() != null) {
                values.add(literal.value());
            }
        }
        return values.size() == args.size()
                ? new Expr.Literal(type, List.copyOf(values))
                : new Expr.Call(Op.ARRAY, args, type);
    }
}
