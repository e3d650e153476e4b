package dev.runfold.engine.durability;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;

/**
 * A disk in memory that fails on demand. Each call that changes or syncs something is a step. Callers hold its monitor.
 */
public final class SimulatedDisk {
    private final Random random;
    private final SimulatedFileSystem files = new SimulatedFileSystem(this);
    private Inode.Directory root = new Inode.Directory();
    private long stepsLeft = Long.MAX_VALUE;
    private double failureRate;
    private long fullAfter = Long.MAX_VALUE;
    private long fullFor;
    private long capacity = Long.MAX_VALUE;
    private boolean stopped;
    private long untilFailure = -1;

    public SimulatedDisk(long seed) {
        random = new Random(seed);
    }

    synchronized SimulatedDisk copy() {
        SimulatedDisk copy = new SimulatedDisk(random.nextLong());
        copy.root = (Inode.Directory) root.copy();
        return copy;
    }

    public Path path(String name) {
        return files.getPath(name);
    }

    /** After so many more steps, the process can do nothing more. */
    synchronized void stopAfter(long count) {
        stepsLeft = count;
        stopped |= count == 0;
    }

    /** This share of the steps fails with an I/O error. */
    synchronized void failSteps(double rate) {
        failureRate = rate;
    }

    /** After {@code count} more steps nothing can be created or grow, for {@code duration} steps. */
    synchronized void fillAfter(long count, long duration) {
        fullAfter = count;
        fullFor = duration;
    }

    /** From now on there is room only for as many bytes as are deleted. */
    public synchronized void fillUp() {
        capacity = root.size();
    }

    public synchronized void freeSpace() {
        capacity = Long.MAX_VALUE;
        fullAfter = Long.MAX_VALUE;
    }

    synchronized boolean isStopped() {
        return stopped;
    }

    /** The step after so many more fails with an I/O error. */
    synchronized void failStep(long after) {
        untilFailure = after;
    }

    /** Ends all faults, for a new process. If only the old process died, what it left unsynced is still at risk. */
    synchronized void restart(boolean powerWasCut) {
        root = powerWasCut ? (Inode.Directory) root.afterPowerCut(random) : root;
        stopped = false;
        stepsLeft = Long.MAX_VALUE;
        failureRate = 0;
        untilFailure = -1;
        freeSpace();
    }

    synchronized long usableSpace() {
        return isFull() ? 0 : capacity - root.size();
    }

    Inode find(Path path) throws IOException {
        checkRunning();
        Inode inode = root;
        for (Path name : path) {
            inode = inode instanceof Inode.Directory directory ? directory.entries.get(name.toString()) : null;
        }
        if (inode == null) {
            throw new NoSuchFileException(path.toString());
        }
        return inode;
    }

    Inode.Directory parentOf(Path path) throws IOException {
        return (Inode.Directory) find(path.getParent());
    }

    void create(Path path, Inode inode) throws IOException {
        if (path.getParent() == null || parentOf(path).entries.containsKey(name(path))) {
            throw new FileAlreadyExistsException(path.toString());
        }
        step();
        if (isFull()) {
            throw noSpace();
        }
        parentOf(path).change(null, name(path), inode);
    }

    void write(Inode.File file, int at, byte[] data) throws IOException {
        boolean fails = advance();
        long room = capacity == Long.MAX_VALUE ? data.length : capacity - root.size() + file.bytes.length - at;
        if (!fails && room < data.length) {
            file.write(at, Arrays.copyOf(data, (int) room));
            throw noSpace();
        }
        boolean full = isFull() && at + data.length > file.bytes.length;
        if (fails || full) {
            file.write(at, Arrays.copyOf(data, random.nextInt(data.length)));
            throw full ? noSpace() : ioError();
        }
        file.write(at, data);
    }

    void sync(Inode inode) throws IOException {
        if (advance()) {
            inode.failSync(random);
            throw ioError();
        }
        inode.sync();
    }

    /** A step that happens whole or not at all. */
    void step() throws IOException {
        if (advance()) {
            throw ioError();
        }
    }

    void checkRunning() throws IOException {
        if (stopped) {
            throw new IOException("the process was stopped");
        }
    }

    static String name(Path path) {
        return path.getFileName().toString();
    }

    /** Whether this step is to fail. */
    private boolean advance() throws IOException {
        stopped |= stepsLeft-- <= 0;
        checkRunning();
        fullAfter--;
        return untilFailure-- == 0 || random.nextDouble() < failureRate;
    }

    private boolean isFull() {
        return fullAfter < 0 && -fullAfter <= fullFor;
    }

    /** As a German system says it. */
    private static IOException noSpace() {
        return new IOException("Auf dem Gerät ist kein Speicherplatz mehr verfügbar");
    }

    private static IOException ioError() {
        return new IOException("Input/output error");
    }
}
