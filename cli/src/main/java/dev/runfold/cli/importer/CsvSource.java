package dev.runfold.cli.importer;

import com.google.common.base.Throwables;
import de.siegmar.fastcsv.reader.CsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.RecordType;
import dev.runfold.cli.console.Printable;
import dev.runfold.error.RunfoldException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.CodingErrorAction;
import java.util.Iterator;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** A CSV or TSV file. The reading thread only finds the cells; {@link TextBlock} parses them. */
final class CsvSource implements Source {
    /** Stands for bytes that do not decode. No valid text has a lone surrogate, so its line can be named later. */
    private static final char UNDECODABLE = '\udc00';

    private static final int SAMPLE_CHARS = 1 << 20;
    private static final char BYTE_ORDER_MARK = '\ufeff';

    private final ImportOptions options;
    private final Chunk.Origin origin;
    private final CsvReader<TextBlock> reader;
    private final Iterator<TextBlock> blocks;
    private final Handler handler;

    CsvSource(String file, InputStream in, ImportOptions options, Consumer<String> notes) throws IOException {
        this.options = options;
        Reader text = new BufferedReader(new InputStreamReader(
                in,
                options.encoding
                        .newDecoder()
                        .onMalformedInput(CodingErrorAction.REPLACE)
                        .onUnmappableCharacter(CodingErrorAction.REPLACE)
                        .replaceWith(String.valueOf(UNDECODABLE))));
        Dialect dialect = Dialect.of(file, sample(text), options);
        String place = file + " line " + dialect.headerLine();
        String header = String.join(",", dialect.header());
        if (header.indexOf('\0') >= 0 || isUndecodable(header)) {
            throw badEncoding(place, options);
        }
        origin = new Chunk.Origin(file, "line", Source.namesOf(dialect.header(), place), dialect.delimiter() == ';');
        if (dialect.headerLine() > 1 && options.skip == null) {
            notes.accept(
                    file + ": passed over " + Printable.count(dialect.headerLine() - 1, "line") + " above the header.");
        }
        handler = new Handler(dialect.headerLine());
        reader = dialect.reader().build(handler, text);
        reader.skipLines((int) dialect.headerLine() - 1);
        blocks = reader.iterator();
    }

    @Override
    public Chunk.Origin origin() {
        return origin;
    }

    @Override
    public @Nullable Supplier<Chunk> next() throws IOException {
        try {
            TextBlock block = blocks.hasNext() ? blocks.next() : handler.take();
            return block.isEmpty() ? null : block::parse;
        } catch (RuntimeException e) {
            for (Throwable cause : Throwables.getCausalChain(e)) {
                Throwables.throwIfInstanceOf(cause, RunfoldException.class);
                Throwables.throwIfInstanceOf(cause, IOException.class);
            }
            throw e instanceof CsvParseException parse ? badQuote(origin.place(handler.line), parse) : e;
        }
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }

    static RunfoldException badQuote(String place, CsvParseException failure) {
        return Refusal.of(place + ": a quote is not closed where its cell ends; a quote inside a quoted cell is"
                + " written twice (" + Throwables.getRootCause(failure).getMessage() + ")");
    }

    static boolean isUndecodable(String text) {
        return text.indexOf(UNDECODABLE) >= 0 && text.codePoints().anyMatch(c -> c == UNDECODABLE);
    }

    static RunfoldException badEncoding(String place, ImportOptions options) {
        return Refusal.of(place + ": this is not " + options.encoding + " text; name the file's encoding, as in"
                + " --encoding windows-1252 or --encoding UTF-16");
    }

    private static String sample(Reader text) throws IOException {
        text.mark(1);
        if (text.read() != BYTE_ORDER_MARK) {
            text.reset();
        }
        char[] sample = new char[SAMPLE_CHARS];
        text.mark(SAMPLE_CHARS + 1);
        int length = IOUtils.read(text, sample);
        text.reset();
        return new String(sample, 0, length);
    }

    /** Gathers records into blocks, with no object for a record or a cell. */
    private final class Handler extends CsvCallbackHandler<TextBlock> {
        private final long headerLine;
        private TextBlock block = new TextBlock(origin, options, 0);
        private long line;

        Handler(long headerLine) {
            this.headerLine = headerLine;
        }

        TextBlock take() {
            TextBlock taken = block;
            block = new TextBlock(origin, options, taken.chars());
            return taken;
        }

        @Override
        protected void beginRecord(long startingLine) {
            line = startingLine;
        }

        @Override
        protected void addField(char[] chars, int offset, int length, boolean quoted) {
            if (line > headerLine) {
                block.addCell(chars, offset, length, quoted);
            }
        }

        @Override
        protected @Nullable TextBlock buildRecord() {
            block.endRow(line);
            return block.isFull() ? take() : null;
        }

        @Override
        protected RecordType getRecordType() {
            return RecordType.DATA;
        }

        @Override
        protected int getFieldCount() {
            return origin.names().size();
        }

        @Override
        protected void setComment(char[] chars, int offset, int length) {}

        @Override
        protected void setEmpty() {}
    }
}
