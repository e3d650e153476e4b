package dev.runfold.engine.sql;

import com.google.common.base.Splitter;
import dev.runfold.engine.access.Right;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Stage;
import dev.runfold.engine.plan.logical.Statement;
import dev.runfold.engine.sql.analyze.Analysis;
import dev.runfold.engine.sql.ast.Command;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Plans the statements that create, alter, drop, flush and compact groups. */
final class GroupDefinitions {
    private static final List<String> GROUP_SETTINGS =
            List.of("shards", "replicas", "segment", "ttl", "nodes", "default_stages");
    private static final List<String> STAGE_SETTINGS = List.of("ttl", "nodes", "replicas");

    private GroupDefinitions() {}

    static Statement.Action define(Command.DefineGroup define, Analysis analysis) {
        String name = define.alter()
                ? analysis.groupName(define.group())
                : define.group().text();
        Position at = define.group().at();
        analysis.require(Right.ADMIN, name, at);
        Group before = define.alter() ? analysis.group(name, Right.ADMIN, at) : Group.withDefaults(name);
        SettingList settings = new SettingList(define.settings(), GROUP_SETTINGS);
        Map<String, Stage> stages = new LinkedHashMap<>();
        before.stages()
                .forEach(stage ->
                        stages.put(stage.name(), stage.name().equals(Stage.HOT) ? apply(settings, stage) : stage));
        Set<String> written = new HashSet<>();
        for (Command.StageClause clause : define.stages()) {
            String stage = clause.name().text();
            if (!written.add(stage)) {
                throw clause.name().at().error(ErrorCode.INVALID_STATEMENT, "stage " + stage + " is declared twice");
            }
            stages.put(
                    stage,
                    apply(
                            new SettingList(clause.settings(), STAGE_SETTINGS),
                            stages.getOrDefault(stage, Stage.withDefaults(stage))));
        }
        List<String> defaultStages = settings.isNull("default_stages")
                ? List.of()
                : settings.has("default_stages")
                        ? Splitter.on(',')
                                .trimResults()
                                .omitEmptyStrings()
                                .splitToList(settings.text("default_stages", ""))
                        : before.defaultStages();
        Group after = new Group(
                before.id(),
                name,
                settings.count("shards", before.shards()),
                settings.duration("segment", before.segmentNanos()),
                List.copyOf(stages.values()),
                defaultStages);
        if (!define.alter()) {
            return analysis.change(new CatalogChange.CreateGroup(after, define.ifNotExists()), at);
        }
        return new Statement.ChangeCatalog(
                analysis.change(new CatalogChange.AlterGroup(before, after), at).change(), !define.force());
    }

    static Statement.Action drop(Command.DropGroup drop, Analysis analysis) {
        String name = analysis.groupName(drop.group());
        Position at = drop.group().at();
        analysis.require(Right.ADMIN, name, at);
        if (!drop.ifExists()) {
            analysis.group(name, Right.ADMIN, at);
        }
        return analysis.change(new CatalogChange.DropGroup(name, drop.ifExists(), drop.cascade()), at);
    }

    static Statement.Action maintain(Command.Maintain maintain, Analysis analysis) {
        Set<String> groups = new TreeSet<>();
        maintain.groups()
                .forEach(group -> groups.add(analysis.group(analysis.groupName(group), Right.ADMIN, group.at())
                        .name()));
        if (groups.isEmpty()) {
            groups.addAll(analysis.catalog().groups().keySet());
            if (!groups.stream().allMatch(group -> analysis.session().rights().test(Right.ADMIN, group))) {
                throw new RunfoldException(
                        ErrorCode.PERMISSION_DENIED,
                        "this needs the admin right on every group; name the groups that you mean");
            }
            groups.forEach(group -> analysis.require(Right.ADMIN, group, Position.NONE));
        }
        return new Statement.Maintain(List.copyOf(groups), maintain.compact());
    }

    private static Stage apply(SettingList settings, Stage stage) {
        return new Stage(
                stage.name(),
                settings.isNull("ttl") ? Stage.FOREVER : settings.duration("ttl", stage.ttlNanos()),
                settings.text("nodes", stage.nodes()),
                settings.count("replicas", stage.replicas()));
    }
}
