package dev.runfold.engine.storage.write;

import dev.runfold.engine.catalog.Measure;

/** What one shard gets of a write to one measure. */
public record Share(Measure measure, int shard, WriteBatch batch) {}
