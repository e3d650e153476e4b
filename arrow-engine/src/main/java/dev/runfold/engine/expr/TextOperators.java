package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import dev.runfold.memory.Vec;

/** The operators of strings. */
final class TextOperators {
    private TextOperators() {}

    static Kernel concat(Node[] parts) {
        return Kernel.perRow(parts, (row, out) -> concat(parts, row, out));
    }

    private static long concat(Node[] parts, int row, Vec out) {
        long length = 0;
        for (Node part : parts) {
            length += part.length(row);
        }
        long view = Utf8Text.allocate(out, length);
        int written = Vec.offset(view);
        for (Node part : parts) {
            written = Utf8Text.copy(part, part.from(row), part.to(row), out, written);
        }
        return view;
    }

    /** LIKE or ILIKE with a pattern that may differ from row to row. */
    static Kernel like(Node[] args, boolean ignoresCase, Account account) {
        Node text = args[0];
        LikePattern pattern = new LikePattern(ignoresCase, account);
        return Kernel.perRow(
                args,
                (row, out) -> pattern.compile(args[1].text(row), args.length > 2 ? args[2].text(row) : "")
                                .passes(text.vec, row & text.mask)
                        ? 1
                        : 0);
    }
}
