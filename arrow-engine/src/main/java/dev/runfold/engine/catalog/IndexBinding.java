package dev.runfold.engine.catalog;

import java.util.List;

/**
 * Ties index rules to a measure of the same group. They go by name, and need not exist yet.
 *
 * @param period kept for clients; a binding holds for as long as it exists
 */
public record IndexBinding(MeasureName name, List<String> rules, String measure, TimeRange period) {}
