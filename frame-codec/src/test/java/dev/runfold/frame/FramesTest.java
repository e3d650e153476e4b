package dev.runfold.frame;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.frame.generated.PartialColumn;
import dev.runfold.frame.generated.PartialHeader;
import dev.runfold.frame.generated.PartialIdentity;
import dev.runfold.frame.generated.Role;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;

class FramesTest {
    private static final PartialHeader HEADER = PartialHeader.newBuilder()
            .setVersion(Frames.VERSION)
            .setIdentity(
                    PartialIdentity.newBuilder().setGroup("g").setStage("hot").setShard(2))
            .setCatalogRevision(7)
            .addAllColumns(Stream.of(Role.BUCKET, Role.KEY, Role.ROWS, Role.COUNT, Role.TOTAL, Role.TOTAL)
                    .map(role -> PartialColumn.newBuilder().setRole(role).build())
                    .toList())
            .build();

    @Test
    void theHeaderTravelsInTheSchema() throws Exception {
        PartialHeader received =
                Frames.header(Schema.fromJSON(Frames.schema(HEADER, List.of()).toJson()));
        Frames.check(received, HEADER);
        assertThat(received).isEqualTo(HEADER);
    }

    @Test
    void aStreamWithoutASoundHeaderIsRefused() {
        assertThatThrownBy(() -> Frames.header(new Schema(List.of()))).hasMessageContaining("no header");
        assertThatThrownBy(() -> Frames.header(new Schema(List.of(), Map.of("runfold.partial", "?"))))
                .hasMessageContaining("does not parse");
    }

    @Test
    void everyMismatchIsNamed() {
        refused(header -> header.setVersion(1), "frame version 1");
        refused(header -> header.removeColumns(0), "no bucket column");
        refused(header -> header.removeColumns(3), "TOTAL without its count");
        refused(header -> header.setColumns(4, PartialColumn.newBuilder().setRoleValue(99)), "unknown function 99");
        refused(header -> header.setCatalogRevision(6), "revision 6 instead of 7");
        refused(header -> header.setIdentity(HEADER.getIdentity().toBuilder().setShard(3)), "shard 2 was asked for");
        refused(header -> header.removeColumns(1), "other columns");
    }

    private static void refused(UnaryOperator<PartialHeader.Builder> change, String message) {
        assertThatThrownBy(() -> Frames.check(change.apply(HEADER.toBuilder()).build(), HEADER))
                .isInstanceOf(InvalidFrameException.class)
                .hasMessageContaining(message);
    }
}
