package dev.runfold.bench.collect;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class CollectorWritesTest {
    /** The benchmark fails unless the server has every row. */
    @Test
    void runfoldStoresAllThatIsSent() {
        assertThat(CollectorWrites.run(
                        "--servers=runfold", "--hosts=50", "--lines=5000", "--samples=5000", "--batch=333"))
                .isZero();
    }
}
