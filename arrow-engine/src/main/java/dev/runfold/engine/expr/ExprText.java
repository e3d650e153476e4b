package dev.runfold.engine.expr;

import com.google.protobuf.ByteString;
import dev.runfold.engine.catalog.Durations;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Expressions as people read them, for EXPLAIN and messages. Long lists and values are cut short. */
public final class ExprText {
    private static final int MAX_ITEMS = 20;
    private static final int MAX_BINARY_BYTES = 32;

    private final List<String> columnNames;

    private ExprText(List<String> columnNames) {
        this.columnNames = columnNames;
    }

    public static String of(Expr expr, List<String> columnNames) {
        return new ExprText(columnNames).text(expr);
    }

    private String text(Expr expr) {
        if (expr instanceof Expr.ColumnRef column) {
            return columnNames.get(column.index());
        }
        if (expr instanceof Expr.Parameter parameter) {
            return "?" + (parameter.index() + 1);
        }
        if (expr instanceof Expr.Literal literal) {
            if (literal.type() == DataType.INTERVAL && literal.value() instanceof Long nanos) {
                return "INTERVAL '" + Durations.format(nanos) + "'";
            }
            return literal.type() == DataType.TIMESTAMP && literal.value() instanceof Long time
                    ? "TIMESTAMP '" + Times.format(time) + "'"
                    : value(literal.value());
        }
        return call((Expr.Call) expr);
    }

    private String call(Expr.Call call) {
        List<Expr> args = call.args();
        if (call.op() instanceof Lambda lambda) {
            List<String> names = new ArrayList<>(List.of("element", "place"));
            args.stream().skip(1).forEach(arg -> names.add(text(arg)));
            return lambda.name() + "(" + text(args.get(0)) + ", " + of(lambda.body(), names) + ")";
        }
        if (!(call.op() instanceof Op op)) {
            return function(call);
        }
        String symbol = symbol(op);
        if (!symbol.isEmpty()) {
            return IntStream.range(0, args.size())
                    .mapToObj(i -> operand(call, i))
                    .collect(Collectors.joining(" " + symbol + " "));
        }
        return switch (op) {
            case NOT -> "NOT " + operand(call, 0);
            case NEGATE ->
                "-" + (args.get(0) instanceof Expr.ColumnRef ? text(args.get(0)) : "(" + text(args.get(0)) + ")");
            case IS_NULL -> operand(call, 0) + " IS NULL";
            case IN -> operand(call, 0) + " IN (" + list(args.subList(1, args.size()), this::text) + ")";
            case LIKE, ILIKE ->
                operand(call, 0) + " " + call.op() + " " + operand(call, 1)
                        + (args.size() > 2 ? " ESCAPE " + operand(call, 2) : "");
            case CASE -> choice(args);
            case CAST, TRY_CAST -> op + "(" + text(args.get(0)) + " AS " + call.type() + ")";
            case ARRAY -> "[" + list(args, this::text) + "]";
            case TIME_BUCKET ->
                "time_bucket(" + interval(call, 1) + ", " + text(args.get(0))
                        + (args.get(2).equals(new Expr.Literal(DataType.TIMESTAMP, 0L)) ? "" : ", " + text(args.get(2)))
                        + ")";
            case DATE_TRUNC -> "date_trunc(" + list(List.of(args.get(1), args.get(0), args.get(2)), this::text) + ")";
            default -> function(call);
        };
    }

    private String function(Expr.Call call) {
        return call.op().name().toLowerCase(Locale.ROOT) + "(" + list(call.args(), this::text) + ")";
    }

    private String choice(List<Expr> args) {
        StringBuilder text = new StringBuilder("CASE");
        for (int at = 0; at + 1 < args.size(); at += 2) {
            text.append(" WHEN ").append(text(args.get(at))).append(" THEN ").append(text(args.get(at + 1)));
        }
        return text + " ELSE " + text(args.get(args.size() - 1)) + " END";
    }

    private String interval(Expr.Call call, int index) {
        return call.args().get(index) instanceof Expr.Literal literal && literal.value() instanceof Long nanos
                ? "INTERVAL '" + Durations.format(nanos) + "'"
                : operand(call, index);
    }

    private String operand(Expr.Call parent, int index) {
        Expr arg = parent.args().get(index);
        int outer = precedence(parent.op());
        int inner = arg instanceof Expr.Call call ? precedence(call.op()) : Integer.MAX_VALUE;
        boolean leftToRight = index == 0 && outer != precedence(Op.EQ);
        return inner > outer || (inner == outer && leftToRight) ? text(arg) : "(" + text(arg) + ")";
    }

    private static int precedence(Callee callee) {
        if (!(callee instanceof Op op)) {
            return Integer.MAX_VALUE;
        }
        return switch (op) {
            case OR -> 1;
            case AND -> 2;
            case NOT -> 3;
            case EQ, NE, LT, LE, GT, GE, IN, IS_NULL, LIKE, ILIKE -> 4;
            case CONCAT -> 5;
            case ADD, SUBTRACT -> 6;
            case MULTIPLY, DIVIDE, MODULO -> 7;
            default -> Integer.MAX_VALUE;
        };
    }

    private static String symbol(Op op) {
        return switch (op) {
            case AND, OR -> op.name();
            case EQ -> "=";
            case NE -> "<>";
            case LT -> "<";
            case LE -> "<=";
            case GT -> ">";
            case GE -> ">=";
            case CONCAT -> "||";
            case ADD -> "+";
            case SUBTRACT -> "-";
            case MULTIPLY -> "*";
            case DIVIDE -> "/";
            case MODULO -> "%";
            default -> "";
        };
    }

    private static String value(@Nullable Object value) {
        if (value instanceof String text) {
            return Failures.quote(text.replace("'", "''"));
        }
        if (value instanceof Double real) {
            return FloatText.format(real);
        }
        if (value instanceof ByteString bytes) {
            byte[] shown =
                    bytes.substring(0, Math.min(bytes.size(), MAX_BINARY_BYTES)).toByteArray();
            return "X'" + HexFormat.of().formatHex(shown) + (shown.length < bytes.size() ? "...'" : "'");
        }
        if (value instanceof List<?> elements) {
            return "[" + list(elements, ExprText::value) + "]";
        }
        return String.valueOf(value).toUpperCase(Locale.ROOT);
    }

    private static <T> String list(List<T> items, Function<T, String> text) {
        String shown = items.stream().limit(MAX_ITEMS).map(text).collect(Collectors.joining(", "));
        return items.size() > MAX_ITEMS ? shown + ", and " + (items.size() - MAX_ITEMS) + " more" : shown;
    }
}
