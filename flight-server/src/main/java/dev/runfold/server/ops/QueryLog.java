package dev.runfold.server.ops;

import com.google.common.base.Ascii;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.sql.parse.Scripts;
import dev.runfold.error.ErrorCode;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts statements and rows, and logs slow statements, but never parameter values or a delete's condition. */
public final class QueryLog {
    private static final Logger LOG = LoggerFactory.getLogger(QueryLog.class);
    private static final int MAX_LOGGED_CHARS = 2000;

    /** What could end the quoted text, forge a line or drive a terminal. */
    private static final Pattern UNSAFE = Pattern.compile("[\"\\\\\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    private final Metrics metrics;
    private final Duration slow;

    public QueryLog(Metrics metrics, Duration slow) {
        this.metrics = metrics;
        this.slow = slow;
    }

    /** Records a statement that began at {@code startNanos}, a reading of {@link System#nanoTime}. */
    public void statementEnded(String user, String sql, long startNanos, long rows, @Nullable ErrorCode failure) {
        Duration took = Duration.ofNanos(System.nanoTime() - startNanos);
        String outcome = failure == null ? "OK" : failure.name();
        metrics.statementEnded(outcome, took);
        if (took.compareTo(slow) >= 0) {
            LOG.warn(
                    "slow query: ms={} user={} rows={} outcome={} sql=\"{}\"",
                    took.toMillis(),
                    user,
                    rows,
                    outcome,
                    escape(Ascii.truncate(Scripts.forLog(sql), MAX_LOGGED_CHARS, "...")));
        }
    }

    public void rowsSent(long rows) {
        metrics.count("rows.sent", rows);
    }

    /** Counts the rows of a statement that returns none. */
    public void updated(ResultReader result) {
        metrics.count(result.isDelete() ? "rows.deleted" : "rows.written", result.rowsWritten());
    }

    public void rowsWritten(long rows) {
        metrics.count("rows.written", rows);
    }

    /** Counts the lines, samples and data points of collectors that were not stored. */
    public void rowsRefused(long rows) {
        metrics.count("rows.refused", rows);
    }

    private static String escape(String text) {
        return UNSAFE.matcher(text)
                .replaceAll(match -> Matcher.quoteReplacement(
                        switch (match.group()) {
                            case "\"", "\\" -> "\\" + match.group();
                            case "\n" -> "\\n";
                            default -> "\\u%04x".formatted(match.group().codePointAt(0));
                        }));
    }
}
