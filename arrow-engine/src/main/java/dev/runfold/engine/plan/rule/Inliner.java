package dev.runfold.engine.plan.rule;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Fallibility;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.plan.logical.Plan;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Writes a projection's outputs into the expressions that read them, where that is harmless. */
final class Inliner {
    /** An output that is read twice is copied, so a chain of subqueries could double an expression at each level. */
    private static final int MAX_ADDED_TERMS = 256;

    /** As deep as a statement can nest an expression, which is what the stack is known to hold. */
    private static final int MAX_DEPTH = 200;

    /** One constant operand can decide these. */
    private static final Set<Op> CHOICES = EnumSet.of(Op.COALESCE, Op.CASE, Op.AND, Op.OR);

    private final List<Expr> outputs;
    private final @Nullable Shape[] shapes;
    private long addedTerms;
    private boolean makesFallibleConstant;

    /** {@code constant} is whether the expression reads no column, or may be simplified to one that reads none. */
    private record Shape(long terms, int depth, boolean constant) {}

    private Inliner(List<Expr> outputs) {
        this.outputs = outputs;
        shapes = new Shape[outputs.size()];
    }

    /**
     * What turns each of {@code readers} into an expression over the projection's input. Null if they would grow too
     * large, or if a call that can fail would become a constant, which is evaluated even when there is no row.
     */
    static @Nullable UnaryOperator<Expr> of(Plan.Project project, List<Expr> readers) {
        Inliner inliner = new Inliner(project.outputs());
        for (Expr reader : readers) {
            if (inliner.shape(reader, true).depth() > MAX_DEPTH + 1) {
                return null;
            }
        }
        return inliner.addedTerms > MAX_ADDED_TERMS || inliner.makesFallibleConstant
                ? null
                : reader -> reader.mapColumns(project.outputs()::get);
    }

    /** The shape of an output, or with {@code reader} that of a reader once the outputs are written into it. */
    private Shape shape(Expr expr, boolean reader) {
        if (reader && expr instanceof Expr.ColumnRef column) {
            return shapeOfOutput(column.index());
        }
        if (!(expr instanceof Expr.Call call)) {
            return new Shape(1, 1, !(expr instanceof Expr.ColumnRef));
        }
        long terms = 0;
        int depth = 0;
        boolean constant = true;
        boolean anyConstantOutput = false;
        for (Expr arg : call.args()) {
            Shape shape = shape(arg, reader);
            terms += shape.terms();
            depth = Math.max(depth, shape.depth());
            constant &= shape.constant();
            anyConstantOutput |= reader && shape.constant() && !arg.columns().isEmpty();
        }
        makesFallibleConstant |= reader && constant && !call.columns().isEmpty() && Fallibility.canFail(call);
        return new Shape(terms + 1, depth + 1, constant || (anyConstantOutput && CHOICES.contains(call.op())));
    }

    private Shape shapeOfOutput(int output) {
        Shape shape = shapes[output];
        if (shape == null) {
            shape = shape(outputs.get(output), false);
            shapes[output] = shape;
        } else {
            addedTerms += shape.terms() - 1;
        }
        return shape;
    }
}
