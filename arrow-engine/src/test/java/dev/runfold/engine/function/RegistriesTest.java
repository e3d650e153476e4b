package dev.runfold.engine.function;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.function.aggregate.AggregateFunction;
import dev.runfold.engine.function.aggregate.AggregateFunctions;
import dev.runfold.engine.function.scalar.ScalarFunction;
import dev.runfold.engine.function.scalar.ScalarFunctions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RegistriesTest {
    @Test
    void noNameIsBothScalarAndAggregate() {
        assertThat(ScalarFunctions.names()).doesNotContainAnyElementsOf(AggregateFunctions.names());
    }

    @Test
    void everyFunctionIsDescribedAndInTheManual() throws IOException {
        String manual = Files.readString(Path.of("../docs/language.md")).toLowerCase(Locale.ROOT);
        Stream.concat(
                        ScalarFunctions.all().stream().map(ScalarFunction::signature),
                        AggregateFunctions.all().stream().map(AggregateFunction::signature))
                .forEach(signature -> {
                    assertThat(signature.description()).endsWith(".");
                    assertThat(Pattern.compile("`" + signature.name() + "[`(]")
                                    .matcher(manual)
                                    .find())
                            .as("language.md names " + signature.name())
                            .isTrue();
                });
    }
}
