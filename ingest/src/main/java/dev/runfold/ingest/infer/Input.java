package dev.runfold.ingest.infer;

import dev.runfold.engine.catalog.Lookup;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.format.Cells;
import dev.runfold.ingest.format.CellsBuilder;
import dev.runfold.ingest.format.Chunk;
import dev.runfold.ingest.format.Exclusions;
import dev.runfold.ingest.format.Source;
import dev.runfold.ingest.format.Sources;
import dev.runfold.ingest.report.Progress;
import dev.runfold.ingest.report.Refusal;
import dev.runfold.ingest.settings.DecimalMark;
import dev.runfold.ingest.settings.ImportSettings;
import dev.runfold.ingest.text.ColumnNames;
import dev.runfold.ingest.text.Kind;
import java.io.EOFException;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** All the files of one import as one table: its rows on disk, and a survey of each column. */
public final class Input implements AutoCloseable {
    private record Surveyed(ChunkStore.Stored stored, List<Survey> surveys) {}

    private static final String PANDAS_INDEX = "__index_level_0__";

    private final ChunkStore store = new ChunkStore();
    private final List<ChunkStore.Stored> chunks = new ArrayList<>();
    private final List<Long> firstRows = new ArrayList<>();
    private final List<Survey> columns = new ArrayList<>();
    private final List<String> names = new ArrayList<>();
    /** The first file that has a header, and its columns, which all other headers must have. */
    private String firstFile = "";

    private @Nullable List<String> firstHeader;
    private final Set<String> unnamed = new HashSet<>();
    private long rows;

    public void read(List<String> files, Sources sources) throws IOException {
        Progress progress = sources.progress();
        progress.startBytes(
                "Reading",
                files.stream().mapToLong(file -> new File(file).length()).sum());
        try (Workers<Surveyed> workers = new Workers<>(Workers.THREADS + 1, this::add)) {
            for (String file : files) {
                try (Source source = sources.open(file)) {
                    if (source == null) {
                        continue;
                    }
                    UnaryOperator<Chunk> select = selection(file, source.names(), sources.exclusions());
                    for (Supplier<Chunk> next = source.next(); next != null; next = source.next()) {
                        Supplier<Chunk> chunk = next;
                        workers.submit(() -> survey(select.apply(chunk.get()), sources.settings()));
                    }
                } catch (EOFException e) {
                    throw Refusal.of(file + " ends early; it is cut short or damaged");
                } catch (FileSystemException | FileNotFoundException e) {
                    throw e;
                } catch (IOException e) {
                    throw Refusal.of("cannot read " + file + ": " + e.getMessage());
                }
            }
            workers.finish();
        }
        if (sources.lineFiles().hasFiles()) {
            return;
        }
        if (rows == 0 && !isQueryResult()) {
            throw Refusal.of(Refusal.list(files) + ": there are no rows to import");
        }
        sources.exclusions().requireAllMet(names);
        if (names.isEmpty()) {
            throw Refusal.of(Refusal.list(files) + ": there are no columns to import");
        }
        sources.toldTypes().forEach((name, type) -> column(name, "--type").told = type);
    }

    /** Whether {@code query} wrote all the files, so that their names and types are those of a table already. */
    public boolean isQueryResult() {
        return !chunks.isEmpty()
                && chunks.stream().allMatch(chunk -> chunk.origin().syntax() == Chunk.Syntax.RESULT);
    }

    public long rows() {
        return rows;
    }

    public List<String> names() {
        return names;
    }

    public List<Survey> columns() {
        return columns;
    }

    public List<ChunkStore.Stored> chunks() {
        return chunks;
    }

    /** A chunk with all of the input's columns, in their order. */
    public Chunk chunk(int index) {
        Chunk stored = store.get(chunks.get(index));
        if (stored.names().equals(names)) {
            return stored;
        }
        Cells[] all = new Cells[names.size()];
        Arrays.fill(all, new CellsBuilder(stored.rows(), List.of()).build(null));
        for (int column = 0; column < stored.names().size(); column++) {
            all[names.indexOf(stored.names().get(column))] = stored.columns().get(column);
        }
        return new Chunk(stored.origin(), stored.lines(), names, List.of(all));
    }

