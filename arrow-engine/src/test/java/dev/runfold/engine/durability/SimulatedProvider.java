package dev.runfold.engine.durability;

import java.io.IOException;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.AccessMode;
import java.nio.file.CopyOption;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileAttributeView;
import java.nio.file.attribute.FileTime;
import java.nio.file.spi.FileSystemProvider;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The file operations that the engine uses, on a {@link SimulatedDisk}. */
final class SimulatedProvider extends FileSystemProvider {
    private final SimulatedDisk disk;

    SimulatedProvider(SimulatedDisk disk) {
        this.disk = disk;
    }

    private record Attributes(
            boolean isDirectory,
            boolean isRegularFile,
            long size,
            Object fileKey,
            boolean isSymbolicLink,
            boolean isOther,
            FileTime lastModifiedTime,
            FileTime lastAccessTime,
            FileTime creationTime)
            implements BasicFileAttributes {}

    private record Listing(List<Path> paths) implements DirectoryStream<Path> {
        @Override
        public Iterator<Path> iterator() {
            return paths.iterator();
        }

        @Override
        public void close() {}
    }

    @Override
    public FileChannel newFileChannel(Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
            throws IOException {
        synchronized (disk) {
            if (options.contains(StandardOpenOption.CREATE_NEW)
                    || (options.contains(StandardOpenOption.CREATE)
                            && !disk.parentOf(path).entries.containsKey(SimulatedDisk.name(path)))) {
                disk.create(path, new Inode.File());
            }
            FileChannel channel = new SimulatedChannel(disk, disk.find(path));
            if (options.contains(StandardOpenOption.DELETE_ON_CLOSE)) {
                disk.parentOf(path).change(SimulatedDisk.name(path), null, null);
            }
            return options.contains(StandardOpenOption.TRUNCATE_EXISTING) ? channel.truncate(0) : channel;
        }
    }

    @Override
    public SeekableByteChannel newByteChannel(
            Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes) throws IOException {
        return newFileChannel(path, options, attributes);
    }

    @Override
    public DirectoryStream<Path> newDirectoryStream(Path path, DirectoryStream.Filter<? super Path> all)
            throws IOException {
        synchronized (disk) {
            return new Listing(((Inode.Directory) disk.find(path))
                    .entries.keySet().stream().map(path::resolve).toList());
        }
    }

    @Override
    public void createDirectory(Path path, FileAttribute<?>... attributes) throws IOException {
        synchronized (disk) {
            disk.create(path, new Inode.Directory());
        }
    }

    @Override
    public void createLink(Path link, Path existing) throws IOException {
        synchronized (disk) {
            disk.create(link, disk.find(existing));
        }
    }

    @Override
    public void delete(Path path) throws IOException {
        synchronized (disk) {
            if (disk.find(path) instanceof Inode.Directory directory && !directory.entries.isEmpty()) {
                throw new DirectoryNotEmptyException(path.toString());
            }
            disk.step();
            disk.parentOf(path).change(SimulatedDisk.name(path), null, null);
        }
    }

    @Override
    public void move(Path from, Path to, CopyOption... options) throws IOException {
        if (!from.getParent().equals(to.getParent())) {
            throw new UnsupportedOperationException("a move between directories");
        }
        synchronized (disk) {
            disk.step();
            disk.parentOf(to).change(SimulatedDisk.name(from), SimulatedDisk.name(to), disk.find(from));
        }
    }

    @Override
    public void checkAccess(Path path, AccessMode... modes) throws IOException {
        synchronized (disk) {
            disk.find(path);
        }
    }

    @Override
    public <A extends BasicFileAttributes> A readAttributes(Path path, Class<A> type, LinkOption... options)
            throws IOException {
        synchronized (disk) {
            Inode inode = disk.find(path);
            long size = inode instanceof Inode.File file ? file.bytes.length : 0;
            FileTime never = FileTime.fromMillis(0);
            return type.cast(new Attributes(
                    inode instanceof Inode.Directory,
                    inode instanceof Inode.File,
                    size,
                    inode,
                    false,
                    false,
                    never,
                    never,
                    never));
        }
    }

    @Override
    public Map<String, Object> readAttributes(Path path, String names, LinkOption... options) {
        throw new UnsupportedOperationException();
    }

    @Override
    public String getScheme() {
        throw new UnsupportedOperationException();
    }

    @Override
    public FileSystem newFileSystem(URI uri, Map<String, ?> environment) {
        throw new UnsupportedOperationException();
    }

    @Override
    public FileSystem getFileSystem(URI uri) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Path getPath(URI uri) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void copy(Path from, Path to, CopyOption... options) {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean isSameFile(Path one, Path other) {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean isHidden(Path path) {
        throw new UnsupportedOperationException();
    }

    @Override
    public FileStore getFileStore(Path path) {
        return new SimulatedFileStore(disk);
    }

    @Override
    public <V extends FileAttributeView> V getFileAttributeView(Path path, Class<V> type, LinkOption... options) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void setAttribute(Path path, String name, Object value, LinkOption... options) {
        throw new UnsupportedOperationException();
    }
}
