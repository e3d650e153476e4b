package dev.runfold.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.runfold.ingest.report.Printable;
import java.io.BufferedOutputStream;
import java.io.BufferedWriter;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a command sees of its process. Results go to {@code out}, and all else to {@code err}.
 *
 * @param binaryOut the same stream as {@code out}, for results that are not text
 * @param terminals the streams that are a terminal: any of "in", "out" and "err"
 */
public record Console(
        InputStream in,
        Writer out,
        OutputStream binaryOut,
        PrintWriter err,
        Set<String> terminals,
        Map<String, String> environment) {
    public static Console system() {
        // Not System.out, which would hide a full disk or a closed pipe.
        OutputStream out = new FileOutputStream(FileDescriptor.out);
        Set<String> terminals =
                Stream.of("in", "out", "err").filter(Console::isTerminal).collect(Collectors.toSet());
        return new Console(
                System.in,
                new BufferedWriter(new OutputStreamWriter(out, UTF_8), 1 << 16),
                new BufferedOutputStream(out, 1 << 16),
                new PrintWriter(System.err, true, UTF_8),
                terminals,
                System.getenv());
    }

    public boolean inIsTerminal() {
        return terminals.contains("in");
    }

    public boolean outIsTerminal() {
        return terminals.contains("out");
    }

    public boolean errIsTerminal() {
        return terminals.contains("err");
    }

    /** All of standard input, as text. */
    public String readScript() throws IOException {
        try {
            String text = UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(in.readAllBytes()))
                    .toString();
            return text.startsWith("\ufeff") ? text.substring(1) : text;
        } catch (CharacterCodingException e) {
            throw new IOException("standard input is not UTF-8 text", e);
        }
    }

    public PrintWriter helpWriter() {
        return new PrintWriter(out, true);
    }

    /** Tells the user something. It may quote their data, so control characters are escaped. */
    public void note(String message) {
        err.println(Printable.lines(message));
        err.flush();
    }

    /** The launcher sets a property for each stream. Without it, Java knows only whether there is a console at all. */
    @SuppressWarnings("SystemConsoleNull")
    private static boolean isTerminal(String stream) {
        String told = System.getProperty("runfold.terminal." + stream);
        return told == null ? System.console() != null : Boolean.parseBoolean(told);
    }
}
