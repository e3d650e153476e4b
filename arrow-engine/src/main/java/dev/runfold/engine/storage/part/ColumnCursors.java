package dev.runfold.engine.storage.part;

import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.codec.TextPageDecoder;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What a reader last opened of each column, and the next short block is likely to need again: its pack's chunk and its
 * page of text. Parts that are read side by side each have their own, as far as memory allows.
 */
final class ColumnCursors {
    /** The most cursors beyond one for each column. */
    private static final int MAX_EXTRA = 512;

    private final Account account;
    private final Kernels kernels;

    /** By column, the cursor that was used last, in a ring of all that the column has. */
    private @Nullable Cursor[] latest = {};

    private int partsAtOnce = 1;
    private int extra;
    private @Nullable TextPageDecoder decoder;
    private long pageBytes;

    private static final class Cursor {
        @Nullable
        ColumnHeaders owner;

        @Nullable
        OpenChunk chunk;

        TextValues.@Nullable Page page;
        Cursor next = this;
    }

    ColumnCursors(Account account, Kernels kernels) {
        this.account = account;
        this.kernels = kernels;
    }

    /** Frees every cursor for the next parts, of which so many will take turns. */
    void begin(int parts) {
        partsAtOnce = parts;
        for (Cursor first : latest) {
            for (Cursor cursor = first; cursor != null; cursor = cursor.next == first ? null : cursor.next) {
                cursor.owner = null;
            }
        }
    }

    OpenChunk chunk(ColumnHeaders headers) {
        Cursor cursor = of(headers);
        if (cursor.chunk == null) {
            cursor.chunk = new OpenChunk(account, kernels);
        }
        return cursor.chunk;
    }

    /** Copies the value of a part's code to the vector's dictionary, and returns its code there. */
    long copyValue(ColumnHeaders headers, int code, ColumnVector out) {
        if (code >= 0) {
            return headers.text().copy(code, out);
        }
        Cursor cursor = of(headers);
        if (cursor.page == null) {
            cursor.page = new TextValues.Page(account);
        }
        if (!cursor.page.has(~code)) {
            if (decoder == null) {
                decoder = new TextPageDecoder(account, kernels);
            }
            pageBytes += headers.text().load(~code, decoder, cursor.page);
        }
        return cursor.page.copy(~code, out);
    }

    /** The stored bytes of all pages that were read. */
    long pageBytes() {
        return pageBytes;
    }

    private Cursor of(ColumnHeaders headers) {
        int column = headers.column();
        if (column >= latest.length) {
            latest = Arrays.copyOf(latest, column + 1);
        }
        Cursor cursor = latest[column];
        if (cursor == null || cursor.owner != headers) {
            cursor = cursor == null ? new Cursor() : next(cursor, headers);
            latest[column] = cursor;
        }
        if (cursor.owner != headers) {
            cursor.owner = headers;
            if (cursor.page != null) {
                cursor.page.clear();
            }
        }
        return cursor;
    }

    /** The part's own cursor, else a free or a new one, else the last used: parts are read in turn, so that one is needed again latest. */
    private Cursor next(Cursor last, ColumnHeaders headers) {
        Cursor free = last.owner == null ? last : null;
        int count = 1;
        for (Cursor cursor = last.next; cursor != last; cursor = cursor.next, count++) {
            if (cursor.owner == headers) {
                return cursor;
            }
            free = free == null && cursor.owner == null ? cursor : free;
        }
        if (free != null || count >= partsAtOnce || extra == MAX_EXTRA || account.isShortOfMemory(0)) {
            return free == null ? last : free;
        }
        extra++;
        Cursor added = new Cursor();
        added.next = last.next;
        last.next = added;
        return added;
    }
}
