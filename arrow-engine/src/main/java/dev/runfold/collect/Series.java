package dev.runfold.collect;

import java.util.Map;

/**
 * A series as a sender names it.
 *
 * @param tags by name; one with an empty value is no tag. A new measure has its tags in the map's order.
 */
public record Series(String measure, Map<String, String> tags) {}
