package dev.runfold.engine.exec.exchange;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.TextFormat;
import dev.runfold.engine.arrow.ArrowInput;
import dev.runfold.engine.arrow.ArrowTypes;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.error.RunfoldException;
import dev.runfold.frame.generated.FragmentMessage;
import dev.runfold.memory.DataType;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How functions travel. In the messages, type 1 is FLOAT, 2 is BOOL and 4 is STRING. */
class FragmentCodecTest {
    private static final Measure MEASURE = ArrowInput.design(
            new MeasureName("public", "m"),
            ArrowTypes.schema(List.of("time", "k", "v"), List.of(DataType.TIMESTAMP, DataType.STRING, DataType.FLOAT)),
            null);

    @Test
    void functionsTravelByName() throws Exception {
        FragmentMessage message = message("""
                keys { TEXT steps { type: 4 function: 'lower' arguments: 1 } }
                states { functions: ['avg', 'max'] inputs { NUMBER } }
                states { functions: 'count distinct' inputs { TEXT } }""");
        assertThat(FragmentCodec.encode(FragmentCodec.decode(message, MEASURE)).getFold())
                .isEqualTo(message.getFold());
    }

    @Test
    void aWindowTravelsWhole() throws Exception {
        FragmentMessage message = TextFormat.parse(
                """
            filter { steps { type: 2 word: 1 } }
            window {
              rows { outputs { steps { type: 1 column: 3 } } order { expr { VALUE } } limit: 9223372036854775807 }
              width: 1 partition { VALUE } order { expr { VALUE } descending: true } condition { steps { type: 2 word: 0 } }
              calls { positional: 'last_value' arguments { VALUE } ignores_nulls: true by_range: true FRAME }
              calls { aggregate: 'first' arguments { VALUE } order { expr { VALUE } nulls_first: true } FRAME exclusion: 'TIES' }
            }""".replace("VALUE", "steps { type: 1 column: 0 }").replace(
                        "FRAME",
                        "start { edge: 'PRECEDING' offset { steps { word: 2 } } } end { edge: 'CURRENT_ROW' }"),
                FragmentMessage.class);
        assertThat(FragmentCodec.encode(FragmentCodec.decode(message, MEASURE)).getWindow())
                .isEqualTo(message.getWindow());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            keys { TEXT steps { type: 4 function: 'lowr' arguments: 1 } }           | there is no function 'lowr'
            keys { steps { type: 1 function: 'pi' } }                               | there is no function 'pi'
            keys { TEXT steps { type: 4 op: 'LOWER' arguments: 1 } }                | there is no operator 'LOWER'
            keys { NUMBER steps { type: 4 function: 'lower' arguments: 1 } }        | lower cannot take [FLOAT]
            keys { steps { type: 4 function: 'lower' } }                            | lower cannot take []
            keys { NUMBER steps { type: 1 function: 'round' arguments: 1 } }        | round cannot take [FLOAT]
            keys { TEXT steps { type: 1 function: 'lower' arguments: 1 } }          | lower does not give FLOAT
            keys { TEXT steps { type: 4 function: 'replace' arguments: 3 } }        | a step takes 3 arguments of 1
            states { functions: 'medain' inputs { NUMBER } }                        | there is no aggregate 'medain'
            states { inputs { NUMBER } }                                            | a state names no aggregate
            states { functions: 'sum' }                                             | sum has no argument
            states { functions: 'sum' inputs { TEXT } }                             | sum cannot take [STRING]
            states { functions: 'sum' inputs { NUMBER } inputs { NUMBER } }         | sum cannot take [FLOAT, FLOAT]
            states { functions: ['sum', 'first'] inputs { NUMBER } }                | [sum, first] cannot share a state
            states { functions: 'sum' inputs { NUMBER } order { expr { NUMBER } } } | sum takes no order
            """)
    void aMalformedCallIsNamed(String fold, String cause) throws Exception {
        FragmentMessage message = message(fold);
        assertThatThrownBy(() -> FragmentCodec.decode(message, MEASURE))
                .isInstanceOf(RunfoldException.class)
                .hasMessage("a fragment is malformed, or from another release of Runfold: " + cause);
    }

    private static FragmentMessage message(String fold) throws TextFormat.ParseException {
        String columns =
                fold.replace("TEXT", "steps { type: 4 column: 2 }").replace("NUMBER", "steps { type: 1 column: 3 }");
        return TextFormat.parse("filter { steps { type: 2 word: 1 } } fold { " + columns + " }", FragmentMessage.class);
    }
}
