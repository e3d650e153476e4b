package dev.runfold.it.writes;

import dev.runfold.engine.Engine;
import dev.runfold.engine.Settings;
import java.nio.file.Path;

class StandaloneWritesIT extends WriteCases {
    private Engine engine;

    StandaloneWritesIT() {
        super(ENOUGH_FOR_EVERY_WAY);
    }

    @Override
    protected Engine open(Path directory) {
        engine = Engine.open(directory, Settings.defaults());
        return engine;
    }

    @Override
    protected void close() {
        engine.close();
    }
}
