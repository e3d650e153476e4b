package dev.runfold.engine.differential;

import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.Stream;

/**
 * An expression, written for Runfold and for DuckDB.
 *
 * @param wild whether sums of it may overflow or round
 * @param column the measure's column, if it is nothing but that
 * @param samples values to compare it with; may be empty
 */
record Term(String sql, String duck, DataType type, boolean wild, Attribute column, List<Object> samples) {
    static Term of(Attribute column) {
        return new Term(column.path(), column.duckName(), column.type(), column.wild(), column, column.samples());
    }

    static Term literal(DataType type, Object value) {
        return new Term(Literals.sql(type, value), Literals.duck(type, value), type, false, null, List.of());
    }

    /** Fills a format that both dialects share. */
    static Term call(DataType type, String format, Term... args) {
        return call(type, format, format, args);
    }

    static Term call(DataType type, String sql, String duck, Term... args) {
        return new Term(
                sql.formatted(Stream.of(args).map(Term::sql).toArray()),
                duck.formatted(Stream.of(args).map(Term::duck).toArray()),
                type,
                type.isNumeric() && Stream.of(args).anyMatch(Term::wild),
                null,
                List.of());
    }

    /** A list with commas between its items. */
    static Term list(List<Term> items) {
        return new Term(
                Literals.join(items, Term::sql),
                Literals.join(items, Term::duck),
                DataType.BOOL,
                false,
                null,
                List.of());
    }

    Term withWild(boolean isWild) {
        return new Term(sql, duck, type, isWild, column, samples);
    }

    Term named(String name) {
        return new Term(name, name, type, wild, null, samples);
    }

    boolean isTag() {
        return column != null && column.isTag();
    }

    /** Whether it can be counted, and be the target of FIRST and LAST. */
    boolean isCountable() {
        return !type.isArray() && type != DataType.TIMESTAMP;
    }
}
