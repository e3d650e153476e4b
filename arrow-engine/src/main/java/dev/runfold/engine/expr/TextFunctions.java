package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import dev.runfold.memory.Bytes;
import dev.runfold.memory.Vec;

/** The functions of strings. */
final class TextFunctions {
    private TextFunctions() {}

    static Kernel.RowFunction of(Op op, Node[] args, Account account) {
        Node text = args[0];
        return switch (op) {
            case LOWER, UPPER ->
                (row, out) -> Utf8Text.changeCase(text.heap(), text.from(row), text.to(row), op == Op.UPPER, out);
            case LENGTH -> (row, out) -> length(text, row);
            case TRIM, LTRIM, RTRIM -> (row, out) -> trim(text, args[1], op != Op.RTRIM, op != Op.LTRIM, row, out);
            case SUBSTRING ->
                (row, out) -> substring(
                        text, args[1].word(row), args.length > 2 ? args[2].word(row) : Long.MAX_VALUE, row, out);
            case CONCAT -> (row, out) -> concat(args, row, out);
            case REPLACE -> (row, out) -> replace(text, args[1], args[2], row, out);
            case STARTS_WITH -> (row, out) -> holdsAt(text, text.from(row), args[1], row);
            case ENDS_WITH -> (row, out) -> holdsAt(text, text.to(row) - args[1].length(row), args[1], row);
            case CONTAINS -> (row, out) -> find(text, text.from(row), args[1], row) >= 0 ? 1 : 0;
            case SPLIT_PART -> (row, out) -> splitPart(text, args[1], args[2].word(row), row, out);
            case LIKE, ILIKE -> {
                LikePattern pattern = new LikePattern(op == Op.ILIKE, account);
                yield (row, out) -> pattern.compile(args[1].text(row), args.length > 2 ? args[2].text(row) : "")
                                .passes(text.vec, row & text.mask)
                        ? 1
                        : 0;
            }
            default -> throw new IllegalArgumentException(op.name());
        };
    }

    private static long length(Node value, int row) {
        return switch (value.type()) {
            case STRING -> Utf8Text.count(value.heap(), value.from(row), value.to(row));
            case INT_ARRAY -> value.length(row) / Long.BYTES;
            case STRING_ARRAY -> {
                int elements = 0;
                for (int at = value.from(row);
                        at < value.to(row);
                        at += Integer.BYTES + Bytes.getInt(value.heap(), at)) {
                    elements++;
                }
                yield elements;
            }
            default -> value.length(row);
        };
    }

    private static long trim(Node text, Node characters, boolean left, boolean right, int row, Vec out) {
        byte[] heap = text.heap();
        int from = text.from(row);
        int to = text.to(row);
        while (left && from < to && isAmong(Utf8Text.codePoint(heap, from), characters, row)) {
            from = Utf8Text.next(heap, from);
        }
        while (right && from < to && isAmong(Utf8Text.codePoint(heap, Utf8Text.previous(heap, to)), characters, row)) {
            to = Utf8Text.previous(heap, to);
        }
        return out.addBytes(heap, from, to - from);
    }

    private static boolean isAmong(int codePoint, Node characters, int row) {
        for (int at = characters.from(row); at < characters.to(row); at = Utf8Text.next(characters.heap(), at)) {
            if (Utf8Text.codePoint(characters.heap(), at) == codePoint) {
                return true;
            }
        }
        return false;
    }

    /** A negative start counts from the end. Positions before the text use up the length. */
    private static long substring(Node text, long start, long length, int row, Vec out) {
        if (length < 0) {
            throw Failures.invalid("the length of a SUBSTRING cannot be negative, but is " + length);
        }
        long first = start < 0 ? start + length(text, row) : start - 1;
        int from = Utf8Text.skip(text.heap(), text.from(row), text.to(row), first);
        int to = Utf8Text.skip(text.heap(), from, text.to(row), length + Math.min(first, 0));
        return out.addBytes(text.heap(), from, to - from);
    }

    private static long concat(Node[] parts, int row, Vec out) {
        long length = 0;
        for (Node part : parts) {
            length += part.length(row);
        }
        long view = Utf8Text.allocate(out, length);
        int written = Vec.offset(view);
        for (Node part : parts) {
            written = copy(part, part.from(row), part.to(row), out, written);
        }
        return view;
    }

    private static long replace(Node text, Node old, Node replacement, int row, Vec out) {
        int occurrences = occurrences(text, old, row);
        long view = Utf8Text.allocate(
                out, text.length(row) + (long) occurrences * (replacement.length(row) - old.length(row)));
        int written = Vec.offset(view);
        int at = text.from(row);
        for (int i = 0; i < occurrences; i++) {
            int found = find(text, at, old, row);
            written = copy(text, at, found, out, written);
            written = copy(replacement, replacement.from(row), replacement.to(row), out, written);
            at = found + old.length(row);
        }
        copy(text, at, text.to(row), out, written);
        return view;
    }

    /** A negative part counts from the end. One that is not there is empty. */
    private static long splitPart(Node text, Node separator, long part, int row, Vec out) {
        if (part == 0) {
            throw Failures.invalid("SPLIT_PART counts parts from 1, or from -1 at the end, and has no part 0");
        }
        int separators = occurrences(text, separator, row);
        long before = part > 0 ? part - 1 : separators + 1 + part;
        if (before < 0 || before > separators) {
            return 0;
        }
        int from = text.from(row);
        for (long i = 0; i < before; i++) {
            from = find(text, from, separator, row) + separator.length(row);
        }
        int to = before == separators ? text.to(row) : find(text, from, separator, row);
        return out.addBytes(text.heap(), from, to - from);
    }

    /** Counts without overlap. The empty string occurs nowhere. */
    private static int occurrences(Node text, Node part, int row) {
        int count = 0;
        int at = part.length(row) == 0 ? -1 : find(text, text.from(row), part, row);
        while (at >= 0) {
            count++;
            at = find(text, at + part.length(row), part, row);
        }
        return count;
    }

    private static int find(Node text, int from, Node part, int row) {
        return Utf8Text.indexOf(text.heap(), from, text.to(row), part, row);
    }

    private static long holdsAt(Node text, int at, Node part, int row) {
        int length = part.length(row);
        return length <= text.length(row) && Bytes.equal(text.heap(), at, part.heap(), part.from(row), length) ? 1 : 0;
    }

    private static int copy(Node source, int from, int to, Vec out, int at) {
        System.arraycopy(source.heap(), from, out.heap(), at, to - from);
        return at + to - from;
    }
}
