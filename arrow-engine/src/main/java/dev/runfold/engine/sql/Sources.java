package dev.runfold.engine.sql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.runfold.engine.access.Right;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Column.Identity;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SchemaRules;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.catalog.Stage;
import dev.runfold.engine.catalog.View;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.sql.analyze.Analysis;
import dev.runfold.engine.sql.analyze.Exprs;
import dev.runfold.engine.sql.analyze.Relation;
import dev.runfold.engine.sql.analyze.Scope;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Source;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** Resolves the measures, views and listings that {@code FROM} names. */
final class Sources {
    private static final Map<String, SystemTable> INFORMATION_SCHEMA = Map.of(
            "schemata",
            SystemTable.SCHEMATA,
            "tables",
            SystemTable.TABLES,
            "columns",
            SystemTable.COLUMNS,
            "views",
            SystemTable.VIEW_DEFINITIONS);

    private Sources() {}

    /** {@code level} is how many queries the one that reads it lies within. */
    static Scope byName(Source.ByName source, Analysis analysis, int level) {
        MeasureName name = analysis.measureName(InfluxSchema.inFrom(source.name(), analysis));
        Position at = source.name().at();
        List<String> qualifiers =
                source.alias() == null ? List.of(name.name(), name.toString()) : List.of(source.alias());
        if (source.name().parts().size() > 1 && name.group().equalsIgnoreCase(SchemaRules.INFORMATION_SCHEMA)) {
            SystemTable table = INFORMATION_SCHEMA.get(name.name().toLowerCase(Locale.ROOT));
            if (table == null) {
                throw at.error(
                        ErrorCode.NOT_FOUND,
                        "information_schema has schemata, tables, columns and views, and no " + name.name());
            }
            requireNoStages(source);
            return Scope.of(new Relation(new Plan.Listing(table), table.names()), qualifiers);
        }
        View view = Views.find(name, analysis, at);
        if (view != null) {
            requireNoStages(source);
            return Scope.of(Views.read(view, analysis, level, at), qualifiers);
        }

        if (source.name().text().equalsIgnoreCase("measure")
                && source.alias() != null
                && !analysis.catalog().measures().containsKey(name)) {
            analysis.require(Right.READ, name.group(), at);
            throw at.error(ErrorCode.SYNTAX_ERROR, "expected IN and a group after FROM MEASURE " + source.alias());
        }
        return scan(
                List.of(analysis.measure(name, Right.READ, at)),
                source.stages(),
                qualifiers,
                false,
                analysis.catalog());
    }

    static Scope inGroups(Source.InGroups source, Analysis analysis) {
        String name = source.measure().text();
        source.groups().forEach(group -> analysis.group(group.text(), Right.READ, group.at()));
        List<Measure> measures = source.groups().stream()
                .map(Term.Name::text)
                .distinct()
                .map(group -> analysis.measure(
                        new MeasureName(group, name),
                        Right.READ,
                        source.measure().at()))
                .toList();
        measures.forEach(measure ->
                requireTime(measure, measures.get(0), source.measure().at()));
        return scan(measures, source.stages(), List.of(name), true, analysis.catalog());
    }

    /** BydbQL's conventions rest on the time, and all groups share the column. */
    private static void requireTime(Measure measure, Measure first, Position at) {
        if (!measure.hasTime()) {
            throw at.error(
                    ErrorCode.INVALID_STATEMENT,
                    measure.name() + " has no time, which the BydbQL form needs; write FROM "
                            + SqlText.measure(measure.name()));
        }
        String time = measure.columnName(Measure.TIME);
        if (!time.equals(first.columnName(Measure.TIME))) {
            throw at.error(
                    ErrorCode.TYPE_MISMATCH,
                    "the time is called " + first.columnName(Measure.TIME) + " in " + first.name() + " and " + time
                            + " in " + measure.name() + ", so they cannot be read as one");
        }
    }

    static void requireNoStages(Source.ByName source) {
        if (!source.stages().isEmpty()) {
            throw source.stages().get(0).at().error(ErrorCode.INVALID_STATEMENT, "only a measure has stages");
        }
    }

