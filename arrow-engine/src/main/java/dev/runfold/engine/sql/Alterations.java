package dev.runfold.engine.sql;

import dev.runfold.engine.access.Right;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.OnDuplicate;
import dev.runfold.engine.plan.logical.Statement;
import dev.runfold.engine.sql.analyze.Analysis;
import dev.runfold.engine.sql.analyze.Scope;
import dev.runfold.engine.sql.ast.Command;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import java.util.List;

/** Plans ALTER MEASURE. */
final class Alterations {
    private Alterations() {}

    static Statement.Action plan(Command.AlterMeasure alter, Analysis analysis) {
        Position at = alter.measure().at();
        MeasureName name = analysis.measureName(alter.measure());
        analysis.require(Right.ADMIN, name.group(), at);
        if (alter.ifExists() && !Lookup.exists(analysis.catalog(), name)) {
            return new Statement.Skip();
        }

        Measure measure = analysis.measure(name, Right.ADMIN, at);
        Command.Alteration alteration = alter.alteration();
        if (alteration instanceof Command.AddColumn add) {
            return addColumn(measure, add, analysis);
        } else if (alteration instanceof Command.DropColumn drop) {
            return dropColumn(measure, drop, analysis);
        } else if (alteration instanceof Command.RenameColumn rename) {
            Column.Identity column = find(rename.column(), measure, scopeOf(measure, analysis));
            return analysis.change(
                    new CatalogChange.RenameColumn(
                            name, column, rename.newName().text()),
                    rename.newName().at());
        } else if (alteration instanceof Command.RenameMeasure rename) {
            return analysis.change(
                    new CatalogChange.RenameMeasure(name, newName(name, rename.newName(), analysis)),
                    rename.newName().at());
        }
        return analysis.change(setOptions(name, ((Command.SetOptions) alteration).settings()), at);
    }

    /** The name after RENAME TO. A group decides the shards, the ttl and the rights, so nothing may leave its own. */
    static String newName(MeasureName old, Term.Name written, Analysis analysis) {
        MeasureName name = analysis.newName(written, old.group());
        if (!name.group().equals(old.group())) {
            throw written.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            "a rename cannot move " + old + " out of its group; create it anew in " + name.group());
        }
        return name.name();
    }

    private static Statement.Action addColumn(Measure measure, Command.AddColumn add, Analysis analysis) {
        MeasureDefinitions.checkNullable(add.column(), false);
        Column column = add.column().column();
        Position at = add.column().at();
        // A tag and a field may share a name, but not by accident, where the type decides which a column is.
        boolean byNameAlone = !add.column().marked() && (add.table() || add.ifNotExists());
        boolean taken = measure.columns().stream()
                .anyMatch(other -> byNameAlone
                        ? other.name().equals(column.name())
                        : other.identity().equals(column.identity()));
        if (taken && add.ifNotExists()) {
            return new Statement.Skip();
        } else if (taken && byNameAlone) {
            throw at.error(
                    ErrorCode.ALREADY_EXISTS, "measure " + measure.name() + " already has a column " + column.name());
        }
        return analysis.change(new CatalogChange.AddColumn(measure.name(), column), at);
    }

    private static Statement.Action dropColumn(Measure measure, Command.DropColumn drop, Analysis analysis) {
        Scope scope = scopeOf(measure, analysis);
        return drop.ifExists() && !scope.has(scope.spelled(drop.column()))
                ? new Statement.Skip()
                : analysis.change(
                        new CatalogChange.DropColumn(measure.name(), find(drop.column(), measure, scope)),
                        drop.column().at());
    }

    private static CatalogChange setOptions(MeasureName measure, List<Command.Setting> written) {
        SettingList settings = new SettingList(written, MeasureDefinitions.SETTINGS);
        for (Command.Setting setting : written) {
            if (!setting.name().text().equalsIgnoreCase(MeasureDefinitions.ON_DUPLICATE)) {
                throw setting.name()
                        .at()
                        .error(
                                ErrorCode.INVALID_STATEMENT,
                                setting.name().text() + " is fixed when a measure is created;"
                                        + " create another and copy the rows with INSERT INTO ... SELECT");
            }
        }
        return new CatalogChange.SetOnDuplicate(
                measure, settings.choice(MeasureDefinitions.ON_DUPLICATE, OnDuplicate.ERROR));
    }

    private static Scope scopeOf(Measure measure, Analysis analysis) {
        return Sources.scan(List.of(measure), List.of(), List.of(), false, analysis.catalog());
    }

    private static Column.Identity find(Term.Name column, Measure measure, Scope scope) {
        return measure.columns()
                .get(scope.resolve(scope.spelled(column)).index())
                .identity();
    }
}
