package dev.runfold.engine.expr;

import dev.runfold.error.RunfoldException;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.LongArray;
import java.util.BitSet;
import java.util.List;

/** Compiles bound expressions. */
final class Nodes {
    private Nodes() {}

    /** The node leaves its result at {@code level} of the scratch, and uses the levels above while it runs. */
    static Node of(Expr expr, Scratch scratch, int level) {
        if (expr instanceof Expr.ColumnRef column) {
            return new Node.Input(column, scratch.account());
        }
        if (expr instanceof Expr.Literal literal) {
            return new Node.Constant(literal, scratch.account());
        }
        if (!(expr instanceof Expr.Call given)) {
            throw new IllegalArgumentException("not bound: " + expr);
        }
        Expr.Call call = ValueTests.normalize(given);
        if (call.op() instanceof Lambda lambda) {
            return lambda.node(together(call.args(), scratch, level), scratch.vec(level, call.type()));
        }
        if (!(call.op() instanceof Op op)) {
            return strict(call, scratch, level);
        }
        List<Expr> args = call.args();
        return switch (op) {
            case AND -> Branches.logic(inTurn(args, scratch, level), false, scratch, level);
            case OR -> Branches.logic(inTurn(args, scratch, level), true, scratch, level);
            case IS_NULL -> Branches.isNull(of(args.get(0), scratch, level + 1), scratch, level);
            case CASE -> choice(args, scratch, level);
            case COALESCE -> Branches.coalesce(inTurn(args, scratch, level), scratch, level);
            case GREATEST -> Branches.extreme(inTurn(args, scratch, level), 1, scratch, level);
            case LEAST -> Branches.extreme(inTurn(args, scratch, level), -1, scratch, level);
            case ARRAY, STRUCT -> Nesting.of(together(args, scratch, level), scratch.vec(level, call.type()));
            default -> strict(call, scratch, level);
        };
    }

    private static Node choice(List<Expr> args, Scratch scratch, int level) {
        Filter[] conditions = new Filter[args.size() / 2];
        Node[] results = new Node[conditions.length + 1];
        for (int branch = 0; branch < conditions.length; branch++) {
            conditions[branch] = Filters.of(args.get(2 * branch), true, scratch, level + 1);
            results[branch] = of(args.get(2 * branch + 1), scratch, level + 1);
        }
        results[conditions.length] = of(args.get(args.size() - 1), scratch, level + 1);
        return Branches.choice(conditions, results, scratch, level);
    }

    private static Node strict(Expr.Call call, Scratch scratch, int level) {
        boolean isTest = ValueTests.covers(call);
        Node[] args =
                together(isTest || hasSettings(call.op()) ? call.args().subList(0, 1) : call.args(), scratch, level);
        Kernel kernel;
        try {
            kernel = isTest
                    ? tested(args[0], ValueTests.of(call, scratch.account()), scratch)
                    : kernel(call, args, scratch);
        } catch (RunfoldException e) {
            // A bad constant is an error only if some row comes this way.
            kernel = (rows, count, out) -> {
                throw e;
            };
        }
        return new StrictNode(call.type(), args, kernel, scratch, level);
    }

    /** Whether all arguments but the first are constants that are read once. */
    private static boolean hasSettings(Callee op) {
        return op == Op.TIME_BUCKET || op == Op.DATE_TRUNC || op == Op.MATCH || op == Op.HAS_ALL;
    }

    private static Kernel kernel(Expr.Call call, Node[] args, Scratch scratch) {
        if (call.op() instanceof StrictFunction function) {
            return function.kernel(call, args, scratch.account());
        }
        Op op = (Op) call.op();
        return switch (op) {
            case NOT -> new WordKernel(Nodes::not, args);
            case EQ, NE, LT, LE, GT, GE -> Comparisons.of(op, args[0], args[1]);
            case CAST -> CastKernels.of(args, call.type(), scratch.kernels());
            case TRY_CAST -> CastKernels.trying(args, call.type(), scratch.kernels());
            case ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO -> Arithmetic.of(op, args[0], args[1], scratch.kernels());
            case NEGATE -> Arithmetic.negation(args[0]);
            case CONCAT -> TextOperators.concat(args);
            case LIKE, ILIKE -> TextOperators.like(args, op == Op.ILIKE, scratch.account());
            case RELATIVE_TIME, ADD_MONTHS, TIME_BUCKET, DATE_TRUNC -> TimeKernels.of(call, args);
            case MATCH, HAS_ALL -> withUnfoldedSettings(call, args[0], scratch);
            default -> throw new IllegalArgumentException("not bound: " + call.op());
        };
    }

    /** The kernel of a call with a constant that binding could not fold, because it is null or fails. */
    private static Kernel withUnfoldedSettings(Expr.Call call, Node values, Scratch scratch) {
        boolean anyNull = call.args().stream().skip(1).anyMatch(arg -> Binder.valueOf(arg) == null);
        return anyNull ? Nodes::setNulls : tested(values, ValueTests.of(call, scratch.account()), scratch);
    }

    private static void setNulls(int[] rows, int count, ColumnVector out) {
        for (int i = 0; i < count; i++) {
            out.setNull(rows[i]);
        }
    }

    private static Kernel tested(Node values, ValueTest test, Scratch scratch) {
        return (rows, count, out) -> {
            ValueTestCache testCache = scratch.freshTestCache();
            LongArray words = out.words();
            for (int i = 0; i < count; i++) {
                words.set(rows[i], testCache.get(test, values.vec, rows[i] & values.mask));
            }
        };
    }

    private static void not(long[] truths, long[] unused, long[] out, int count) {
        for (int i = 0; i < count; i++) {
            out[i] = truths[i] ^ 1;
        }
    }

    /** For a call that is done with each argument before it evaluates the next. */
    private static Node[] inTurn(List<Expr> args, Scratch scratch, int level) {
        Node[] nodes = new Node[args.size()];
        for (int i = 0; i < nodes.length; i++) {
            nodes[i] = of(args.get(i), scratch, level + 1);
        }
        return nodes;
    }

    /** For a call that evaluates its arguments in order, and then needs them all. */
    private static Node[] together(List<Expr> args, Scratch scratch, int level) {
        BitSet all = new BitSet();
        for (int i = 0; i < args.size() && args.size() > 1; i++) {
            all.or(args.get(i).columns());
        }
        Node[] nodes = new Node[args.size()];
        for (int i = 0; i < nodes.length; i++) {
            nodes[i] = of(args.get(i), scratch, level + 1 + i);
            BitSet read = args.size() > 1 && args.get(i) instanceof Expr.Call
                    ? args.get(i).columns()
                    : all;
            if (read.cardinality() == 1 && !read.equals(all)) {
                nodes[i] = new UniformNode(nodes[i], read.nextSetBit(0), scratch.account());
            }
        }
        return nodes;
    }
}