    static Scope scan(
            List<Measure> measures, List<Term.Name> stages, List<String> qualifiers, boolean bydbql, Catalog catalog) {
        Set<String> needFamily = new HashSet<>();
        for (Measure measure : measures) {
            Set<String> seen = new HashSet<>();
            measure.columns().stream()
                    .filter(column -> column.kind() == Column.Kind.TAG && !seen.add(column.name()))
                    .forEach(column -> needFamily.add(column.name()));
        }
        // Columns of several groups are one column by name; the family counts only where some measure needs it.
        // A dropped column keeps an entry of its own, so that one measure's entries are at its own positions.
        BiFunction<Measure, Integer, Identity> identity = (measure, position) -> {
            Column column = measure.columns().get(position);
            return column.isDropped()
                    ? new Identity(column.kind(), measure.name().group(), position.toString())
                    : new Identity(
                            column.kind(), needFamily.contains(column.name()) ? column.family() : "", column.name());
        };
        Map<Identity, List<Column>> union = new LinkedHashMap<>();
        for (Measure measure : measures) {
            for (int own = 0; own < measure.columns().size(); own++) {
                union.computeIfAbsent(identity.apply(measure, own), key -> new ArrayList<>())
                        .add(measure.columns().get(own));
            }
        }
        Map<Identity, Integer> positions = new HashMap<>();
        List<Scope.Entry> entries = new ArrayList<>();
        union.forEach((key, declared) -> {
            positions.put(key, entries.size());
            boolean shared = needFamily.contains(key.name())
                    || union.containsKey(new Identity(Column.Kind.FIELD, "", key.name()));
            entries.add(entry(declared, shared && key.kind() == Column.Kind.TAG));
        });
        List<Plan.Member> members = new ArrayList<>();
        Set<Integer> seriesTags = new LinkedHashSet<>();
        for (Measure measure : measures) {
            List<Integer> targets = IntStream.range(0, measure.columns().size())
                    .mapToObj(own -> requireNonNull(positions.get(identity.apply(measure, own))))
                    .toList();
            measure.seriesTags().forEach(tag -> seriesTags.add(targets.get(tag)));
            Group group = catalog.groupOf(measure);
            List<String> chosen = stages(group, stages);
            // A plain table's rows have no age and all lie in the first stage, whichever stages are asked for.
            members.add(new Plan.Member(
                    group,
                    measure,
                    measure.hasTime() ? chosen : List.of(Stage.HOT),
                    columns(measure, targets, entries)));
        }
        Plan scan =
                new Plan.Scan(members, entries.stream().map(Scope.Entry::type).toList(), Expr.Literal.TRUE);
        return new Scope(
                scan,
                entries,
                qualifiers,
                List.copyOf(seriesTags),
                bydbql,
                0,
                entries.get(Measure.TIME).name());
    }

    private static Scope.Entry entry(List<Column> declared, boolean withFamily) {
        Column first = declared.get(0);
        String name = withFamily ? first.family() + "." + first.name() : first.name();
        List<DataType> types =
                declared.stream().map(Column::type).distinct().sorted().toList();
        boolean widens = types.size() == 1
                || types.equals(List.of(DataType.INT, DataType.STRING))
                || types.equals(List.of(DataType.INT, DataType.FLOAT))
                || types.stream().allMatch(DataType::isArray);
        DataType type = types.get(0).isArray() ? types.get(0) : types.get(types.size() - 1);
        String conflict = name + " is " + types.stream().map(DataType::toString).collect(joining(" in one group and "))
                + " in another, so it has no one type";
        return new Scope.Entry(name, type, declared, widens ? null : conflict);
    }

    private static List<Expr> columns(Measure measure, List<Integer> targets, List<Scope.Entry> entries) {
        List<Expr> columns = new ArrayList<>();
        entries.forEach(entry -> columns.add(new Expr.Literal(entry.type(), null)));
        for (int own = 0; own < targets.size(); own++) {
            Scope.Entry entry = entries.get(targets.get(own));
            if (entry.conflict() == null && !measure.isDropped(own)) {
                columns.set(
                        targets.get(own),
                        Exprs.cast(
                                new Expr.ColumnRef(
                                        own, measure.columns().get(own).type()),
                                entry.type()));
            }
        }
        return List.copyOf(columns);
    }

    private static List<String> stages(Group group, List<Term.Name> named) {
        List<String> all = group.stages().stream().map(Stage::name).toList();
        for (Term.Name stage : named) {
            if (!all.contains(stage.text())) {
                throw stage.at()
                        .error(
                                ErrorCode.UNKNOWN_NAME,
                                "group " + group.name() + " has no stage " + stage.text()
                                        + Lookup.suggestion(stage.text(), all));
            }
        }
        List<String> wanted = named.isEmpty()
                ? group.defaultStages()
                : named.stream().map(Term.Name::text).toList();
        return wanted.isEmpty() ? all : all.stream().filter(wanted::contains).toList();
    }
}
