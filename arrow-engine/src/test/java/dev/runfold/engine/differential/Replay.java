package dev.runfold.engine.differential;

import com.google.common.base.Throwables;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.runfold.engine.arrow.ArrowTypes;
import dev.runfold.engine.arrow.TestVectors;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;

/** Takes the steps of a scenario in a new database and in DuckDB, and stops at the first difference. */
final class Replay {
    private static final int ROWS_SHOWN = 12;

    /** {@code step} is the position of the step that showed it. */
    record Difference(int step, String description) {}

    private final Subject.Opener opener;
    private final Path directory;
    private final Tally tally;
    private Subject subject;

    Replay(Subject.Opener opener, Path directory, Tally tally) {
        this.opener = opener;
        this.directory = directory;
        this.tally = tally;
    }

    /** Null if there is none. */
    Difference run(List<Step> steps) throws IOException {
        Files.createDirectories(directory);
        int at = 0;
        try (Oracle oracle = new Oracle();
                BufferAllocator allocator = new RootAllocator();
                AutoCloseable last = this::closeSubject) {
            for (; at < steps.size(); at++) {
                take(steps.get(at), oracle, allocator);
            }
            return null;
        } catch (Mismatch e) {
            return new Difference(at, e.getMessage());
        } catch (Exception e) {
            return new Difference(Math.min(at, steps.size() - 1), Throwables.getStackTraceAsString(e));
        } finally {
            MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private void closeSubject() {
        if (subject != null) {
            subject.close();
            subject = null;
        }
    }

    private void take(Step step, Oracle oracle, BufferAllocator allocator) throws SQLException {
        if (step instanceof Step.Reopen reopen) {
            closeSubject();
            subject = opener.open(directory, reopen.now(), reopen.memtableBytes());
        } else if (step instanceof Step.Define define) {
            subject.execute(define.sql());
            if (!define.duck().isEmpty()) {
                oracle.define(define.duck());
            }
        } else if (step instanceof Step.Grow grow) {
            subject.collect(grow.point().rules().group(), grow.line());
            oracle.define(grow.duck());
            oracle.write(grow.point());
            tally.laterTags++;
        } else if (step instanceof Step.Copy copy) {
            store(oracle.copy(copy), copy.rules(), () -> subject.execute(copy.sql()));
        } else if (step instanceof Step.Delete delete) {
            long expected = oracle.count(delete.count());
            oracle.define(delete.duck());
            long deleted = subject.update(delete.sql(), delete.parameters());
            require(deleted == expected, "it deleted " + deleted + " points, not " + expected);
            tally.deletes += deleted > 0 ? 1 : 0;
        } else if (step instanceof Step.Expire expire) {
            expire(expire.sql(), oracle.count(expire.count()));
        } else if (step instanceof Step.Maintain maintain) {
            subject.execute(maintain.sql());
        } else if (step instanceof Step.Write write && !write.rows().isEmpty()) {
            write(write, oracle, allocator);
        } else if (step instanceof Query query) {
            ask(query, oracle);
        }
    }

    private void write(Step.Write write, Oracle oracle, BufferAllocator allocator) throws SQLException {
        if (write.route() == Step.Write.Route.REFUSED) {
            refusal(() -> subject.execute(write.insert()), List.of("expired"));
            return;
        }
        store(oracle.write(write), write.rules(), () -> {
            if (write.route() == Step.Write.Route.INSERT) {
                subject.execute(write.insert());
            } else {
                append(write, allocator);
            }
        });
    }

    private void append(Step.Write write, BufferAllocator allocator) {
        List<Step.Write.Given> given = write.given();
        Schema schema = ArrowTypes.schema(
                Lists.transform(given, Step.Write.Given::name), Lists.transform(given, Step.Write.Given::type));
        try (VectorSchemaRoot root = VectorSchemaRoot.create(schema, allocator)) {
            for (int column = 0; column < given.size(); column++) {
                int position = given.get(column).position();
                TestVectors.fill(root.getVector(column), Lists.transform(write.rows(), row -> row.get(position)));
            }
            root.setRowCount(write.rows().size());
            subject.append(new MeasureName(write.rules().group(), "m"), root);
        }
    }

    private void store(boolean accepted, Step.Rules rules, Runnable write) {
        if (accepted) {
            write.run();
            tally.partialWrites += rules.keepOmitted().isEmpty() ? 0 : 1;
        } else {
            refusal(write, List.of("append_mode"));
            tally.rivalRefusals++;
        }
    }

    private void expire(String sql, long points) {
        if (points > 0) {
            refusal(() -> subject.execute(sql), "FAILED_PRECONDITION", List.of("expire " + points + " stored"));
            tally.ttlRefusals++;
        }
        subject.execute(points > 0 ? sql + " FORCE" : sql);
    }

    private void ask(Query query, Oracle oracle) throws SQLException {
        tally.queries++;
        tally.nested += query.sql().indexOf("SELECT ", 1) > 0 ? 1 : 0;
        String sql = query.sql();
        if (query.refusal() != null) {
            RunfoldException refusal =
                    refusal(() -> subject.execute(query.sql()), query.refusal().words());
            require(
                    (refusal.code() == ErrorCode.DISTINCT_REFUSED)
                            == query.refusal().ofDistinctCount(),
                    "refused with " + refusal.code() + ": " + refusal.getMessage());
            tally.invalid += query.refusal().ofDistinctCount() ? 0 : 1;
            tally.distinctRefusals += query.refusal().ofDistinctCount() ? 1 : 0;
            return;
        }
        List<List<Object>> rows;
        try {
            rows = oracle.answer(query);
        } catch (SQLTimeoutException e) {
            System.out.println("DuckDB gave up on " + sql);
            tally.queries--;
            return;
        }
        Comparison comparison = rows == null ? null : new Comparison(query, rows);
        tally.outOfRange += rows == null ? 1 : 0;
        tally.withRows += rows != null && comparison.expectsRows() ? 1 : 0;
        for (Subject.Mode mode : Subject.Mode.values()) {
            if (mode != Subject.Mode.TIGHT_BUDGET || query.sql().length() % 4 == 0) {
                String difference = difference(query, sql, mode, comparison);
                require(
                        difference == null,
                        mode + ": " + difference + "\nran: " + sql + "\nin DuckDB: " + query.duck());
                require(subject.queryMemoryUsed() == 0, mode + ": query memory is still held");
            }
        }

        // In a view, the BydbQL form is a subquery, which has no leading time.
        if (sql.length() % 8 == 1 && query.parameters().isEmpty() && !sql.contains("MEASURE m IN")) {
            subject.execute("CREATE OR REPLACE VIEW v AS " + sql);
            String difference = difference(query, "SELECT * FROM v", Subject.Mode.DEFAULT, comparison);
            require(difference == null, "through a view: " + difference + "\nran: " + sql);
            tally.views++;
        }
    }

    /** With no comparison, some value is out of range. */
    private String difference(Query query, String sql, Subject.Mode mode, Comparison comparison) {
        List<List<Object>> actual = new ArrayList<>();
        try {
            subject.query(sql, query.parameters(), mode, batch -> Cells.addRows(batch, actual));
        } catch (RunfoldException e) {
            if (mode == Subject.Mode.TIGHT_BUDGET && e.code() == ErrorCode.RESOURCE_EXHAUSTED) {
                tally.tightRefusals++;
                return null;
            }
            // Grouping twice makes partial sums, which may overflow where their total would not.
            boolean allowed = comparison == null;
            return allowed && e.code() == ErrorCode.OUT_OF_RANGE ? null : Throwables.getStackTraceAsString(e);
        }
        tally.tightAnswers += mode == Subject.Mode.TIGHT_BUDGET ? 1 : 0;
        if (comparison == null) {
            return query.limit() >= 0 || query.offset() > 0
                    ? null
                    : "expected OUT_OF_RANGE, got " + Iterables.limit(actual, ROWS_SHOWN);
        }
        String difference = comparison.difference(actual);
        return difference == null
                ? null
                : difference + "\nexpected: " + Iterables.limit(comparison.expectedRows(), ROWS_SHOWN) + "\nactual:   "
                        + Iterables.limit(actual, ROWS_SHOWN);
    }

    private static RunfoldException refusal(Runnable statement, List<String> words) {
        return refusal(statement, "INVALID_ARGUMENT", words);
    }

    private static RunfoldException refusal(Runnable statement, String status, List<String> words) {
        try {
            statement.run();
        } catch (RunfoldException e) {
            require(
                    e.code().grpcStatus().equals(status),
                    "expected a refusal, got " + Throwables.getStackTraceAsString(e));
            require(
                    words.stream().allMatch(e.getMessage()::contains),
                    "the refusal does not name all of " + words + ": " + e.getMessage());
            return e;
        }
        throw new Mismatch("it was accepted, but must be refused");
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new Mismatch(otherwise);
        }
    }

    private static final class Mismatch extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Mismatch(String message) {
            super(message);
        }
    }
}
