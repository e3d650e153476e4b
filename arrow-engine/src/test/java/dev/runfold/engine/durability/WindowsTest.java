package dev.runfold.engine.durability;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.Engine;
import dev.runfold.engine.Settings;
import dev.runfold.error.RunfoldException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class WindowsTest {
    @Test
    void openingSaysThatWindowsIsNotSupportedAndCreatesNothing() {
        Path directory = new SimulatedFileSystem(new SimulatedDisk(1)) {
            @Override
            public String getSeparator() {
                return "\\";
            }
        }.getPath("/data");

        assertThatThrownBy(() -> Engine.open(directory, Settings.defaults()))
                .isInstanceOf(RunfoldException.class)
                .hasMessageStartingWith("Windows is not supported");
        assertThat(Files.exists(directory)).isFalse();
    }
}
