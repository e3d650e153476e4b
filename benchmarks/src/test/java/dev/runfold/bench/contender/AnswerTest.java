package dev.runfold.bench.contender;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AnswerTest {
    @Test
    void answersMatchOnlyInEveryRowAndValue(@TempDir Path directory) throws IOException {
        answer("a 1 2", "b", "c 3").writeTo(directory.resolve("answer"));
        Answer expected = Answer.readFrom(directory.resolve("answer"));
        assertThat(answer("a 1 2.000000000001", "b", "c 3").matches(expected, true))
                .isTrue();
        assertThat(answer("c 3", "a 1 2", "b").matches(expected, false)).isTrue();
        assertThat(answer("c 3", "a 1 2", "b").matches(expected, true)).isFalse();
        assertThat(answer("c 3", "a 1 2.001", "b").matches(expected, false)).isFalse();
        assertThat(answer("a 1", "b 2", "c 3").matches(expected, false)).isFalse();
        assertThat(answer("a 1 2", "d", "c 3").matches(expected, false)).isFalse();
        assertThat(answer("a 1 2", "b").matches(expected, false)).isFalse();
    }

    /** Each row is a key, and then floats. */
    private static Answer answer(String... rows) {
        Answer answer = new Answer();
        for (String row : rows) {
            String[] cells = row.split(" ", -1);
            answer.addText(cells[0].getBytes(StandardCharsets.UTF_8));
            for (int cell = 1; cell < cells.length; cell++) {
                answer.addFloat(Double.parseDouble(cells[cell]));
            }
            answer.endRow();
        }
        return answer;
    }
}
