package dev.runfold.cli.shell;

import com.google.common.base.Enums;
import dev.runfold.cli.console.Console;
import dev.runfold.cli.console.Failures;
import dev.runfold.cli.db.Database;
import dev.runfold.cli.output.Format;
import dev.runfold.cli.output.ScriptRunner;
import dev.runfold.engine.sql.parse.Scripts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jline.reader.EOFError;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.ParsedLine;
import org.jline.reader.UserInterruptException;
import org.jline.reader.impl.DefaultParser;
import org.jline.terminal.Terminal;

/** Reads statements from a terminal and runs them. A failure is printed, and the shell goes on. */
final class Shell {
    private static final Pattern COMMAND = Pattern.compile(
            "\\s*(\\\\[^\\s;]*|exit|quit|help)\\s*?(?:\\s([^\\s;]+))?\\s*;?\\s*", Pattern.CASE_INSENSITIVE);
    private static final String HELP = """
            End a statement with ; to run it. It may span lines.
              SHOW MEASURES;  DESCRIBE measure;  EXPLAIN ANALYZE SELECT ...;
              \\format table|csv|json   how results are printed
              \\q, exit or Ctrl-D       leave
              Tab                      complete a keyword, measure or column
              Up, Down, Ctrl-R         history
              Ctrl-C                   cancel the running query, or drop the line""";

    private final Console console;
    private final ScriptRunner runner;
    private final Completions completions;
    private final LineReader reader;
    private Format format;

    Shell(Database database, Console console, Terminal terminal, Path history, Format format) {
        this.console = console;
        this.format = format;
        runner = new ScriptRunner(database, console);
        completions = new Completions(database);
        reader = LineReaderBuilder.builder()
                .terminal(terminal)
                .parser(new StatementParser())
                .completer(completions)
                .variable(LineReader.SECONDARY_PROMPT_PATTERN, "    ...> ")
                .option(LineReader.Option.CASE_INSENSITIVE, true)
                .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
                .option(LineReader.Option.HISTORY_IGNORE_SPACE, false)
                .option(LineReader.Option.HISTORY_REDUCE_BLANKS, false)
                .build();
        keepHistoryIn(history);
        terminal.handle(Terminal.Signal.INT, signal -> runner.cancel());
    }

    void run() {
        console.note("Runfold. End a statement with ; and type help for help.");
        boolean more = true;
        while (more) {
            try {
                more = handle(reader.readLine("runfold> "));
            } catch (UserInterruptException e) {
                // Ctrl-C at the prompt drops the line.
            } catch (EndOfFileException e) {
                more = false;
            }
        }
    }

    private boolean handle(String input) {
        Matcher command = COMMAND.matcher(input);
        if (!command.matches()) {
            try {
                runner.run(input, format, true);
            } catch (IOException | RuntimeException e) {
                console.note("error: " + Failures.describe(e));
            }
            completions.forget();
            return true;
        }
        switch (command.group(1).toLowerCase(Locale.ROOT)) {
            case "\\q", "exit", "quit" -> {
                return false;
            }
            case "\\format" -> {
                String name = String.valueOf(command.group(2)).toUpperCase(Locale.ROOT);
                format = Enums.getIfPresent(Format.class, name)
                        .toJavaUtil()
                        .filter(named -> !named.isFile())
                        .orElse(format);
                console.note("The format is " + format.name().toLowerCase(Locale.ROOT) + ", of table, csv and json.");
            }
            default -> console.note(HELP);
        }
        return true;
    }

    /** Statements can hold anything, so the file is the user's alone. */
    private void keepHistoryIn(Path file) {
        try {
            if (!Files.exists(file)) {
                Files.createFile(
                        file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            }
            reader.setVariable(LineReader.HISTORY_FILE, file);
        } catch (IOException e) {
            console.note("History will not be saved: " + Failures.describe(e));
        }
    }

    /** Asks for another line until a statement has its semicolon, and splits words as SQL does for completion. */
    private static final class StatementParser extends DefaultParser {
        StatementParser() {
            setEscapeChars(new char[0]);
            setQuoteChars(new char[0]);
        }

        @Override
        public ParsedLine parse(String line, int cursor, ParseContext context) {
            if (context == ParseContext.ACCEPT_LINE
                    && !Scripts.split(line).isEmpty()
                    && !COMMAND.matcher(line).matches()
                    && !Scripts.isComplete(line)) {
                throw new EOFError(-1, -1, "the statement has no ; yet");
            }
            return super.parse(line, cursor, context);
        }

        @Override
        public boolean isDelimiterChar(CharSequence line, int at) {
            return Character.isWhitespace(line.charAt(at)) || ",;()=<>+*/".indexOf(line.charAt(at)) >= 0;
        }
    }
}
