package dev.runfold.cluster.replica;

import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.ReplicaNote;
import dev.runfold.cluster.generated.Verdict;
import java.io.IOException;
import java.nio.file.Path;

/** The state that applying a copy's Raft log builds, in one directory. Only one thread applies. */
interface Content extends AutoCloseable {

    /** The note after the last entry that was applied. */
    ReplicaNote note();

    /** The note after the last entry that is on disk. */
    ReplicaNote stored();

    /** Applies a command. {@code next} is the current note, moved to the command's place in the log. */
    Verdict apply(LogCommand command, ReplicaNote.Builder next);

    /** Moves past a log entry that changes nothing but the note. */
    void skip(ReplicaNote next);

    /** Puts all that was applied on disk. */
    void flush();

    /** Makes an empty directory a copy of what is on disk. */
    void linkInto(Path directory) throws IOException;

    @Override
    void close();
}
