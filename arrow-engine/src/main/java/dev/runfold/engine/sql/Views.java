package dev.runfold.engine.sql;

import dev.runfold.engine.access.Right;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.CatalogRules;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.catalog.View;
import dev.runfold.engine.plan.logical.Statement;
import dev.runfold.engine.sql.analyze.Analysis;
import dev.runfold.engine.sql.analyze.Relation;
import dev.runfold.engine.sql.ast.Command;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Limits;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Plans the statements that define views, and a view's query in the place where it is read. */
final class Views {
    private Views() {}

    /** As in DuckDB, a name without a group is looked for in the view's group, and then in the session's. */
    static Statement.Action create(Command.CreateView create, Analysis analysis) {
        Command.Target target = create.target();
        Position at = target.name().at();
        MeasureName name = MeasureDefinitions.nameOf(target, analysis);
        if (!analysis.catalog().views().containsKey(name)) {
            at.check(() -> CatalogRules.requireFree(analysis.catalog(), name));
        }
        if (!analysis.parameterTypes().isEmpty()) {
            throw create.query().at().error(ErrorCode.INVALID_STATEMENT, "a view's query cannot have parameters");
        }

        List<Position> inSessionGroup = new ArrayList<>();
        Analysis inside = analysis.ofView(name, written -> {
            MeasureName own = analysis.existingName(written, name.group());
            MeasureName outside = analysis.measureName(written);
            boolean onlyOutsideIsExact = !own.equals(analysis.newName(written, name.group()))
                    && Lookup.exists(analysis.catalog(), analysis.newName(written, outside.group()));
            if (outside.equals(own)
                    || (!own.equals(name) && Lookup.exists(analysis.catalog(), own) && !onlyOutsideIsExact)) {
                return own;
            }
            inSessionGroup.add(written.at());
            return outside;
        });
        List<String> columns = SelectPlanner.ofView(create.query(), inside, 0).names();

        checkAliases(create.aliases(), columns);

        View view = new View(
                name,
                qualified(create, inSessionGroup, analysis.session().defaultGroup()),
                create.aliases().stream().map(Term.Name::text).toList(),
                List.copyOf(columns.subList(0, create.aliases().size())),
                inside.groups());
        return analysis.change(new CatalogChange.CreateView(view, target.ifNotExists(), target.replace()), at);
    }

    static Statement.Action rename(Command.RenameView rename, Analysis analysis) {
        MeasureName name = analysis.measureName(rename.view());
        analysis.require(Right.ADMIN, name.group(), rename.view().at());
        return rename.ifExists() && !Lookup.exists(analysis.catalog(), name)
                ? new Statement.Skip()
                : analysis.change(
                        new CatalogChange.RenameView(name, Alterations.newName(name, rename.newName(), analysis)),
                        rename.view().at());
    }

    static Statement.Action drop(Command.DropView drop, Analysis analysis) {
        MeasureName name = analysis.measureName(drop.view());
        analysis.require(Right.ADMIN, name.group(), drop.view().at());
        return analysis.change(
                new CatalogChange.DropView(name, drop.ifExists()), drop.view().at());
    }

    /** The view that a statement reads by this name, or null if the name is not a view's. */
    static @Nullable View find(MeasureName name, Analysis analysis, Position at) {
        if (analysis.views().contains(name)) {
            throw at.error(ErrorCode.INVALID_STATEMENT, "view " + name + " cannot read itself");
        }
        View view = analysis.catalog().views().get(name);
        if (view != null) {
            analysis.require(Right.READ, name.group(), at);
        }
        return view;
    }

    /** Plans a view as a subquery of a query that lies within {@code level} others. */
    static Relation read(View view, Analysis analysis, int level, Position at) {
        Relation rows = analysis.plannedViews().get(view.name());
        if (rows == null) {
            analysis.requireReading(view, at);
            Limits.checkNesting(level, at);
            try {
                rows = plan(view, analysis, level);
            } catch (RunfoldException e) {
                // An error for too much nesting names only the outermost view, since the chain of all would be very
                // long.
                boolean nestedTooDeep = e.code() == ErrorCode.LIMIT_EXCEEDED
                        && !analysis.views().isEmpty();
                throw nestedTooDeep
                        ? e
                        : at.error(e.code(), "in the query of view " + view.name() + ": " + e.getMessage());
            }
            analysis.plannedViews().put(view.name(), rows);
        }
        return rows;
    }

    private static Relation plan(View view, Analysis analysis, int level) {
        MeasureName name = view.name();
        Analysis inside = analysis.ofView(name, written -> analysis.existingName(written, name.group()));
        Select query = ((Command.Query) Analyzer.parse(view.query(), analysis.catalog(), analysis.session())
                        .command())
                .select();
        return withAliases(SelectPlanner.ofView(query, inside, level), view);
    }

    /** Applies the view's aliases. They go by position, so it fails if the columns of a star have moved. */
    private static Relation withAliases(Relation rows, View view) {
        List<String> names = new ArrayList<>(rows.names());
        for (int index = 0; index < view.aliases().size(); index++) {
            String alias = view.aliases().get(index);
            if (rows.names().indexOf(view.aliased().get(index)) != index) {
                throw new RunfoldException(
                        ErrorCode.UNKNOWN_NAME,
                        "its column " + (index + 1) + ", which the view calls " + alias + ", is no longer "
                                + view.aliased().get(index));
            } else if (rows.names().lastIndexOf(alias) >= view.aliases().size()) {
                throw new RunfoldException(ErrorCode.INVALID_STATEMENT, "it now has a second column " + alias);
            }
            names.set(index, alias);
        }
        int time = rows.names().indexOf(rows.time());
        return new Relation(rows.plan(), names, rows.depth(), time < 0 ? Column.TIME.name() : names.get(time));
    }

    private static void checkAliases(List<Term.Name> aliases, List<String> columns) {
        if (aliases.size() > columns.size()) {
            throw aliases.get(columns.size())
                    .at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            "the view names " + aliases.size() + " columns, and its query has " + columns.size());
        }
        Set<String> taken = new HashSet<>(columns.subList(aliases.size(), columns.size()));
        for (Term.Name alias : aliases) {
            if (!taken.add(alias.text())) {
                throw alias.at().error(ErrorCode.INVALID_STATEMENT, "the view would have two columns " + alias.text());
            }
        }
    }

    /** The query's text with a group before the names at these places, so that it means the same in every session. */
    private static String qualified(Command.CreateView create, List<Position> places, String group) {
        Set<Position> marked = Set.copyOf(places);
        int line = create.query().at().line();
        int column = create.query().at().column();
        StringBuilder text = new StringBuilder();
        for (int character : create.text().codePoints().toArray()) {
            if (marked.contains(new Position(line, column))) {
                text.append(Character.isWhitespace(text.charAt(text.length() - 1)) ? "" : " ")
                        .append(SqlText.name(group))
                        .append('.');
            }
            text.appendCodePoint(character);
            line += character == '\n' ? 1 : 0;
            column = character == '\n' ? 1 : column + 1;
        }
        return text.toString();
    }
}
