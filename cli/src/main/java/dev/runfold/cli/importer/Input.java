package dev.runfold.cli.importer;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.error.RunfoldException;
import java.io.EOFException;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** All the files of one import as one table: its rows on disk, and a survey of each column. */
final class Input implements AutoCloseable {
    private record Surveyed(ChunkStore.Stored stored, List<Survey> surveys) {}

    private static final String PANDAS_INDEX = "__index_level_0__";

    private final ChunkStore store = new ChunkStore();
    private final List<ChunkStore.Stored> chunks = new ArrayList<>();
    private List<Survey> columns = List.of();
    private List<String> names = List.of();
    private long rows;

    void read(List<String> files, Sources sources) throws IOException {
        Progress progress = sources.progress();
        progress.startBytes(
                "Reading",
                files.stream().mapToLong(file -> new File(file).length()).sum());
        try (Workers<Surveyed> workers = new Workers<>(Workers.THREADS + 1, this::add)) {
            for (String file : files) {
                try (Source source = sources.open(file)) {
                    List<String> order = adopt(source.origin(), files.get(0));
                    for (Supplier<Chunk> next = source.next(); next != null; next = source.next()) {
                        Supplier<Chunk> chunk = next;
                        workers.submit(() -> survey(chunk.get().ordered(order), sources.options()));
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
        if (rows == 0) {
            throw Refusal.of(Refusal.list(files) + ": there are no rows below the header");
        }
    }

    long rows() {
        return rows;
    }

    List<String> names() {
        return names;
    }

    List<Survey> columns() {
        return columns;
    }

    List<ChunkStore.Stored> chunks() {
        return chunks;
    }

    Chunk chunk(int index) {
        return store.get(chunks.get(index));
    }

    /** The column that an option names. */
    Survey column(String name, String option) {
        String found = match(name, names);
        if (found == null) {
            throw Refusal.of(option + " names " + name + ", but the columns are " + Refusal.list(names)
                    + Lookup.suggestion(name, names));
        }
        return columns.get(names.indexOf(found));
    }

    List<Survey> columns(List<String> wanted, String option) {
        return wanted.stream()
                .map(name -> column(name.strip(), option))
                .distinct()
                .toList();
    }

    /** Whether a column has no name and says nothing: it is empty, or numbers the rows as pandas and R do. */
    boolean isFiller(Survey column, Consumer<String> notes) {
        boolean unnamed = column.name.equals(Source.UNNAMED + (columns.indexOf(column) + 1));
        Tally tally = column.tally(DecimalMark.POINT);
        boolean whole = tally.count(Kind.INT) == rows;
        boolean numbersRows = (column.min == 0 || column.min == 1) && column.max - column.min + 1 == (double) rows;
        if (whole && ((unnamed && numbersRows) || column.name.equals(PANDAS_INDEX))) {
            notes.accept("Leaving out the unnamed column that numbers the rows.");
            return true;
        }
        return unnamed && tally.count(Kind.values()) == 0;
    }

    /** A column's name in the measure, where {@code time} is taken. */
    String storedName(Survey column, Consumer<String> notes) {
        String name = column.name;
        if (name.equals(Column.TIME.name())) {
            while (names.contains(name)) {
                name += "_";
            }
            notes.accept("Column time is not the time of the points, so it is stored as " + name + ".");
        }
        return name;
    }

    /** The name itself or, failing that, the only one that differs from it in letter case alone. */
    static @Nullable String match(String name, List<String> known) {
        List<String> alike = known.stream().filter(name::equalsIgnoreCase).toList();
        return alike.contains(name) ? name : alike.size() == 1 ? alike.get(0) : null;
    }

    @Override
    public void close() {
        store.close();
    }

    /** Returns this file's names for the columns of the first. */
    private List<String> adopt(Chunk.Origin origin, String firstFile) {
        if (names.isEmpty()) {
            names = origin.names();
            columns = names.stream().map(Survey::new).toList();
        }
        List<String> order = new ArrayList<>();
        for (String name : names) {
            String own = match(name, origin.names());
            if (own == null || order.contains(own)) {
                throw differentColumns(origin.file(), firstFile, name);
            }
            order.add(own);
        }
        for (String own : origin.names()) {
            if (!order.contains(own)) {
                throw differentColumns(firstFile, origin.file(), own);
            }
        }
        return order;
    }

    private static RunfoldException differentColumns(String lacking, String having, String name) {
        return Refusal.of(lacking + " has no column " + name + ", which " + having
                + " has; files with different columns need an import each");
    }

    private Surveyed survey(Chunk chunk, ImportOptions options) {
        List<Survey> surveys = IntStream.range(0, names.size())
                .mapToObj(column -> Survey.of(names.get(column), chunk, column, options))
                .toList();
        return new Surveyed(store.put(chunk), surveys);
    }

    private void add(Surveyed chunk) {
        chunks.add(chunk.stored());
        rows += chunk.stored().rows();
        for (int column = 0; column < columns.size(); column++) {
            columns.get(column).add(chunk.surveys().get(column));
        }
    }
}
