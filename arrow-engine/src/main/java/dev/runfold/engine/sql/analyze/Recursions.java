package dev.runfold.engine.sql.analyze;

import com.google.common.collect.Iterables;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Recursion;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Source;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/** Plans one query of WITH RECURSIVE: the operands of its union before the last are the first round, and the last is the step. */
public final class Recursions {
    private final Select.Named query;
    private final Source.SetOperation union;
    private final List<Relation> first;
    private final Relation seed;
    private final Name name;

    /** What the nodes of one recursion have in common. Compared by identity. */
    static final class Name {
        final Plan seed;

        Name(Plan seed) {
            this.seed = seed;
        }
    }

    /** The query must be {@link #isUnion a union}. */
    public Recursions(Select.Named query, Function<Select, Relation> planner) {
        this.query = query;
        union = (Source.SetOperation) Objects.requireNonNull(query.query().from());
        int last = union.operators().size();
        first = union.operands().subList(0, last).stream().map(planner).toList();
        seed = SetOperations.plan(
                new Source.SetOperation(
                        union.operands().subList(0, last), union.operators().subList(0, last - 1), false),
                first);
        name = new Name(seed.plan());
    }

    public static boolean isUnion(Select select) {
        return select.from() instanceof Source.SetOperation operation
                && !operation.byName()
                && SetOperations.isUnion(Objects.requireNonNull(Iterables.getLast(operation.operators())));
    }

    /** What the step reads by the query's name. */
    public Relation previous() {
        return new Relation(new Recursion.Previous(name, seed.plan().types()), seed.names(), seed.depth(), seed.time());
    }

    public Select step() {
        return Objects.requireNonNull(Iterables.getLast(union.operands()));
    }

    /** A step that has not read the round before is the last operand of an ordinary union. */
    public Relation plan(Relation step, boolean recurs) {
        if (!recurs) {
            return SetOperations.plan(
                    union, Stream.concat(first.stream(), Stream.of(step)).toList());
        }
        List<DataType> types = seed.plan().types();
        boolean distinct = Iterables.getLast(union.operators()) == Source.SetOperator.UNION;
        checkTypes(step.plan(), types, distinct);
        return new Relation(
                new Recursion(seed.plan(), SetOperations.converted(step.plan(), types), distinct, name),
                seed.names(),
                Math.max(seed.depth(), step.depth()) + 1,
                seed.time());
    }

    /** The step was planned for the first round's types, so it cannot widen them. */
    private void checkTypes(Plan step, List<DataType> types, boolean distinct) {
        List<DataType> own = step.types();
        Position at = step().at();
        if (own.size() != types.size()) {
            throw at.error(
                    ErrorCode.INVALID_STATEMENT,
                    "this query has " + own.size() + " columns, and the first round of "
                            + query.name().text() + " has " + types.size());
        } else if (distinct && types.stream().anyMatch(DataType::isArray)) {
            throw at.error(ErrorCode.TYPE_MISMATCH, "only UNION ALL takes arrays, since UNION compares rows");
        }
        for (int column = 0; column < own.size(); column++) {
            DataType type = own.get(column);
            DataType wanted = types.get(column);
            if (type != wanted
                    && !(type == DataType.INT && wanted == DataType.FLOAT)
                    && SetOperations.flexible(step, column) == null) {
                throw at.error(
                        ErrorCode.TYPE_MISMATCH,
                        "column " + (column + 1) + " is " + type + " here and " + wanted + " in the first round of "
                                + query.name().text() + "; CAST one of them");
            }
        }
    }
}
