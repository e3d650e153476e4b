package dev.runfold.banyandb.registry;

import static dev.runfold.engine.sql.ast.Position.NONE;

import com.google.protobuf.Message;
import com.google.protobuf.UnknownFieldSet;
import dev.runfold.banyandb.generated.CommonWire;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.generated.DatabaseWire.ByGroup;
import dev.runfold.banyandb.generated.DatabaseWire.OneGroup;
import dev.runfold.banyandb.wire.WireService;
import dev.runfold.engine.Engine;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Registry;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.engine.sql.Analyzer;
import dev.runfold.engine.sql.ast.Command;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import io.grpc.BindableService;
import io.grpc.ServerServiceDefinition;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToLongFunction;
import org.apache.arrow.vector.VectorSchemaRoot;

public final class GroupRegistry implements BindableService {
    /** Older clients read field 1 of the reply as the flag "deleted". Each kind of client skips the other's field. */
    private static final UnknownFieldSet DELETED =
            UnknownFieldSet.newBuilder().mergeVarintField(1, 1).build();

    private final Engine engine;
    private final CatalogAccess access;

    public GroupRegistry(Engine engine) {
        this.engine = engine;
        access = new CatalogAccess(engine);
    }

    @Override
    public ServerServiceDefinition bindService() {
        return new WireService(DatabaseWire.getDescriptor(), "GroupRegistryService")
                .unary("Create", OneGroup.parser(), request -> create(request.getGroup()))
                .unary("Update", OneGroup.parser(), request -> update(request.getGroup()))
                .unary("Delete", DatabaseWire.GroupDeleteRequest.parser(), this::delete)
                .unary("Get", ByGroup.parser(), request -> get(request.getGroup()))
                .unary("List", DatabaseWire.AllGroups.parser(), request -> list())
                .unary("Exist", ByGroup.parser(), request -> exist(request.getGroup()))
                .unary("Inspect", ByGroup.parser(), request -> inspect(request.getGroup()))
                .unary("Query", ByGroup.parser(), request -> deletionTask(request.getGroup()))
                .build();
    }

    private Message create(CommonWire.Group sent) {
        Group group =
                WireGroups.fromWire(sent, Group.withDefaults(sent.getMetadata().getName()));
        return revision(access.change(new CatalogChange.CreateGroup(group, false)), group);
    }

    private Message update(CommonWire.Group sent) {
        String name = sent.getMetadata().getName();
        Group before = group(access.readToChange(name), name);
        return revision(access.change(new CatalogChange.AlterGroup(before, WireGroups.fromWire(sent, before))), before);
    }

