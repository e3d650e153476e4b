package dev.runfold.engine.function;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.function.aggregate.AggregateFunctions;
import dev.runfold.engine.function.scalar.ScalarFunctions;
import org.junit.jupiter.api.Test;

class RegistriesTest {
    @Test
    void noNameIsBothScalarAndAggregate() {
        assertThat(ScalarFunctions.names()).doesNotContainAnyElementsOf(AggregateFunctions.names());
    }
}
