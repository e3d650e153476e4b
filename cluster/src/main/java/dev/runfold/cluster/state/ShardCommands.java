package dev.runfold.cluster.state;

import com.google.common.collect.ImmutableList;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.runfold.cluster.generated.DeleteRows;
import dev.runfold.cluster.generated.LoadCommit;
import dev.runfold.cluster.generated.LoadRef;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.exchange.FragmentCodec;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.storage.shard.LoadRules;
import dev.runfold.engine.storage.shard.RowFinder;
import dev.runfold.engine.storage.shard.ShardCommand;
import dev.runfold.engine.storage.shard.StagedLoad;
import dev.runfold.engine.storage.write.WriteBatch;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.frame.generated.ExprMessage;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;

/** Commands for a shard, as Raft's log holds them. */
public final class ShardCommands {
    private ShardCommands() {}

    public static LogCommand.Builder write(WriteBatch batch) {
        return write(List.of(batch));
    }

    /** Each batch is of another measure. */
    public static LogCommand.Builder write(List<WriteBatch> batches) {
        return LogCommand.newBuilder()
                .setBatch(batches.get(0).encode())
                .addAllMoreBatches(
                        batches.stream().skip(1).map(WriteBatch::encode).toList());
    }

    /** Prepares and commits a load in one entry, so that no write comes between the two. */
    public static LogCommand.Builder commit(StagedLoad load, LoadRules rules, TimeRange replaced) {
        BitSet named = rules.named();
        return LogCommand.newBuilder()
                .setCommit(LoadCommit.newBuilder()
                        .setLoad(encode(load))
                        .setNamed(named == null ? ByteString.EMPTY : ByteString.copyFrom(named.toByteArray()))
                        .setFirstReplaced(replaced.first())
                        .setLastReplaced(replaced.last())
                        .setRefusesRivals(rules.refusesRivals())
                        .setRefusesChanges(rules.refusesChanges()));
    }

    public static LogCommand.Builder abort(StagedLoad load) {
        return LogCommand.newBuilder().setAbort(encode(load));
    }

    /** The leader first tries the delete, within so much memory and time. */
    public static LogCommand.Builder delete(
            Measure measure, TimeRange range, Expr condition, long memory, long timeoutNanos) {
        return LogCommand.newBuilder()
                .setDelete(DeleteRows.newBuilder()
                        .setMeasure(measure.id())
                        .setFirst(range.first())
                        .setLast(range.last())
                        .setCondition(FragmentCodec.encode(condition).toByteString())
                        .setMemory(memory)
                        .setTimeoutNanos(timeoutNanos));
    }

    public static Expr condition(DeleteRows delete) {
        try {
            return FragmentCodec.decode(ExprMessage.parseFrom(delete.getCondition()));
        } catch (InvalidProtocolBufferException e) {
            throw new RunfoldException(ErrorCode.INTERNAL, "the condition of a delete does not parse", e);
        }
    }

    /** What an entry does to its shard; nothing if it only raises the epoch. {@code finder} gives a delete its rows. */
    public static List<ShardCommand> decode(LogCommand command, Function<DeleteRows, RowFinder> finder) {
        return switch (command.getActionCase()) {
            case BATCH ->
                List.of(new ShardCommand.Writes(batches(command).stream()
                        .map(batch -> WriteBatch.decode(batch.asReadOnlyByteBuffer()))
                        .toList()));
            case COMMIT -> {
                ShardCommand.Prepare prepare = decode(command.getCommit());
                yield List.of(prepare, new ShardCommand.Commit(prepare.load()));
            }
            case ABORT -> List.of(new ShardCommand.Abort(decode(command.getAbort())));
            case EXPIRE_BEFORE -> List.of(new ShardCommand.Expire(command.getExpireBefore()));
            case DELETE ->
                command.getDelete().getCondition().isEmpty()
                        ? List.of()
                        : List.of(new ShardCommand.Delete(
                                command.getDelete().getMeasure(), finder.apply(command.getDelete())));
            case NEXT_STATE, PADDING, ACTION_NOT_SET -> List.of();
        };
    }

    /** The encoded batches of a command; none unless it is a write. */
    public static List<ByteString> batches(LogCommand command) {
        return command.hasBatch()
                ? ImmutableList.<ByteString>builder()
                        .add(command.getBatch())
                        .addAll(command.getMoreBatchesList())
                        .build()
                : List.of();
    }

    public static ShardCommand.Prepare decode(LoadCommit commit) {
        return new ShardCommand.Prepare(
                decode(commit.getLoad()),
                commit.getNamed().isEmpty()
                        ? null
                        : BitSet.valueOf(commit.getNamed().toByteArray()),
                new TimeRange(commit.getFirstReplaced(), commit.getLastReplaced()));
    }

    private static StagedLoad decode(LoadRef load) {
        return new StagedLoad(load.getMeasure(), load.getId());
    }

    private static LoadRef encode(StagedLoad load) {
        return LoadRef.newBuilder()
                .setMeasure(load.measureId())
                .setId(load.id())
                .build();
    }
}
