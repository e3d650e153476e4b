package dev.runfold.engine.catalog;

import static com.google.common.collect.ImmutableMap.toImmutableMap;

import com.google.common.collect.ImmutableMap;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.runfold.frame.generated.CatalogChanges;
import dev.runfold.frame.generated.CatalogSnapshot;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * A catalog with its bytes: a checkpoint, which is a {@link CatalogSnapshot}, and the {@link CatalogChanges} since. Only
 * the changes are encoded, stored and sent anew, so a change to one of n measures costs about the square root of n.
 * Immutable.
 */
public final class EncodedCatalog {
    /** A catalog with no more names than this is always a checkpoint. */
    private static final int FEW_NAMES = 128;

    private final Catalog base;
    private final ByteString checkpoint;
    private final Catalog catalog;
    private final ByteString changes;

    private EncodedCatalog(Catalog base, ByteString checkpoint, Catalog catalog, ByteString changes) {
        this.base = base;
        this.checkpoint = checkpoint;
        this.catalog = catalog;
        this.changes = changes;
    }

    /** A new checkpoint. */
    public static EncodedCatalog of(Catalog catalog) {
        Registry registry = catalog.registry();
        Catalog flat = new Catalog(
                catalog.revision(),
                catalog.groups(),
                ImmutableMap.copyOf(catalog.measures()),
                ImmutableMap.copyOf(catalog.views()),
                new Registry(
                        registry.lastChange(),
                        ImmutableMap.copyOf(registry.stamps()),
                        ImmutableMap.copyOf(registry.declared()),
                        ImmutableMap.copyOf(registry.rules()),
                        ImmutableMap.copyOf(registry.bindings())),
                catalog.pending());
        return new EncodedCatalog(
                flat, UnsafeByteOperations.unsafeWrap(CatalogCodec.encode(flat)), flat, ByteString.EMPTY);
    }

    public static EncodedCatalog decode(ByteString checkpoint, ByteString changes) {
        Catalog base = CatalogCodec.decode(checkpoint.toByteArray());
        return new EncodedCatalog(base, checkpoint, base, ByteString.EMPTY).withChanges(changes);
    }

    /** Decodes a checkpoint that {@link #changesField()} follows. */
    public static EncodedCatalog decode(ByteString joined) {
        CatalogSnapshot snapshot = CatalogCodec.parse(CatalogSnapshot.parser(), joined);
        return decode(snapshot.toBuilder().clearChanges().build().toByteString(), snapshot.getChanges());
    }

    /** The changes as a field of the checkpoint's message. */
    public ByteString changesField() {
        return CatalogSnapshot.newBuilder().setChanges(changes).build().toByteString();
    }

    public Catalog catalog() {
        return catalog;
    }

    public ByteString checkpoint() {
        return checkpoint;
    }

    /** Empty if the checkpoint is the catalog. */
    public ByteString changes() {
        return changes;
    }

    /** Decodes other changes to the same checkpoint. Equal ones give this instance. */
    public EncodedCatalog withChanges(ByteString other) {
        if (other.equals(changes)) {
            return this;
        }
        if (other.isEmpty()) {
            return new EncodedCatalog(base, checkpoint, base, other);
        }
        CatalogChanges parsed = CatalogCodec.parse(CatalogChanges.parser(), other);
        List<MeasureName> names = parsed.getNamesList().stream()
                .map(name -> new MeasureName(name.getGroup(), name.getName()))
                .toList();
        return new EncodedCatalog(base, checkpoint, overlaid(names, CatalogCodec.decode(parsed.getSnapshot())), other);
    }

    /** Encodes a later catalog, with a new checkpoint once the changes have grown long. */
    public EncodedCatalog next(Catalog next) {
        Set<MeasureName> names = changedNames(next);
        int all = next.registry().stamps().size() + next.views().size();
        if (all <= FEW_NAMES || (long) names.size() * names.size() > 4L * all) {
            return of(next);
        }
        CatalogChanges.Builder encoded =
                CatalogChanges.newBuilder().setSnapshot(CatalogCodec.snapshot(restricted(next, names)));
        names.forEach(name -> encoded.addNamesBuilder().setGroup(name.group()).setName(name.name()));
        return new EncodedCatalog(
                base, checkpoint, overlaid(names, next), encoded.build().toByteString());
    }

    private Set<MeasureName> changedNames(Catalog next) {
        Registry was = base.registry();
        Registry now = next.registry();
        Set<MeasureName> names = new TreeSet<>(MeasureName.ORDER);
        names.addAll(OverlayMap.changedKeys(base.measures(), next.measures()));
        names.addAll(OverlayMap.changedKeys(base.views(), next.views()));
        names.addAll(OverlayMap.changedKeys(was.declared(), now.declared()));
        names.addAll(OverlayMap.changedKeys(was.rules(), now.rules()));
        names.addAll(OverlayMap.changedKeys(was.bindings(), now.bindings()));
        OverlayMap.changedKeys(was.stamps(), now.stamps()).forEach(key -> names.add(key.name()));
        return names;
    }

    /** The checkpoint's catalog, with the groups, pending measures and entries for {@code names} of {@code other}. */
    private Catalog overlaid(Collection<MeasureName> names, Catalog other) {
        Registry was = base.registry();
        Registry now = other.registry();
        return base.with(
                other.revision(),
                other.groups(),
                OverlayMap.withAll(base.measures(), names, other.measures()::get),
                OverlayMap.withAll(base.views(), names, other.views()::get),
                new Registry(
                        now.lastChange(),
                        OverlayMap.withAll(was.stamps(), stampKeys(names), now.stamps()::get),
                        OverlayMap.withAll(was.declared(), names, now.declared()::get),
                        OverlayMap.withAll(was.rules(), names, now.rules()::get),
                        OverlayMap.withAll(was.bindings(), names, now.bindings()::get)),
                other.pending());
    }

    private static Catalog restricted(Catalog catalog, Collection<MeasureName> names) {
        Registry registry = catalog.registry();
        return new Catalog(
                catalog.revision(),
                catalog.groups(),
                only(names, catalog.measures()),
                only(names, catalog.views()),
                new Registry(
                        registry.lastChange(),
                        only(stampKeys(names), registry.stamps()),
                        only(names, registry.declared()),
                        only(names, registry.rules()),
                        only(names, registry.bindings())),
                catalog.pending());
    }

    private static <K, V> Map<K, V> only(Collection<K> keys, Map<K, V> map) {
        return keys.stream().filter(map::containsKey).collect(toImmutableMap(key -> key, map::get));
    }

    private static List<Registry.Key> stampKeys(Collection<MeasureName> names) {
        return names.stream()
                .flatMap(name -> Arrays.stream(Registry.Kind.values()).map(kind -> new Registry.Key(kind, name)))
                .toList();
    }
}
