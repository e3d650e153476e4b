package dev.runfold.engine.function;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.function.aggregate.AggregateFunction;
import dev.runfold.engine.function.aggregate.AggregateFunctions;
import dev.runfold.engine.function.scalar.ScalarFunction;
import dev.runfold.engine.function.scalar.ScalarFunctions;
import dev.runfold.engine.function.window.WindowFunction;
import dev.runfold.engine.function.window.WindowFunctions;
import dev.runfold.memory.DataType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the tables of docs/functions.md to the three registries. {@code -Dregenerate} writes them anew. */
class FunctionReferenceTest {
    private static final Path PAGE = Path.of("../docs/functions.md");
    private static final String MARK =
            "<!-- FunctionReferenceTest generates the rest of this page from the registries. -->\n";
    private static final String COMMAND =
            "mvn -Dquick -pl arrow-engine -am test -Dtest=FunctionReferenceTest -Dsurefire.failIfNoSpecifiedTests=false -Dregenerate";

    @Test
    void thePageListsTheFunctionsAsTheyAreRegistered() throws IOException {
        String page = Files.readString(PAGE);
        assertThat(page).contains(MARK);
        StringBuilder fresh = new StringBuilder(page.substring(0, page.indexOf(MARK))).append(MARK);
        ScalarFunctions.byTopic()
                .forEach((topic, functions) ->
                        fresh.append(table(topic, functions.stream().map(ScalarFunction::signature))));
        fresh.append(table("Aggregates", AggregateFunctions.all().stream().map(AggregateFunction::signature)));
        fresh.append(table("Window functions", WindowFunctions.all().stream().map(WindowFunction::signature)));
        if (System.getProperty("regenerate") != null) {
            Files.writeString(PAGE, fresh);
        }
        assertThat(Files.readString(PAGE).lines().toList())
                .withFailMessage("docs/functions.md is stale. To regenerate it, run:%n%s", COMMAND)
                .isEqualTo(fresh.toString().lines().toList());
    }

    private static String table(String heading, Stream<Signature> signatures) {
        return signatures
                .map(FunctionReferenceTest::row)
                .collect(joining("", "\n## " + heading + "\n\n| Call | Takes | Gives |\n|---|---|---|\n", ""));
    }

    private static String row(Signature signature) {
        assertThat(signature.description()).as(signature.name()).endsWith(".");
        String call = signature.name()
                + signature.parameters().stream()
                        .map(FunctionReferenceTest::written)
                        .collect(joining(", ", "(", ")"));
        String names = Stream.concat(Stream.of(call), signature.names().stream().skip(1))
                .collect(joining("`, `", "`", "`"));
        List<String> each = Lists.transform(signature.parameters(), FunctionReferenceTest::types);
        String types = Set.copyOf(each).size() == 1 ? each.get(0) : String.join("; ", each);
        return "| " + names + " | " + types + " | " + signature.description().replace("|", "\\|") + " |\n";
    }

    private static String written(Parameter parameter) {
        return switch (parameter.occurrence()) {
            case ONCE -> parameter.name();
            case REPEATED -> parameter.name() + ", ...";
            case OPTIONAL ->
                "[" + parameter.name()
                        + (parameter.fallback() == null ? "" : " = " + ExprText.of(parameter.fallback(), List.of()))
                        + "]";
        };
    }

    private static String types(Parameter parameter) {
        List<DataType> types = parameter.types();
        if (types.equals(Parameter.any("").types())) {
            return "any";
        } else if (types.equals(Parameter.scalar("").types())) {
            return "any with an order";
        }
        return String.join(", ", parameter.typeNames());
    }
}
