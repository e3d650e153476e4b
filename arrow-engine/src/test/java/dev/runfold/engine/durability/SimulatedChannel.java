package dev.runfold.engine.durability;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;

/** An open file or directory of a {@link SimulatedDisk}. */
final class SimulatedChannel extends FileChannel {
    private final SimulatedDisk disk;
    private final Inode inode;
    private int position;

    SimulatedChannel(SimulatedDisk disk, Inode inode) {
        this.disk = disk;
        this.inode = inode;
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        byte[] bytes = bytes();
        if (position >= bytes.length) {
            return -1;
        }
        int count = Math.min(into.remaining(), bytes.length - position);
        into.put(bytes, position, count);
        position += count;
        return count;
    }

    @Override
    public int read(ByteBuffer into, long at) throws IOException {
        return new SimulatedChannel(disk, inode).position(at).read(into);
    }

    @Override
    public long read(ByteBuffer[] into, int from, int count) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int write(ByteBuffer from) throws IOException {
        byte[] data = new byte[from.remaining()];
        from.get(data);
        synchronized (disk) {
            disk.write((Inode.File) inode, position, data);
        }
        position += data.length;
        return data.length;
    }

    @Override
    public int write(ByteBuffer from, long at) throws IOException {
        return new SimulatedChannel(disk, inode).position(at).write(from);
    }

    @Override
    public long write(ByteBuffer[] buffers, int from, int count) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long position() {
        return position;
    }

    @Override
    public FileChannel position(long at) {
        position = Math.toIntExact(at);
        return this;
    }

    @Override
    public long size() throws IOException {
        return bytes().length;
    }

    @Override
    public FileChannel truncate(long size) throws IOException {
        synchronized (disk) {
            if (size < size()) {
                disk.step();
                ((Inode.File) inode).truncate((int) size);
            }
        }
        return this;
    }

    @Override
    public void force(boolean metadata) throws IOException {
        synchronized (disk) {
            disk.sync(inode);
        }
    }

    /** A copy, which is freed as a mapping is. Mapped files never change. */
    @Override
    public MappedByteBuffer map(MapMode mode, long from, long size) throws IOException {
        return (MappedByteBuffer) ByteBuffer.allocateDirect((int) size).put(0, bytes(), (int) from, (int) size);
    }

    @Override
    public FileLock tryLock(long from, long size, boolean shared) {
        return new FileLock(this, from, size, shared) {
            @Override
            public boolean isValid() {
                return isOpen();
            }

            @Override
            public void release() {}
        };
    }

    @Override
    protected void implCloseChannel() {}

    @Override
    public FileLock lock(long from, long size, boolean shared) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long transferTo(long from, long count, WritableByteChannel target) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long transferFrom(ReadableByteChannel source, long at, long count) {
        throw new UnsupportedOperationException();
    }

    private byte[] bytes() throws IOException {
        synchronized (disk) {
            disk.checkRunning();
            return ((Inode.File) inode).bytes;
        }
    }
}
