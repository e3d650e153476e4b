package dev.runfold.engine.durability;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.WatchService;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.nio.file.spi.FileSystemProvider;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.IntStream;

/** Gives paths that lead to a {@link SimulatedDisk}. Each wraps an ordinary path, which serves only as a name. */
class SimulatedFileSystem extends FileSystem {
    private final SimulatedProvider provider;

    SimulatedFileSystem(SimulatedDisk disk) {
        provider = new SimulatedProvider(disk);
    }

    private record Name(SimulatedFileSystem files, Path name) implements InvocationHandler {
        @Override
        public Object invoke(Object self, Method method, Object[] arguments) throws ReflectiveOperationException {
            Object result = switch (method.getName()) {
                case "getFileSystem" -> files;
                case "toRealPath" -> name;
                case "toFile" -> throw new UnsupportedOperationException();
                case "iterator" ->
                    IntStream.range(0, name.getNameCount())
                            .mapToObj(at -> files.wrap(name.getName(at)))
                            .iterator();
                case "equals" ->
                    arguments[0] instanceof Path other
                            && other.getFileSystem().equals(files)
                            && name.equals(unwrap(other));
                default ->
                    method.invoke(
                            name,
                            arguments == null
                                    ? null
                                    : Arrays.stream(arguments).map(Name::unwrap).toArray());
            };
            return result instanceof Path path ? files.wrap(path) : result;
        }

        private static Object unwrap(Object value) {
            return value instanceof Path ? ((Name) Proxy.getInvocationHandler(value)).name : value;
        }
    }

    private Path wrap(Path name) {
        return (Path)
                Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {Path.class}, new Name(this, name));
    }

    @Override
    public Path getPath(String first, String... more) {
        return wrap(Path.of(first, more));
    }

    @Override
    public FileSystemProvider provider() {
        return provider;
    }

    @Override
    public void close() {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean isOpen() {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean isReadOnly() {
        throw new UnsupportedOperationException();
    }

    @Override
    public String getSeparator() {
        return "/";
    }

    @Override
    public Iterable<Path> getRootDirectories() {
        throw new UnsupportedOperationException();
    }

    @Override
    public Iterable<FileStore> getFileStores() {
        throw new UnsupportedOperationException();
    }

    @Override
    public Set<String> supportedFileAttributeViews() {
        return Set.of("basic");
    }

    @Override
    public PathMatcher getPathMatcher(String pattern) {
        throw new UnsupportedOperationException();
    }

    @Override
    public UserPrincipalLookupService getUserPrincipalLookupService() {
        throw new UnsupportedOperationException();
    }

    @Override
    public WatchService newWatchService() {
        throw new UnsupportedOperationException();
    }
}
