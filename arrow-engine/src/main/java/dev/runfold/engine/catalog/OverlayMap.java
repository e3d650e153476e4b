package dev.runfold.engine.catalog;

import com.google.common.collect.Iterators;
import com.google.common.collect.Sets;
import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An immutable map as its differences from another, which must never change. Changing or comparing such maps takes
 * time by their differences and not by their size.
 */
public final class OverlayMap<K, V> extends AbstractMap<K, V> {
    private final Map<K, V> base;
    /** Empty for a key that was removed. */
    private final Map<K, Optional<V>> overlay;

    private final int size;

    private OverlayMap(Map<K, V> base, Map<K, Optional<V>> overlay, int size) {
        this.base = base;
        this.overlay = overlay;
        this.size = size;
    }

    /** The map with that value for the key; null removes it. */
    static <K, V> Map<K, V> with(Map<K, V> map, K key, @Nullable V value) {
        return withAll(map, List.of(key), same -> value);
    }

    /** The map with new values for some keys; null removes one. */
    public static <K, V> Map<K, V> withAll(Map<K, V> map, Collection<K> keys, Function<K, @Nullable V> values) {
        if (keys.isEmpty()) {
            return map;
        }
        Map<K, V> base = baseOf(map);
        Map<K, Optional<V>> overlay = new HashMap<>(overlayOf(map));
        for (K key : keys) {
            V value = values.apply(key);
            overlay.compute(
                    key, (same, old) -> Objects.equals(value, base.get(key)) ? null : Optional.ofNullable(value));
        }
        int size = base.size();
        for (Entry<K, Optional<V>> entry : overlay.entrySet()) {
            size += (entry.getValue().isPresent() ? 1 : 0) - (base.containsKey(entry.getKey()) ? 1 : 0);
        }
        return new OverlayMap<>(base, overlay, size);
    }

    /** An equal map. It is flattened once copying the overlay has cost about as much as one whole copy. */
    public static <K, V> Map<K, V> folded(Map<K, V> map) {
        long differences = overlayOf(map).size();
        return differences * differences > map.size() ? new HashMap<>(map) : map;
    }

    /** The keys that only one of two maps has, or that have different values. */
    @SuppressWarnings("ReferenceEquality") // One instance needs no comparing.
    static <K, V> Set<K> changedKeys(Map<K, V> one, Map<K, V> other) {
        Set<K> changed = new HashSet<>();
        if (one != other) {
            Set<K> candidates = baseOf(one) == baseOf(other)
                    ? Sets.union(overlayOf(one).keySet(), overlayOf(other).keySet())
                    : Sets.union(one.keySet(), other.keySet());
            for (K key : candidates) {
                if (!Objects.equals(one.get(key), other.get(key))) {
                    changed.add(key);
                }
            }
        }
        return changed;
    }

    @Override
    public @Nullable V get(@Nullable Object key) {
        Optional<V> changed = overlay.get(key);
        return changed == null ? base.get(key) : changed.orElse(null);
    }

    @Override
    public boolean containsKey(@Nullable Object key) {
        return get(key) != null;
    }

    @Override
    public Set<Entry<K, V>> entrySet() {
        return new AbstractSet<>() {
            @Override
            public Iterator<Entry<K, V>> iterator() {
                return Iterators.concat(
                        Iterators.filter(base.entrySet().iterator(), entry -> !overlay.containsKey(entry.getKey())),
                        overlay.entrySet().stream()
                                .flatMap(entry ->
                                        entry.getValue().stream().map(value -> Map.entry(entry.getKey(), value)))
                                .iterator());
            }

            @Override
            public int size() {
                return size;
            }
        };
    }

    private static <K, V> Map<K, V> baseOf(Map<K, V> map) {
        return map instanceof OverlayMap<K, V> layered ? layered.base : map;
    }

    private static <K, V> Map<K, Optional<V>> overlayOf(Map<K, V> map) {
        return map instanceof OverlayMap<K, V> layered ? layered.overlay : Map.of();
    }
}
