package dev.runfold.engine.sql;

import static dev.runfold.engine.sql.SelectBuilder.names;
import static dev.runfold.engine.sql.SelectBuilder.repeated;
import static dev.runfold.engine.sql.TermBuilder.at;
import static dev.runfold.engine.sql.TermBuilder.name;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.generated.SqlBaseVisitor;
import dev.runfold.engine.generated.SqlLexer;
import dev.runfold.engine.generated.SqlParser.AddColumnContext;
import dev.runfold.engine.generated.SqlParser.AlterGroupContext;
import dev.runfold.engine.generated.SqlParser.ColumnContext;
import dev.runfold.engine.generated.SqlParser.CreateGroupContext;
import dev.runfold.engine.generated.SqlParser.CreateMeasureContext;
import dev.runfold.engine.generated.SqlParser.DescribeContext;
import dev.runfold.engine.generated.SqlParser.DropGroupContext;
import dev.runfold.engine.generated.SqlParser.DropMeasureContext;
import dev.runfold.engine.generated.SqlParser.ElementContext;
import dev.runfold.engine.generated.SqlParser.ExplainContext;
import dev.runfold.engine.generated.SqlParser.InsertContext;
import dev.runfold.engine.generated.SqlParser.MaintainContext;
import dev.runfold.engine.generated.SqlParser.PathsContext;
import dev.runfold.engine.generated.SqlParser.QueryStatementContext;
import dev.runfold.engine.generated.SqlParser.RowContext;
import dev.runfold.engine.generated.SqlParser.SettingsContext;
import dev.runfold.engine.generated.SqlParser.ShowContext;
import dev.runfold.engine.generated.SqlParser.ShowCreateContext;
import dev.runfold.engine.generated.SqlParser.StageContext;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.engine.sql.ast.Command;
import dev.runfold.engine.sql.ast.Term;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns the parse tree of a statement into a {@link Command}. */
final class CommandBuilder extends SqlBaseVisitor<Command> {
    private final TermBuilder terms;
    private final SelectBuilder selects;
    private final List<List<Term>> rows = new ArrayList<>();

    CommandBuilder(Literals literals) {
        terms = new TermBuilder(literals);
        selects = new SelectBuilder(literals, terms);
    }

    /** Takes a row of VALUES as soon as it is parsed. */
    void addRow(RowContext row) {
        rows.add(terms.terms(row.exprs()));
    }

    @Override
    public Command visitQueryStatement(QueryStatementContext statement) {
        return new Command.Query(selects.select(statement.query()));
    }

    @Override
    public Command visitExplain(ExplainContext explain) {
        return new Command.Explain(selects.select(explain.query()), explain.ANALYZE() != null);
    }

    @Override
    public Command visitInsert(InsertContext insert) {
        return new Command.Insert(
                name(insert.path()),
                paths(insert.paths()),
                rows,
                insert.query() == null ? null : selects.select(insert.query()));
    }

    @Override
    public Command visitCreateGroup(CreateGroupContext create) {
        return new Command.DefineGroup(
                name(create.name()),
                false,
                create.EXISTS() != null,
                settings(create.settings()),
                stages(create.stage()));
    }

    @Override
    public Command visitAlterGroup(AlterGroupContext alter) {
        return new Command.DefineGroup(
                name(alter.name()), true, false, settings(alter.settings()), stages(alter.stage()));
    }

    @Override
    public Command visitDropGroup(DropGroupContext drop) {
        return new Command.DropGroup(name(drop.name()), drop.EXISTS() != null, drop.CASCADE() != null);
    }

    @Override
    public Command visitCreateMeasure(CreateMeasureContext create) {
        List<Command.Declaration> columns = new ArrayList<>();
        Map<Integer, List<Term.Name>> keys = new HashMap<>();
        for (ElementContext element : create.element()) {
            if (element.column() != null) {
                columns.add(declaration(element.column()));
            } else if (keys.put(element.getStart().getType(), paths(element.paths())) != null) {
                throw repeated(element);
            }
        }
        return new Command.CreateMeasure(
                name(create.path()),
                create.EXISTS() != null,
                columns,
                keys.get(SqlLexer.ENTITY),
                keys.getOrDefault(SqlLexer.SHARD, List.of()),
                settings(create.settings()));
    }

    @Override
    public Command visitAddColumn(AddColumnContext add) {
        return new Command.AddColumn(name(add.path()), declaration(add.column()));
    }

    @Override
    public Command visitDropMeasure(DropMeasureContext drop) {
        return new Command.DropMeasure(name(drop.path()), drop.EXISTS() != null);
    }

    @Override
    public Command visitShow(ShowContext show) {
        SystemTable table = switch (show.what.getType()) {
            case SqlLexer.GROUPS -> SystemTable.GROUPS;
            case SqlLexer.NODES -> SystemTable.NODES;
            case SqlLexer.SHARDS -> SystemTable.SHARDS;
            default -> SystemTable.MEASURES;
        };
        return new Command.Show(table, show.name() == null ? null : name(show.name()));
    }

    @Override
    public Command visitShowCreate(ShowCreateContext show) {
        return new Command.Describe(name(show.path()), true);
    }

    @Override
    public Command visitDescribe(DescribeContext describe) {
        return new Command.Describe(name(describe.path()), false);
    }

    @Override
    public Command visitMaintain(MaintainContext maintain) {
        return new Command.Maintain(names(maintain.names()), maintain.COMPACT() != null);
    }

    /** An unquoted dot parts a tag's family from its name. A field has no family, so its name keeps the dot. */
    private static Command.Declaration declaration(ColumnContext column) {
        List<String> parts = name(column.path()).parts();
        boolean tag = column.TAG() != null;
        boolean inFamily = tag && parts.size() > 1;
        return new Command.Declaration(
                at(column),
                new Column(
                        tag ? Column.Kind.TAG : Column.Kind.FIELD,
                        inFamily ? parts.get(0) : tag ? Column.DEFAULT_FAMILY : "",
                        String.join(".", parts.subList(inFamily ? 1 : 0, parts.size())),
                        TypeNames.parse(TermBuilder.type(column.type()), at(column.type())),
                        column.INDEXED() != null,
                        column.STRING() == null
                                ? ""
                                : Tokens.unquote(column.STRING().getSymbol()).toLowerCase(Locale.ROOT)));
    }

    private List<Command.Setting> settings(@Nullable SettingsContext settings) {
        return settings == null
                ? List.of()
                : settings.setting().stream()
                        .map(setting -> new Command.Setting(name(setting.name()), terms.term(setting.constant())))
                        .toList();
    }

    private List<Command.StageClause> stages(List<StageContext> stages) {
        return stages.stream()
                .map(stage -> new Command.StageClause(name(stage.name()), settings(stage.settings())))
                .toList();
    }

    private static List<Term.Name> paths(@Nullable PathsContext paths) {
        return paths == null
                ? List.of()
                : paths.path().stream().map(TermBuilder::name).toList();
    }
}
