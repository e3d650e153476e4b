package dev.runfold.engine.sql.parse;

import static dev.runfold.engine.sql.parse.SelectBuilder.names;
import static dev.runfold.engine.sql.parse.SelectBuilder.repeated;
import static dev.runfold.engine.sql.parse.TermBuilder.at;
import static dev.runfold.engine.sql.parse.TermBuilder.name;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.generated.SqlBaseVisitor;
import dev.runfold.engine.generated.SqlLexer;
import dev.runfold.engine.generated.SqlParser.AddColumnContext;
import dev.runfold.engine.generated.SqlParser.AlterGroupContext;
import dev.runfold.engine.generated.SqlParser.AlterMeasureContext;
import dev.runfold.engine.generated.SqlParser.AlterationContext;
import dev.runfold.engine.generated.SqlParser.ColumnNameContext;
import dev.runfold.engine.generated.SqlParser.CreateAsContext;
import dev.runfold.engine.generated.SqlParser.CreateGroupContext;
import dev.runfold.engine.generated.SqlParser.CreateMeasureContext;
import dev.runfold.engine.generated.SqlParser.CreateViewContext;
import dev.runfold.engine.generated.SqlParser.DeleteContext;
import dev.runfold.engine.generated.SqlParser.DescribeContext;
import dev.runfold.engine.generated.SqlParser.DescribeQueryContext;
import dev.runfold.engine.generated.SqlParser.DropColumnContext;
import dev.runfold.engine.generated.SqlParser.DropGroupContext;
import dev.runfold.engine.generated.SqlParser.DropMeasureContext;
import dev.runfold.engine.generated.SqlParser.DropViewContext;
import dev.runfold.engine.generated.SqlParser.ElementContext;
import dev.runfold.engine.generated.SqlParser.ExplainContext;
import dev.runfold.engine.generated.SqlParser.InsertContext;
import dev.runfold.engine.generated.SqlParser.MaintainContext;
import dev.runfold.engine.generated.SqlParser.PathContext;
import dev.runfold.engine.generated.SqlParser.PathsContext;
import dev.runfold.engine.generated.SqlParser.QueryStatementContext;
import dev.runfold.engine.generated.SqlParser.RenameColumnContext;
import dev.runfold.engine.generated.SqlParser.RenameMeasureContext;
import dev.runfold.engine.generated.SqlParser.RenameViewContext;
import dev.runfold.engine.generated.SqlParser.RowContext;
import dev.runfold.engine.generated.SqlParser.SetOptionsContext;
import dev.runfold.engine.generated.SqlParser.SettingsContext;
import dev.runfold.engine.generated.SqlParser.ShowContext;
import dev.runfold.engine.generated.SqlParser.ShowCreateContext;
import dev.runfold.engine.generated.SqlParser.StageContext;
import dev.runfold.engine.generated.SqlParser.TruncateContext;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.engine.sql.ast.Command;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.misc.Interval;
import org.antlr.v4.runtime.tree.TerminalNode;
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
    public Command visitDelete(DeleteContext delete) {
        return new Command.Delete(
                name(delete.path()),
                delete.name() == null ? null : name(delete.name()).text(),
                delete.expr() == null ? null : terms.term(delete.expr()));
    }

    @Override
    public Command visitTruncate(TruncateContext truncate) {
        return new Command.Delete(name(truncate.path()), null, null);
    }

    @Override
    public Command visitCreateGroup(CreateGroupContext create) {
        return new Command.DefineGroup(
                name(create.name()),
                false,
                create.EXISTS() != null,
                settings(create.settings()),
                stages(create.stage()),
                false);
    }

    @Override
    public Command visitAlterGroup(AlterGroupContext alter) {
        return new Command.DefineGroup(
                name(alter.name()),
                true,
                false,
                settings(alter.settings()),
                stages(alter.stage()),
                alter.FORCE() != null);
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
                columns.add(Declarations.of(element.column(), create.TABLE() != null));
            } else if (element.constraint() != null) {
                throw Declarations.unsupported(element.constraint());
            } else if (keys.put(element.getStart().getType(), paths(element.paths())) != null) {
                throw repeated(element);
            }
        }
        return new Command.CreateMeasure(
                target(create.path(), create.EXISTS(), create.REPLACE()),
                create.TABLE() != null,
                columns,
                keys.get(SqlLexer.ENTITY),
                keys.getOrDefault(SqlLexer.SHARD, List.of()),
                settings(create.settings()));
    }

    @Override
    public Command visitCreateAs(CreateAsContext create) {
        return new Command.CreateAs(
                target(create.path(), create.EXISTS(), create.REPLACE()), selects.select(create.query()));
    }

    @Override
    public Command visitAlterMeasure(AlterMeasureContext alter) {
        return new Command.AlterMeasure(
                name(alter.path()), alter.EXISTS() != null, alteration(alter.alteration(), alter.TABLE() != null));
    }

    @Override
    public Command visitCreateView(CreateViewContext create) {
        Token first = create.query().getStart();
        Interval written =
                Interval.of(first.getStartIndex(), create.query().getStop().getStopIndex());
        return new Command.CreateView(
                target(create.path(), create.EXISTS(), create.REPLACE()),
                names(create.names()),
                selects.select(create.query()),
                first.getInputStream().getText(written));
    }

    @Override
    public Command visitRenameView(RenameViewContext rename) {
        return new Command.RenameView(name(rename.path(0)), rename.EXISTS() != null, name(rename.path(1)));
    }

    @Override
    public Command visitDropView(DropViewContext drop) {
        return new Command.DropView(name(drop.path()), drop.EXISTS() != null);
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
            case SqlLexer.TABLES -> SystemTable.MEASURES_AND_VIEWS;
            case SqlLexer.VIEWS -> SystemTable.VIEWS;
            default -> SystemTable.MEASURES;
        };
        return new Command.Show(table, show.name() == null ? null : name(show.name()));
    }

    @Override
    public Command visitShowCreate(ShowCreateContext show) {
        return new Command.Describe(name(show.path()), true, show.VIEW() != null);
    }

    @Override
    public Command visitDescribe(DescribeContext describe) {
        return new Command.Describe(name(describe.path()), false, describe.VIEW() != null);
    }

    @Override
    public Command visitDescribeQuery(DescribeQueryContext describe) {
        return new Command.DescribeQuery(selects.select(describe.query()));
    }

    @Override
    public Command visitMaintain(MaintainContext maintain) {
        return new Command.Maintain(names(maintain.names()), maintain.COMPACT() != null);
    }

    private Command.Alteration alteration(AlterationContext alteration, boolean table) {
        if (alteration instanceof AddColumnContext add) {
            return new Command.AddColumn(Declarations.of(add.column(), table), table, add.EXISTS() != null);
        } else if (alteration instanceof DropColumnContext drop) {
            return new Command.DropColumn(columnName(drop.columnName()), drop.EXISTS() != null);
        } else if (alteration instanceof RenameColumnContext rename) {
            return new Command.RenameColumn(columnName(rename.columnName()), name(rename.name()));
        } else if (alteration instanceof RenameMeasureContext rename) {
            return new Command.RenameMeasure(name(rename.path()));
        }
        return new Command.SetOptions(settings(((SetOptionsContext) alteration).settings()));
    }

    private static Term.Name columnName(ColumnNameContext column) {
        Column.Kind kind = column.TAG() != null ? Column.Kind.TAG : column.FIELD() != null ? Column.Kind.FIELD : null;
        return kind == null ? name(column.path()) : name(column.path()).withKind(kind);
    }

    private static Command.Target target(
            PathContext path, @Nullable TerminalNode exists, @Nullable TerminalNode replace) {
        if (exists != null && replace != null) {
            throw at(path).error(ErrorCode.INVALID_STATEMENT, "write OR REPLACE or IF NOT EXISTS, not both");
        }
        return new Command.Target(name(path), exists != null, replace != null);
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
