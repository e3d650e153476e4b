package dev.runfold.engine.sql;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.sql.parse.Parsing;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SyntaxErrorPlaceTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT round( sum( a ) / ( 2 + b ) , 1 ) , - c[ 1 ] , [ 1 , 2 ] , avg( a ).round( 2 ) FROM m",
                "SELECT count( DISTINCT a ) FILTER ( WHERE b IN ( 1 , 2 ) ) OVER ( PARTITION BY c ) FROM m",
                "SELECT CASE WHEN a BETWEEN 1 AND 2 THEN CAST( a AS INT ) END FROM m WHERE EXISTS ( SELECT f( 1 ) )",
                "FROM range( 1 , abs( 2 ) ) PIVOT ( min( v ) FOR a IN ( 1 , 2 ) b IN ( 3 ) ) ORDER BY lower( a )"
            })
    void aStrayCharacterIsReportedWhereItStands(String sql) {
        for (int at = sql.indexOf(' '); at >= 0; at = sql.indexOf(' ', at + 1)) {
            String broken = sql.substring(0, at) + " #" + sql.substring(at);
            assertThatThrownBy(() -> Parsing.statement(broken, measure -> List.of()), "%s", broken)
                    .hasMessageContaining("column " + (at + 2) + ": expected")
                    .hasMessageContaining("found #");
        }
    }
}
