package dev.runfold.engine.function.window;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.expr.Values;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Which rows of its partition a row's call sees. Offsets count rows, or with {@code byRange} are distances in the one sort key. */
public record WindowFrame(boolean byRange, Bound start, Bound end, Exclusion exclusion) {
    /** The frame of a window that states none: up to the row's last peer. */
    public static final WindowFrame DEFAULT = new WindowFrame(
            true, new Bound(Edge.UNBOUNDED_PRECEDING, null), new Bound(Edge.CURRENT_ROW, null), Exclusion.NO_OTHERS);

    /** In the order in which they can follow each other. */
    public enum Edge {
        UNBOUNDED_PRECEDING,
        PRECEDING,
        CURRENT_ROW,
        FOLLOWING,
        UNBOUNDED_FOLLOWING;

        @Override
        public String toString() {
            return name().replace('_', ' ');
        }
    }

    /** The rows that EXCLUDE takes out of a frame. A group is the row and its peers, and ties are those peers alone. */
    public enum Exclusion {
        NO_OTHERS,
        CURRENT_ROW,
        GROUP,
        TIES;

        /** What follows a frame's bounds. */
        public String clause() {
            return this == NO_OTHERS ? "" : " EXCLUDE " + name().replace('_', ' ');
        }
    }

    /** {@code offset} reads no column, and is there only for PRECEDING and FOLLOWING. */
    public record Bound(Edge edge, @Nullable Expr offset) {
        /** The offset as a word of its type. It must be bound. */
        public long word() {
            Object value = offset == null ? (Object) 0L : ((Expr.Literal) offset).value();
            if (!(value instanceof Number number
                    && number.doubleValue() >= 0
                    && Double.isFinite(number.doubleValue()))) {
                throw new RunfoldException(
                        ErrorCode.INVALID_STATEMENT,
                        "the distance before " + edge + " must be finite, and neither negative nor null");
            }
            return Values.word(value);
        }

        Bound map(UnaryOperator<Expr> mapping) {
            return offset == null ? this : new Bound(edge, mapping.apply(offset));
        }

        @Override
        public String toString() {
            return (offset == null ? "" : ExprText.of(offset, List.of()) + " ") + edge;
        }
    }

    WindowFrame map(UnaryOperator<Expr> mapping) {
        return new WindowFrame(byRange, start.map(mapping), end.map(mapping), exclusion);
    }

    /** What follows a call in EXPLAIN. */
    String suffix() {
        return equals(DEFAULT) ? "" : (byRange ? " RANGE " : " ROWS ") + start + " TO " + end + exclusion.clause();
    }
}