    private Message delete(DatabaseWire.GroupDeleteRequest request) {
        Catalog catalog = access.readToChange(request.getGroup());
        String name = group(catalog, request.getGroup()).name();
        DatabaseWire.SchemaInfo contents = contents(catalog, name);
        DatabaseWire.GroupDeleteResponse.Builder response =
                DatabaseWire.GroupDeleteResponse.newBuilder().setSchemaInfo(contents);
        if (request.getDryRun()) {
            return response.build();
        }
        if (!request.getForce() && !contents.equals(DatabaseWire.SchemaInfo.getDefaultInstance())) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION,
                    "group " + name + " still has measures, index rules or bindings; delete them first, or set force");
        }
        CatalogChange change = request.getDataOnly()
                ? new CatalogChange.EmptyGroup(name)
                : new CatalogChange.DropGroup(name, false, request.getForce());
        long time = access.change(change).registry().lastChange();
        return response.setDeleteTime(time)
                .setModRevision(time)
                .setUnknownFields(DELETED)
                .build();
    }

    private Message get(String name) {
        Catalog catalog = access.read(name);
        return OneGroup.newBuilder()
                .setGroup(WireGroups.toWire(catalog, group(catalog, name)))
                .build();
    }

    private Message list() {
        Catalog catalog = engine.catalog();
        Session session = CatalogAccess.session();
        return DatabaseWire.GroupList.newBuilder()
                .addAllGroup(catalog.groups().values().stream()
                        .filter(group -> session.sees(group.name()))
                        .sorted(Comparator.comparing(Group::name))
                        .map(group -> WireGroups.toWire(catalog, group))
                        .toList())
                .build();
    }

    private Message exist(String name) {
        return DatabaseWire.GroupPresence.newBuilder()
                .setHasGroup(access.read(name).groups().containsKey(name))
                .build();
    }

    private Message inspect(String name) {
        Catalog catalog = access.read(name);
        return DatabaseWire.GroupInspection.newBuilder()
                .setGroup(WireGroups.toWire(catalog, group(catalog, name)))
                .setSchemaInfo(contents(catalog, name))
                .addAllDataInfo(shards(catalog, name))
                .build();
    }

    /** A deletion is over when its call returns, so the task is either done or not there. */
    private Message deletionTask(String name) {
        if (access.read(name).groups().containsKey(name)) {
            throw new RunfoldException(ErrorCode.NOT_FOUND, "group " + name + " is not being deleted");
        }
        return DatabaseWire.OneGroupDeletionTask.newBuilder()
                .setTask(DatabaseWire.GroupDeletionTask.newBuilder()
                        .setCurrentPhase(DatabaseWire.GroupDeletionTask.Phase.PHASE_COMPLETED))
                .build();
    }

    /** An entry for each row of {@code SHOW SHARDS}, with the stage in the segment's place. */
    private List<DatabaseWire.DataInfo> shards(Catalog catalog, String group) {
        Session session = CatalogAccess.session();
        Command show = new Command.Show(SystemTable.SHARDS, Term.Name.of(NONE, group));
        List<DatabaseWire.DataInfo> shards = new ArrayList<>();
        try (ResultReader result =
                engine.run(Analyzer.analyze(show, catalog, session, List.of()), session, List.of())) {
            VectorSchemaRoot batch = result.getVectorSchemaRoot();
            while (result.loadNextBatch()) {
                for (int row = 0; row < batch.getRowCount(); row++) {
                    shards.add(shard(batch, row));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return shards;
    }

    private static DatabaseWire.DataInfo shard(VectorSchemaRoot batch, int row) {
        ToLongFunction<String> number = name -> batch.getVector(name).getObject(row) instanceof Long value ? value : 0;
        DatabaseWire.DataInfo.Builder info =
                DatabaseWire.DataInfo.newBuilder().setDataSizeBytes(number.applyAsLong("bytes"));
        info.getNodeBuilder()
                .getMetadataBuilder()
                .setName(Objects.toString(batch.getVector("nodes").getObject(row), ""));
        info.addSegmentInfoBuilder()
                .setSegmentId(Objects.toString(batch.getVector("stage").getObject(row), ""))
                .addShardInfoBuilder()
                .setShardId((int) number.applyAsLong("shard"))
                .setDataCount(number.applyAsLong("rows"))
                .setDataSizeBytes(number.applyAsLong("bytes"))
                .setPartCount(number.applyAsLong("parts"))
                .setFilePartCount(number.applyAsLong("parts"));
        return info.build();
    }

    private static DatabaseWire.SchemaInfo contents(Catalog catalog, String group) {
        return DatabaseWire.SchemaInfo.newBuilder()
                .addAllMeasures(names(catalog.measures().keySet(), group))
                .addAllIndexRules(names(catalog.registry().rules().keySet(), group))
                .addAllIndexRuleBindings(names(catalog.registry().bindings().keySet(), group))
                .build();
    }

    private static List<String> names(Set<MeasureName> all, String group) {
        return all.stream()
                .filter(name -> name.group().equals(group))
                .map(MeasureName::name)
                .sorted()
                .toList();
    }

    private static Group group(Catalog catalog, String name) {
        return Lookup.group(catalog, name, CatalogAccess.session()::sees);
    }

    private static Message revision(Catalog catalog, Group group) {
        return CatalogAccess.revision(
                catalog.registry().stampOf(Registry.Key.ofGroup(group.name())).modifiedAt());
    }
}
