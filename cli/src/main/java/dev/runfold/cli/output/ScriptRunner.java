package dev.runfold.cli.output;

import dev.runfold.cli.console.Console;
import dev.runfold.cli.db.Database;
import dev.runfold.cli.db.Rows;
import dev.runfold.engine.sql.parse.Scripts;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.report.Printable;
import dev.runfold.server.output.Printer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Runs statements one after another and prints their results. The first failure ends the script. */
public final class ScriptRunner {
    private final Database database;
    private final Console console;
    private volatile @Nullable Rows running;
    private volatile boolean cancelled;
    /** The printer of a binary file, which ends only with the script, so that a failed script leaves no valid file. */
    private @Nullable Printer file;

    private boolean fileStarted;

    public ScriptRunner(Database database, Console console) {
        this.database = database;
        this.console = console;
    }

    /** With {@code timed}, each result's size and time go to standard error. */
    public void run(String script, Format format, boolean timed) throws IOException {
        if (format.isFile() && console.outIsTerminal()) {
            throw new RunfoldException(
                    ErrorCode.INVALID_STATEMENT,
                    format.option()
                            + " is binary, and standard output is a terminal; send it to a file with > FILE, or to a pipe");
        }
        cancelled = false;
        file = null;
        List<Scripts.Piece> statements = Scripts.pieces(script);
        for (int index = 0; index < statements.size(); index++) {
            try {
                run(statements.get(index).text(), format, timed, index == statements.size() - 1);
            } catch (RunfoldException e) {
                int line = statements.get(index).line();
                String place = "statement " + (index + 1) + " of " + statements.size()
                        + (line == 1 ? "" : ", which starts on line " + line);
                throw statements.size() == 1 && line == 1
                        ? e
                        : new RunfoldException(e.code(), place + ": " + e.getMessage());
            }
        }
        if (file != null) {
            file.end();
        }
    }

    /** Stops the running script, from any thread. */
    public void cancel() {
        cancelled = true;
        Rows rows = running;
        if (rows != null) {
            rows.cancel();
        }
    }

    private void run(String statement, Format format, boolean timed, boolean last) throws IOException {
        if (cancelled) {
            throw new RunfoldException(ErrorCode.CANCELLED, "cancelled before it started");
        }
        long start = System.nanoTime();
        try (Rows rows = database.query(statement)) {
            running = rows;
            if (cancelled) {
                rows.cancel();
            }
            String outcome = print(rows, format);
            boolean deletes = Scripts.deletes(statement);
            if (deletes) {
                outcome = Printable.count(rows.rowsWritten(), "row") + " deleted";
            }
            if (timed) {
                console.note(outcome + " in " + Printable.duration(Duration.ofNanos(System.nanoTime() - start)));
            } else if (deletes) {
                console.note(outcome);
            }
            if (format == Format.TABLE
                    && !last
                    && !rows.batch().getFieldVectors().isEmpty()) {
                console.out().append('\n').flush();
            }
        } finally {
            running = null;
        }
    }

    /** Prints the result, and returns what to tell the user about it, such as "3 rows". */
    private String print(Rows rows, Format format) throws IOException {
        // Fetching first keeps a statement that fails at once from printing a header.
        boolean more = rows.next();
        List<Field> fields = rows.batch().getSchema().getFields();
        if (fields.isEmpty()) {
            while (more) {
                more = rows.next();
            }
            return rows.rowsWritten() > 0 ? Printable.count(rows.rowsWritten(), "row") + " written" : "Done";
        }
        if (format.isFile() && fileStarted) {
            throw new RunfoldException(
                    ErrorCode.INVALID_STATEMENT,
                    format.option() + " holds one result, and this is a second; run a command for each");
        }
        Printer printer = format.printer(fields, console);
        fileStarted |= format.isFile();
        long count = 0;
        for (; more; more = rows.next()) {
            printer.print(rows.batch());
            count += rows.batch().getRowCount();
            console.out().flush();
        }
        if (format.isFile()) {
            file = printer;
        } else {
            printer.end();
            console.out().flush();
        }
        rows.trace().forEach(console::note);
        return Printable.count(count, "row");
    }
}
