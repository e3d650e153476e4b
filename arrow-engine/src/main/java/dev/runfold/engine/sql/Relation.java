package dev.runfold.engine.sql;

import dev.runfold.engine.plan.logical.Plan;
import java.util.List;

/**
 * A planned query.
 *
 * @param depth how many queries lie below it, those that WITH names included
 */
record Relation(Plan plan, List<String> names, int depth) {}
