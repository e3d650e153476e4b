package dev.runfold.ingest.format;

import dev.runfold.engine.catalog.Lookup;
import dev.runfold.ingest.report.Refusal;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The columns that {@code --exclude} leaves out. The name of a struct or an object stands for all its members. */
public final class Exclusions {
    private final List<String> names;
    private final Set<String> met = new HashSet<>();

    public Exclusions(List<String> names) {
        this.names = names.stream().map(String::strip).toList();
    }

    /** The end of an error about a column that cannot be read. */
    public static String offer(String column) {
        return "leave the column out with " + Refusal.option("--exclude", column);
    }

    public boolean excludes(String column) {
        List<String> matching = names.stream()
                .filter(name -> column.equals(name) || column.startsWith(name + "."))
                .toList();
        met.addAll(matching);
        return !matching.isEmpty();
    }

    /** A misspelt name would let in the column that it was meant to keep out. */
    public void requireAllMet(List<String> columns) {
        for (String name : names) {
            if (!met.contains(name)) {
                throw Refusal.of("--exclude names " + name + ", but the columns are " + Refusal.list(columns)
                        + Lookup.suggestion(name, columns));
            }
        }
    }
}
