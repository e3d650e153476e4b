package dev.runfold.engine.sql;

import static dev.runfold.engine.sql.TermBuilder.at;
import static dev.runfold.engine.sql.TermBuilder.name;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.generated.SqlBaseVisitor;
import dev.runfold.engine.generated.SqlLexer;
import dev.runfold.engine.generated.SqlParser.AddColumnContext;
import dev.runfold.engine.generated.SqlParser.AlterGroupContext;
import dev.runfold.engine.generated.SqlParser.ByNameContext;
import dev.runfold.engine.generated.SqlParser.ColumnContext;
import dev.runfold.engine.generated.SqlParser.CreateGroupContext;
import dev.runfold.engine.generated.SqlParser.CreateMeasureContext;
import dev.runfold.engine.generated.SqlParser.DescribeContext;
import dev.runfold.engine.generated.SqlParser.DropGroupContext;
import dev.runfold.engine.generated.SqlParser.DropMeasureContext;
import dev.runfold.engine.generated.SqlParser.ElementContext;
import dev.runfold.engine.generated.SqlParser.EndingContext;
import dev.runfold.engine.generated.SqlParser.ExplainContext;
import dev.runfold.engine.generated.SqlParser.InGroupsContext;
import dev.runfold.engine.generated.SqlParser.InsertContext;
import dev.runfold.engine.generated.SqlParser.ItemContext;
import dev.runfold.engine.generated.SqlParser.MaintainContext;
import dev.runfold.engine.generated.SqlParser.NameContext;
import dev.runfold.engine.generated.SqlParser.NamedContext;
import dev.runfold.engine.generated.SqlParser.NamesContext;
import dev.runfold.engine.generated.SqlParser.NestedContext;
import dev.runfold.engine.generated.SqlParser.PathsContext;
import dev.runfold.engine.generated.SqlParser.ProjectionContext;
import dev.runfold.engine.generated.SqlParser.QueryContext;
import dev.runfold.engine.generated.SqlParser.QueryStatementContext;
import dev.runfold.engine.generated.SqlParser.RowContext;
import dev.runfold.engine.generated.SqlParser.SettingsContext;
import dev.runfold.engine.generated.SqlParser.ShowContext;
import dev.runfold.engine.generated.SqlParser.ShowCreateContext;
import dev.runfold.engine.generated.SqlParser.SourceContext;
import dev.runfold.engine.generated.SqlParser.StageContext;
import dev.runfold.engine.generated.SqlParser.StagesContext;
import dev.runfold.engine.generated.SqlParser.TimeClauseContext;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.engine.sql.ast.Command;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Order;
import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Source;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.antlr.v4.runtime.ParserRuleContext;
import org.jspecify.annotations.Nullable;

/** Turns the parse tree of a statement into a {@link Command}. */
final class CommandBuilder extends SqlBaseVisitor<Command> {
    private final Literals literals;
    private final TermBuilder terms;
    private final List<List<Term>> rows = new ArrayList<>();

    CommandBuilder(Literals literals) {
        this.literals = literals;
        this.terms = new TermBuilder(literals);
    }

    /** Takes a row of VALUES as soon as it is parsed. */
    void addRow(RowContext row) {
        rows.add(terms.terms(row.exprs()));
    }

    @Override
    public Command visitQueryStatement(QueryStatementContext statement) {
        return new Command.Query(select(statement.query()));
    }

    @Override
    public Command visitExplain(ExplainContext explain) {
        return new Command.Explain(select(explain.query()), explain.ANALYZE() != null);
    }

