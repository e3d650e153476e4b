package dev.runfold.cluster.replica;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.ReplicaNote;
import dev.runfold.cluster.generated.WriterNote;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Remembers which commands a shard has applied, so that one that is sent again is not applied again. */
final class CommandDeduplicator {

    /** How many senders are remembered. One retries for seconds, and is forgotten only if so many others write. */
    private static final int REMEMBERED = 256;

    private CommandDeduplicator() {}

    static boolean wasApplied(ReplicaNote note, LogCommand command) {
        return of(note.getWritersList(), command).getAppliedList().contains(command.getSequence());
    }

    /** Whether the command's sender has stopped waiting for it, and may since have written something later. */
    static boolean wasGivenUp(ReplicaNote note, LogCommand command) {
        return command.getSequence() < of(note.getWritersList(), command).getFloor();
    }

    /** How many points a delete that was applied has deleted. */
    static long deleted(ReplicaNote note, LogCommand command) {
        return of(note.getWritersList(), command).getDeletedOrDefault(command.getSequence(), 0);
    }

    static void record(ReplicaNote.Builder note, LogCommand command) {
        WriterNote before = of(note.getWritersList(), command);
        long floor = Math.max(before.getFloor(), command.getFloor());
        List<WriterNote> others = note.getWritersList().stream()
                .filter(other -> !other.getWriter().equals(command.getWriter()))
                .toList();
        Map<Long, Long> deleted = new TreeMap<>(Maps.filterKeys(before.getDeletedMap(), sequence -> sequence >= floor));
        if (command.hasDelete()) {
            deleted.put(command.getSequence(), command.getDelete().getRows());
        }
        note.clearWriters()
                .addAllWriters(Iterables.skip(others, Math.max(0, others.size() + 1 - REMEMBERED)))
                .addWriters(WriterNote.newBuilder()
                        .setWriter(command.getWriter())
                        .setFloor(floor)
                        .putAllDeleted(deleted)
                        .addAllApplied(Iterables.filter(before.getAppliedList(), sequence -> sequence >= floor))
                        .addApplied(command.getSequence()));
    }

    private static WriterNote of(List<WriterNote> writers, LogCommand command) {
        return writers.stream()
                .filter(writer -> writer.getWriter().equals(command.getWriter()))
                .findFirst()
                .orElse(WriterNote.getDefaultInstance());
    }
}