    /** The number of rows before a chunk. */
    public long firstRowOf(int chunk) {
        return firstRows.get(chunk);
    }

    /** The column that an option names. */
    public Survey column(String name, String option) {
        String found = ColumnNames.match(name, names);
        if (found == null) {
            throw Refusal.of(option + " names " + name + ", but the columns are " + Refusal.list(names)
                    + Lookup.suggestion(name, names));
        }
        return columns.get(names.indexOf(found));
    }

    public List<Survey> columns(List<String> wanted, String option) {
        return wanted.stream()
                .map(name -> column(name.strip(), option))
                .distinct()
                .toList();
    }

    /**
     * Whether a column says nothing: it has no name and is empty or numbers the rows, as pandas and R do, or it is a JSON
     * object that some rows give as null.
     */
    public boolean isFiller(Survey column, Consumer<String> notes) {
        if (isQueryResult()) {
            return false;
        }
        boolean unnamed = isUnnamed(column);
        Tally tally = column.tally(DecimalMark.POINT);
        boolean whole = tally.count(Kind.INT) == rows;
        boolean numbersRows = (column.min == 0 || column.min == 1) && column.max - column.min + 1 == (double) rows;
        if (whole && ((unnamed && numbersRows) || column.name.equals(PANDAS_INDEX))) {
            notes.accept("Leaving out the unnamed column that numbers the rows.");
            return true;
        }
        return tally.count(Kind.values()) == 0
                && (unnamed
                        || (column.typed
                                && column.declared == null
                                && names.stream().anyMatch(name -> name.startsWith(column.name + "."))));
    }

    /** Whether a person has named the column. */
    public boolean hasOwnName(Survey column) {
        return !isUnnamed(column) && !column.name.equals(PANDAS_INDEX);
    }

    boolean isUnnamed(Survey column) {
        return unnamed.contains(column.name);
    }

    /** The name in the measure of a column that is not its time, which has the name {@code timeName}. */
    public String storedName(Survey column, String timeName, Consumer<String> notes) {
        String name = column.name;
        if (name.equals(timeName)) {
            while (names.contains(name)) {
                name += "_";
            }
            notes.accept("Column " + timeName + " is not the time of the points, so it is stored as " + name + ".");
        }
        return name;
    }

    @Override
    public void close() {
        store.close();
    }

    /** Drops a file's excluded columns, and gives the rest the names and the order of the first header. */
    private UnaryOperator<Chunk> selection(String file, @Nullable List<String> header, Exclusions exclusions) {
        if (header == null) {
            return UnaryOperator.identity();
        }
        List<String> kept =
                header.stream().filter(name -> !exclusions.excludes(name)).toList();
        if (firstHeader == null) {
            firstFile = file;
            firstHeader = kept;
            IntStream.range(0, header.size())
                    .filter(column -> header.get(column).equals(Source.UNNAMED + (column + 1)))
                    .forEach(column -> unnamed.add(header.get(column)));
        }
        List<String> first = firstHeader;
        List<String> order = new ArrayList<>();
        for (String name : first) {
            String own = ColumnNames.match(name, kept);
            if (own == null || order.contains(own)) {
                throw differentColumns(file, firstFile, name);
            }
            order.add(own);
        }
        for (String own : kept) {
            if (!order.contains(own)) {
                throw differentColumns(firstFile, file, own);
            }
        }
        return chunk -> chunk.select(order, first);
    }

    private static RunfoldException differentColumns(String lacking, String having, String name) {
        return Refusal.of(lacking + " has no column " + name + ", which " + having
                + " has; files with different columns need an import each");
    }

    private Surveyed survey(Chunk chunk, ImportSettings settings) {
        List<Survey> surveys = IntStream.range(0, chunk.names().size())
                .mapToObj(column -> Survey.of(chunk, column, settings))
                .toList();
        return new Surveyed(store.put(chunk), surveys);
    }

    private void add(Surveyed chunk) {
        chunks.add(chunk.stored());
        firstRows.add(rows);
        rows += chunk.stored().rows();
        for (Survey survey : chunk.surveys()) {
            if (!names.contains(survey.name)) {
                names.add(survey.name);
                columns.add(new Survey(survey.name));
            }
            columns.get(names.indexOf(survey.name)).add(survey);
        }
    }
}
