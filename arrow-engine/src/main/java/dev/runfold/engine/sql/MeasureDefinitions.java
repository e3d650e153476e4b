package dev.runfold.engine.sql;

import dev.runfold.engine.access.Right;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureKind;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SchemaRules;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.plan.Statement;
import dev.runfold.engine.sql.ast.Command;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Plans the statements that create, alter and drop measures. */
final class MeasureDefinitions {
    private MeasureDefinitions() {}

    static Statement.Action create(Command.CreateMeasure create, Analysis analysis) {
        MeasureName name = analysis.measureName(create.measure());
        Position at = create.measure().at();
        analysis.group(name.group(), Right.ADMIN, at);
        List<Column> columns = new ArrayList<>(List.of(Column.TIME, Column.VERSION));
        Set<Column.Identity> seen = new HashSet<>();
        for (Command.Declaration declaration : create.columns()) {
            Column column = declaration.column();
            // Declaring the time column as it is anyway does no harm, and is a habit from other databases.
            if (column.equals(Column.field(Column.TIME.name(), DataType.TIMESTAMP))) {
                continue;
            }
            declaration.at().check(() -> SchemaRules.checkColumn(column));
            if (!seen.add(column.identity())) {
                throw declaration
                        .at()
                        .error(ErrorCode.ALREADY_EXISTS, "the column " + column.name() + " is declared twice");
            }
            columns.add(column);
        }
        if (create.entity() == null) {
            refuseForgottenTags(columns, at);
        }
        SettingList settings = new SettingList(create.settings(), List.of("interval", "index_mode"));
        Measure keyless = new Measure(0, name, columns, List.of(), List.of(), 0, MeasureKind.KEYED);
        at.check(() -> SchemaRules.checkMeasure(keyless));
        Scope scope = Sources.scan(List.of(keyless), List.of(), List.of(), false, analysis.catalog());
        // With no ENTITY, every tag tells points apart, so that none replaces another by surprise.
        List<Integer> entity = create.entity() != null
                ? tags(create.entity(), scope)
                : IntStream.range(0, columns.size())
                        .filter(column -> columns.get(column).kind() == Column.Kind.TAG
                                && !columns.get(column).type().isArray())
                        .boxed()
                        .toList();
        Measure measure = new Measure(
                0,
                name,
                columns,
                entity,
                tags(create.shardingKey(), scope),
                settings.duration("interval", 0),
                settings.flag("index_mode", false) ? MeasureKind.INDEX : MeasureKind.KEYED);
        return analysis.change(new CatalogChange.CreateMeasure(measure, create.ifNotExists()), at);
    }

    static Statement.Action addColumn(Command.AddColumn add, Analysis analysis) {
        Measure measure = analysis.measure(
                analysis.measureName(add.measure()), Right.ADMIN, add.measure().at());
        return analysis.change(
                new CatalogChange.AddColumn(measure.name(), add.column().column()),
                add.column().at());
    }

    static Statement.Action drop(Command.DropMeasure drop, Analysis analysis) {
        MeasureName name = analysis.measureName(drop.measure());
        analysis.require(Right.ADMIN, name.group(), drop.measure().at());
        return analysis.change(
                new CatalogChange.DropMeasure(name, drop.ifExists()),
                drop.measure().at());
    }

    /** Text beside numbers, and no tag, is a table's habit. It would make one series, and lose all but a row a time. */
    private static void refuseForgottenTags(List<Column> columns, Position at) {
        List<Column> fields = Column.fields(columns);
        Optional<Column> text =
                fields.stream().filter(field -> field.type() == DataType.STRING).findFirst();
        if (text.isPresent()
                && Column.tagsByFamily(columns).isEmpty()
                && fields.stream().anyMatch(field -> field.type().isNumeric())) {
            throw at.error(
                    ErrorCode.INVALID_STATEMENT,
                    "no column is a TAG, so points of the same time would replace each other; mark those that tell them"
                            + " apart, as in " + SqlText.name(text.get().name())
                            + " STRING TAG, or add ENTITY () if the measure is one series");
        }
    }

    private static List<Integer> tags(List<Term.Name> names, Scope scope) {
        return names.stream()
                .map(name -> scope.resolve(new Term.Name(name.at(), name.parts(), Column.Kind.TAG))
                        .index())
                .toList();
    }
}