    @Override
    public Command visitInsert(InsertContext insert) {
        return new Command.Insert(
                name(insert.path()),
                paths(insert.paths()),
                rows,
                insert.query() == null ? null : select(insert.query()));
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

    private Select select(QueryContext query) {
        return terms.query(query, query.source() instanceof InGroupsContext, () -> clauses(query));
    }

    private Select clauses(QueryContext query) {
        List<Select.Named> with = new ArrayList<>();
        for (NamedContext named : query.named()) {
            with.add(new Select.Named(name(named.name()), select(named.query())));
        }
        Map<Integer, EndingContext> endings = new HashMap<>();
        for (EndingContext ending : query.ending()) {
            if (endings.put(
                            ending.FETCH() != null
                                    ? SqlLexer.LIMIT
                                    : ending.getStart().getType(),
                            ending)
                    != null) {
                throw repeated(ending);
            }
        }
        ProjectionContext projection = query.projection();
        Select.Top top = projection.count == null
                ? null
                : new Select.Top(
                        literals.of(projection.count),
                        new Order(terms.column(projection.expr()), projection.ASC() == null, false));
        return new Select(
                at(query),
                with,
                query.DISTINCT() != null,
                top,
                projection.item().stream().map(this::item).toList(),
                source(query.source()),
                where(query),
                query.exprs() == null
                        ? List.of()
                        : query.exprs().expr().stream().map(terms::column).toList(),
                query.having == null ? null : terms.term(query.having),
                query.direction == null
                        ? terms.orders(query.orders())
                        : List.of(new Order(
                                Term.Name.time(Tokens.position(query.direction)), query.DESC() != null, false)),
                count(endings.get(SqlLexer.LIMIT)),
                count(endings.get(SqlLexer.OFFSET)),
                endings.containsKey(SqlLexer.WITH));
    }

    private Select.Item item(ItemContext item) {
        if (item.expr() == null) {
            return new Select.Item(
                    new Term.Star(
                            at(item),
                            item.path() == null ? List.of() : name(item.path()).parts()),
                    null);
        }
        return new Select.Item(terms.column(item.expr()), alias(item.name()));
    }

    private @Nullable Source source(@Nullable SourceContext source) {
        if (source instanceof InGroupsContext in) {
            return new Source.InGroups(name(in.path()), names(in.names()), stageNames(in.stages()));
        } else if (source instanceof ByNameContext named) {
            return new Source.ByName(name(named.path()), alias(named.name()), stageNames(named.stages()));
        }
        return source instanceof NestedContext nested
                ? new Source.Nested(select(nested.query()), alias(nested.name()))
                : null;
    }

    private @Nullable Term where(QueryContext query) {
        Term where = query.where == null ? null : terms.column(query.where);
        TimeClauseContext clause = query.timeClause(0);
        if (clause == null) {
            return where;
        }
        if (query.timeClause(1) != null) {
            throw repeated(query.timeClause(1));
        }
        if (!(query.source() instanceof InGroupsContext)) {
            throw at(clause)
                    .error(
                            ErrorCode.SYNTAX_ERROR,
                            "a TIME clause needs FROM MEASURE m IN group; in SQL, write WHERE time > now() - INTERVAL '1h'");
        }
        List<Term> args = new ArrayList<>(List.of(Term.Name.time(at(clause))));
        args.addAll(terms.terms(clause.value()));
        Term time = new Term.Operation(
                at(clause),
                clause.comparison() == null ? Operator.BETWEEN : TermBuilder.comparison(clause.comparison()),
                args);
        if (where == null) {
            return time;
        }
        boolean timeFirst =
                clause.getStart().getTokenIndex() < query.where.getStart().getTokenIndex();
        return Term.Operation.of(where.at(), Operator.AND, timeFirst ? time : where, timeFirst ? where : time);
    }

    private @Nullable Term count(@Nullable EndingContext ending) {
        return ending == null || ending.value() == null ? null : terms.term(ending.value());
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

    private static List<Term.Name> stageNames(@Nullable StagesContext stages) {
        return stages == null ? List.of() : names(stages.names());
    }

    private static List<Term.Name> names(@Nullable NamesContext names) {
        return names == null
                ? List.of()
                : names.name().stream().map(TermBuilder::name).toList();
    }

    private static List<Term.Name> paths(@Nullable PathsContext paths) {
        return paths == null
                ? List.of()
                : paths.path().stream().map(TermBuilder::name).toList();
    }

    private static @Nullable String alias(@Nullable NameContext alias) {
        return alias == null ? null : name(alias).text();
    }

    private static RunfoldException repeated(ParserRuleContext clause) {
        return at(clause)
                .error(
                        ErrorCode.SYNTAX_ERROR,
                        "the statement has a " + clause.getStart().getText().toUpperCase(Locale.ROOT)
                                + " clause already");
    }
}
