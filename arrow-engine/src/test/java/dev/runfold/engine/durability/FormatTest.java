package dev.runfold.engine.durability;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.io.MoreFiles;
import com.google.protobuf.ByteString;
import dev.runfold.engine.NoLeaks;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.backend.Backup;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.storage.file.FileKind;
import dev.runfold.engine.storage.manifest.ShardFiles;
import dev.runfold.engine.storage.part.Encodings;
import dev.runfold.memory.DataType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.arrow.vector.util.Text;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Opens the directories that each release's formats left in {@code formats/}. {@code -Dformats.add=N} makes the next. */
@ExtendWith(NoLeaks.class)
class FormatTest {
    private static final Path FIXTURES = Path.of("src/test/resources/formats");

    @TempDir
    private Path copy;

    @BeforeAll
    static void add() throws IOException {
        Integer next = Integer.getInteger("formats.add");
        if (next != null) {
            FormatFixture.write(FIXTURES.resolve(next.toString()));
        }
    }

    static List<Path> fixtures() throws IOException {
        return MoreFiles.listFiles(FIXTURES).stream()
                .sorted(Comparator.comparingInt(
                        path -> Integer.parseInt(path.getFileName().toString())))
                .toList();
    }

    @ParameterizedTest
    @MethodSource("fixtures")
    void everyValueIsThereAndSurvivesAMerge(Path fixture, @TempDir Path fresh) throws IOException {
        Backup.restore(fixture, copy);
        try (TestDatabase db = new TestDatabase(copy, FormatFixture.SETTINGS);
                TestDatabase today = new TestDatabase(fresh, FormatFixture.SETTINGS)) {
            FormatFixture.SCHEMA.forEach(today::rows);
            assertThat(db.engine.catalog().groups())
                    .isEqualTo(today.engine.catalog().groups());
            assertThat(db.engine.catalog().measures()).hasSizeGreaterThanOrEqualTo(4);
            assertThat(today.engine.catalog().measures())
                    .containsAllEntriesOf(db.engine.catalog().measures());
            checkValues(db);
            // These find their points by a stored hash, and their answers in the headers.
            assertThat(db.rows("SELECT COUNT(*) FROM g.types WHERE k = 'k1' AND id = 1"))
                    .containsExactly(List.of(40L));
            FormatFixture.POINTS.forEach(points -> today.write("g", points.measure(), points.rows(), points.row()));
            for (String query : List.of(
                    "SELECT time FROM g.types WHERE region = 'region 1' ORDER BY time",
                    "SELECT k, COUNT(gaps), SUM(counter), MIN(tenths), MAX(noise), LAST(odd) FROM g.encodings GROUP BY k ORDER BY k")) {
                assertThat(db.rows(query))
                        .isNotEmpty()
                        .isEqualTo(today.rows(query, today.settings.withShortcuts(false)));
            }
            if (db.engine.catalog().measures().containsKey(new MeasureName("g", "messages"))) {
                assertThat(db.rows("SELECT message FROM g.messages WHERE id = 'id 100'"))
                        .containsExactly(List.of("message 100"));
            }
            db.rows("COMPACT");
            checkValues(db);
            assertThat(db.files("series-")).isEmpty();
            db.reopen();
            checkValues(db);
        }
    }

    @Test
    void theNewestHasEveryKindOfFileEveryTypeAndEveryEncoding() throws IOException {
        Path newest = Iterables.getLast(fixtures());
        Set<String> headers = new HashSet<>();
        Set<Encodings.Kind> encodings = new HashSet<>();
        try (Stream<Path> files = Files.walk(newest)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                headers.add(HexFormat.of().formatHex(Files.readAllBytes(file), 0, FileKind.HEADER_BYTES));
                if (file.endsWith("manifest")) {
                    encodings.addAll(Encodings.of(file.getParent()));
                    if (!ShardFiles.readManifest(file.getParent())
                            .getMeasuresList()
                            .isEmpty()) {
                        SegmentDamage segment = SegmentDamage.beside(file, 0);
                        headers.add(HexFormat.of()
                                .formatHex(
                                        Files.readAllBytes(segment.file()),
                                        segment.offset(),
                                        segment.offset() + FileKind.HEADER_BYTES));
                    }
                }
            }
        }
        assertThat(headers)
                .containsExactlyInAnyOrderElementsOf(
                        EnumSet.complementOf(EnumSet.of(FileKind.NODE, FileKind.CLUSTER)).stream()
                                .map(kind -> HexFormat.of().formatHex(kind.header()))
                                .toList());
        assertThat(encodings).containsExactlyInAnyOrder(Encodings.Kind.values());
        Backup.restore(newest, copy);
        try (TestDatabase db = new TestDatabase(copy, FormatFixture.SETTINGS)) {
            assertThat(db.engine.catalog().measures().values().stream().flatMap(measure -> measure.types().stream()))
                    .containsAll(DataType.STORED);
        }
    }

    /** An older fixture lacks the measures that were added since. */
    static void checkValues(TestDatabase db) {
        for (FormatFixture.Points points : FormatFixture.POINTS) {
            if (db.engine.catalog().measures().containsKey(new MeasureName("g", points.measure()))) {
                List<List<Object>> found = db.rows("SELECT * FROM g." + points.measure() + " ORDER BY time");
                assertThat(found).hasSize(points.rows());
                for (int row = 0; row < points.rows(); row++) {
                    assertThat(found.get(row).stream().map(FormatTest::asWritten))
                            .as("row %d of %s", row, points.measure())
                            .containsExactly(points.row().apply(row));
                }
            }
        }
    }

    private static Object asWritten(Object value) {
        if (value instanceof List<?> elements) {
            return elements.stream()
                    .map(element -> element instanceof Text ? element.toString() : element)
                    .toList();
        }
        return value instanceof byte[] bytes ? ByteString.copyFrom(bytes) : value;
    }
}
