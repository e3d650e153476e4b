package dev.runfold.engine.catalog;

import java.util.List;

/**
 * A named way to index tags, which takes effect in the measures that an {@link IndexBinding} ties it to.
 *
 * @param id kept for clients, as are {@code type} and {@code noSort}; every index is inverted, and any tag can sort
 * @param analyzer empty to leave the tags' own
 */
public record IndexRule(MeasureName name, int id, List<String> tags, int type, String analyzer, boolean noSort) {}
