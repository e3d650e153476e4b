package dev.runfold.engine.sql.ast;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.plan.SystemTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement as it was written. */
public sealed interface Command {
    record Query(Select select) implements Command {}

    record Explain(Select select, boolean analyze) implements Command {}

    /** Takes the query's rows if there is one, else {@code rows}. No columns means all of them. */
    record Insert(
            Term.Name measure,
            List<Term.Name> columns,
            List<List<Term>> rows,
            @Nullable Select query) implements Command {}

    /** {@code DELETE}, or {@code TRUNCATE}, which is one with no condition. */
    record Delete(
            Term.Name measure,
            @Nullable String alias,
            @Nullable Term where) implements Command {}

    /** Creates or alters a group. With {@code force}, a shorter ttl may expire stored points. */
    record DefineGroup(
            Term.Name group,
            boolean alter,
            boolean ifNotExists,
            List<Setting> settings,
            List<StageClause> stages,
            boolean force)
            implements Command {}

    record DropGroup(Term.Name group, boolean ifExists, boolean cascade) implements Command {}

    /** The measure or view that a statement creates, and what becomes of one that has its name. */
    record Target(Term.Name name, boolean ifNotExists, boolean replace) {}

    /** {@code CREATE MEASURE} or {@code CREATE TABLE}. The entity is null if the statement has no such clause. */
    record CreateMeasure(
            Target target,
            boolean table,
            List<Declaration> columns,
            @Nullable List<Term.Name> entity,
            List<Term.Name> shardingKey,
            List<Setting> settings)
            implements Command {}

    record CreateAs(Target target, Select query) implements Command {}

    record AlterMeasure(Term.Name measure, boolean ifExists, Alteration alteration) implements Command {}

    /** What follows the name in {@code ALTER MEASURE}. */
    sealed interface Alteration {}

    record AddColumn(Declaration column, boolean table, boolean ifNotExists) implements Alteration {}

    record DropColumn(Term.Name column, boolean ifExists) implements Alteration {}

    record RenameColumn(Term.Name column, Term.Name newName) implements Alteration {}

    record RenameMeasure(Term.Name newName) implements Alteration {}

    record SetOptions(List<Setting> settings) implements Alteration {}

    /** {@code text} is the query as it was written. */
    record CreateView(Target target, List<Term.Name> aliases, Select query, String text) implements Command {}

    record RenameView(Term.Name view, boolean ifExists, Term.Name newName) implements Command {}

    record DropView(Term.Name view, boolean ifExists) implements Command {}

    record DropMeasure(Term.Name measure, boolean ifExists) implements Command {}

    record Show(SystemTable table, Term.@Nullable Name group) implements Command {}

    /** {@code DESCRIBE}, or with {@code asSql}, {@code SHOW CREATE}. Unless it says {@code VIEW}, a measure or a view will do. */
    record Describe(Term.Name measure, boolean asSql, boolean view) implements Command {}

    /** {@code FLUSH} or {@code COMPACT}. No groups means all of them. */
    record Maintain(List<Term.Name> groups, boolean compact) implements Command {}

    record Setting(Term.Name name, Term value) {}

    record StageClause(Term.Name name, List<Setting> settings) {}

    /**
     * A column of a statement.
     *
     * @param marked whether the statement settles that it is a tag, or that it is a field
     * @param nullable false for {@code NOT NULL}, true for {@code NULL}, and null if it has neither
     */
    record Declaration(
            Position at,
            Column column,
            boolean marked,
            @Nullable Boolean nullable) {}

    record DescribeQuery(Select query) implements Command {}
}
