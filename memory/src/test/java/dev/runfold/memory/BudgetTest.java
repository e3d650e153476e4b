package dev.runfold.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BudgetTest {
    private static final SpillSpace NO_SPILLS = new SpillSpace(Path.of("target"), 0);

    private final RootAllocator root = new RootAllocator();
    private final MemoryPool pool = new MemoryPool(root, 16_000, Duration.ZERO, NO_SPILLS);

    @AfterEach
    void nothingIsHeld() {
        assertThat(root.getAllocatedMemory()).isZero();
        pool.close();
        root.close();
    }

    @Test
    void growthChargesBothCopiesAndARefusalChangesNothing() {
        try (Budget budget = pool.admit(8000)) {
            Account account = budget.account("the sort");
            long[] array = account.grow(new long[0], 500);
            assertThatThrownBy(() -> account.grow(array, 501))
                    .isInstanceOfSatisfying(BudgetExceededException.class, e -> {
                        assertThat(e.consumer()).isEqualTo("the sort");
                        assertThat(e.poolExhausted()).isFalse();
                    });
            assertThat(budget.used()).isEqualTo(4000);
        }
    }

    @Test
    void heapAndArrowMemoryShareOneLimit() {
        try (Budget budget = pool.admit(8192);
                var buffer = budget.allocator().buffer(4096)) {
            Account account = budget.account("a");
            account.charge(4096);
            assertThat(budget.used()).isEqualTo(buffer.capacity() + 4096);
            assertThatThrownBy(() -> account.charge(1)).isInstanceOf(BudgetExceededException.class);
        }
    }

    @Test
    void aFullPoolRefusesLargeQueriesAndSaysSoButKeepsRoomForSmallOnes() {
        try (Budget first = pool.admit(16_000);
                Budget second = pool.admit(16_000)) {
            first.account("a").charge(13_500);
            assertThatThrownBy(() -> second.account("b").charge(1000))
                    .isInstanceOfSatisfying(
                            BudgetExceededException.class,
                            e -> assertThat(e.poolExhausted()).isTrue());
            List<Budget> small = new ArrayList<>();
            while (small.size() < 10) {
                small.add(pool.admit(16_000));
                small.get(small.size() - 1).account("c").charge(250);
            }
            assertThatThrownBy(() -> pool.admit(16_000)).isInstanceOf(BudgetExceededException.class);
            small.forEach(Budget::close);
        }
    }

    @Test
    void aQueuedQueryIsAdmittedWhenAnotherEnds() {
        try (MemoryPool patient = new MemoryPool(root, 16_384, Duration.ofHours(1), NO_SPILLS)) {
            Budget first = patient.admit(16_384);
            ArrowBuf everything = first.allocator().buffer(16_384);
            CompletableFuture<Budget> second = CompletableFuture.supplyAsync(() -> patient.admit(4000));
            everything.close();
            first.close();
            try (Budget admitted = second.join()) {
                assertThat(admitted.limit()).isEqualTo(4000);
            }
        }
    }
}
