package dev.runfold.engine.sql;

import dev.runfold.engine.access.Right;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.catalog.View;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.plan.Listings;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Statement;
import dev.runfold.engine.sql.analyze.Analysis;
import dev.runfold.engine.sql.analyze.Exprs;
import dev.runfold.engine.sql.analyze.Relation;
import dev.runfold.engine.sql.ast.Command;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Plans SHOW and DESCRIBE. */
final class Inspection {
    private static final List<String> DESCRIBED =
            List.of("column", "type", "kind", "family", "entity", "shard_by", "indexed", "analyzer", "measure_kind");

    private Inspection() {}

    static Statement.Action show(Command.Show show, Analysis analysis) {
        SystemTable table = show.table();
        Plan plan = new Plan.Listing(table);
        Term.Name group = show.group();
        if (group != null) {
            int column = table.names().indexOf("group");
            if (column < 0) {
                throw group.at().error(ErrorCode.INVALID_STATEMENT, "nodes are not in a group; write SHOW NODES");
            }
            String name = analysis.group(analysis.groupName(group), Right.READ, group.at())
                    .name();
            plan = new Plan.Filter(
                    plan, Exprs.test(Op.EQ, new Expr.ColumnRef(column, DataType.STRING), Exprs.string(name)));
        }
        return new Statement.Query(plan, table.names(), false);
    }

    static Statement.Action describe(Command.Describe describe, Analysis analysis) {
        MeasureName name = analysis.measureName(describe.measure());
        Position at = describe.measure().at();
        analysis.group(name.group(), Right.READ, at);
        if (describe.view() || analysis.catalog().views().containsKey(name)) {
            View view = at.locate(() -> Lookup.view(analysis.catalog(), name));
            analysis.requireReading(view, at);
            // The text of a broken view is still shown, since it is needed to mend it.
            return describe.asSql() ? statement(SqlText.createView(view)) : describe(Views.read(view, analysis, 0, at));
        }

        Measure measure = analysis.measure(name, Right.READ, at);
        if (describe.asSql()) {
            return statement(SqlText.createMeasure(measure));
        }
        return rows(
                DESCRIBED,
                measure.visibleColumns().stream()
                        .map(position -> describe(measure, position))
                        .toList());
    }

    private static List<Expr> describe(Measure measure, int position) {
        Column column = measure.columns().get(position);
        return List.of(
                text(measure.columnName(position)),
                text(column.type().toString()),
                text(column.kind().name().toLowerCase(Locale.ROOT)),
                text(column.family()),
                flag(measure.entity().contains(position)),
                flag(measure.routingTags().contains(position)),
                flag(column.indexed()),
                text(column.analyzer()),
                text(measure.kind().label()));
    }

    /** A query is described as a view of it would be. */
    static Statement.Action describe(Relation view) {
        List<DataType> types = view.plan().types();
        List<List<Expr>> rows = new ArrayList<>();
        for (int index = 0; index < types.size(); index++) {
            String name = view.names().get(index);
            boolean isTime = name.equals(view.time()) && types.get(index) == DataType.TIMESTAMP;
            rows.add(List.of(
                    Exprs.string(name),
                    text(types.get(index).toString()),
                    text(isTime ? "time" : ""),
                    text(""),
                    flag(false),
                    flag(false),
                    flag(false),
                    text(""),
                    text(Listings.VIEW_KIND)));
        }
        return rows(DESCRIBED, rows);
    }

    private static Statement.Action statement(String sql) {
        return rows(List.of("statement"), List.of(List.of(Exprs.string(sql))));
    }

    private static Statement.Action rows(List<String> names, List<List<Expr>> rows) {
        return new Statement.Query(
                new Plan.Rows(rows.get(0).stream().map(Expr::type).toList(), rows), names, false);
    }

    private static Expr text(String text) {
        return new Expr.Literal(DataType.STRING, text.isEmpty() ? null : text);
    }

    private static Expr flag(boolean value) {
        return new Expr.Literal(DataType.BOOL, value);
    }
}
