package dev.runfold.cli.importer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.compression.CommonsCompressionFactory;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.TimeStampSecVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.compression.CompressionUtil.CodecType;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider.MapDictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.ArrowWriter;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.IpcOption;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Parquet as DuckDB writes it, and Arrow IPC. */
class ColumnarImportTest extends ImportFixture {
    private static final int ARROW_ROWS = 150_000;

    @ParameterizedTest
    @ValueSource(strings = {"snappy", "zstd", "gzip", "brotli", "lz4_raw", "uncompressed"})
    void parquetKeepsItsTypes(String compression) throws SQLException {
        String file = parquet("""
                SELECT * FROM (VALUES
                  (TIMESTAMP '2024-01-01 12:00:00.000001', '12', 1::TINYINT, 2.0::DOUBLE, 1.25::DECIMAL(9, 2), true,
                   18446744073709551615::UBIGINT, ['a', 'b'], [1, 2], '\\x00\\xFF'::BLOB),
                  (TIMESTAMP '2024-01-02', NULL, NULL, NULL, NULL, NULL, NULL, NULL, [], NULL))
                  AS v(seen, id, n, x, price, ok, huge, words, numbers, raw)""", compression);
        assertThat(run(file, "--zone", "+01:00").succeeded().err())
                .contains("id STRING TAG", "n INT", "x FLOAT", "price FLOAT", "huge STRING TAG", "words STRING[] TAG");
        assertThat(stored("time, id, n, x, price, ok, huge, words, numbers, raw"))
                .containsExactly(
                        "2024-01-01T11:00:00.000001Z,12,1,2.0,1.25,true,18446744073709551615,"
                                + "\"[\"\"a\"\",\"\"b\"\"]\",\"[1,2]\",\\x00ff",
                        "2024-01-01T23:00:00Z,,,,,,,,[],");
    }

    @Test
    void parquetSpellsNumbersAndTimesInManyWays() throws SQLException {
        run(parquet("""
                                SELECT TIMESTAMPTZ '1969-12-31 23:59:59.5+00' AS t, 4294967295::UINTEGER AS u,
                                  -1.5::DECIMAL(4, 1) AS small, -12.25::DECIMAL(30, 2) AS large, 0.5::FLOAT AS f,
                                  '2024-01-01 00:00:00.000000001'::TIMESTAMP_NS AS ns, TIME '14:30:05' AS clock,
                                  '2024-01-01 00:00:00.001'::TIMESTAMP_MS AS ms, 'b'::ENUM('a', 'b') AS e,
                                  '01234567-89ab-cdef-0123-456789abcdef'::UUID AS id""", "snappy"), "--time=t", "--zone=+01:00").succeeded();
        assertThat(stored("time, u, small, large, f, ns, clock, ms, e, id"))
                .containsExactly("1969-12-31T23:59:59.500Z,4294967295,-1.5,-12.25,0.5,2023-12-31T23:00:00.000000001Z,"
                        + "14:30:05,2023-12-31T23:00:00.001Z,b,01234567-89ab-cdef-0123-456789abcdef");
    }

    @Test
    void decimalsOfEveryLengthKeepTheirDigits() throws SQLException {
        run(parquet("""
                SELECT to_timestamp(i) AS t, n::DECIMAL(18, 0) AS n, x::DECIMAL(18, 3) AS x, wide::DECIMAL(38, 0) AS wide
                FROM (VALUES (1, '999999999999999', '-0.001', '5'), (2, '-999999999999999999', '1234567890123.25', '18446744073709551621'))
                  AS v(i, n, x, wide)""", "snappy")).succeeded();

        assertThat(stored("n, x * 1000 = -1 OR x = 1234567890123.25, wide"))
                .containsExactly("999999999999999,true,5", "-999999999999999999,true,18446744073709551621");
    }

    /** The second version has the delta and byte-stream encodings. */
    @ParameterizedTest
    @ValueSource(strings = {"v1", "v2"})
    void parquetRowsStayTogetherAcrossBatchesAndRowGroups(String version) throws SQLException {
        run(parquet("""
                SELECT to_timestamp(i) AS t, i AS id, nullif(i % 7, 3)::INTEGER AS few, nullif(i % 11, 0) / 4 + i AS x,
                  'h' || nullif(i // 100 % 5, 2) AS host, CASE WHEN i % 3 > 0 THEN repeat('w', i % 900) || i END AS note,
                  nullif(i % 3, 2) = 1 AS ok, CASE WHEN i % 5 > 0 THEN range(i, i + i % 4) END AS ids
                FROM range(9000) AS r(i)""", "snappy, ROW_GROUP_SIZE 6144, PARQUET_VERSION " + version))
                .succeeded();

        assertThat(cli.rows("""
                SELECT COUNT(DISTINCT id) FROM m WHERE time = to_timestamp(id)
                  AND few IS NOT DISTINCT FROM nullif(id % 7, 3) AND x IS NOT DISTINCT FROM nullif(id % 11, 0) / 4.0 + id
                  AND host IS NOT DISTINCT FROM 'h' || CAST(nullif(id // 100 % 5, 2) AS STRING)
                  AND note IS NOT DISTINCT FROM CASE WHEN id % 3 > 0 THEN repeat('w', id % 900) || CAST(id AS STRING) END
                  AND ok IS NOT DISTINCT FROM (nullif(id % 3, 2) = 1)
                  AND ids IS NOT DISTINCT FROM CASE WHEN id % 5 > 0 THEN range(id, id + id % 4) END""")).containsExactly("9000");
    }

    /** Spelt out at once, the rows would be more than a batch may unpack to. */
    @Test
    @Tag("slow")
    void aLongValueOfADictionaryMayRepeatInEveryRow() throws SQLException {
        run(parquet("SELECT to_timestamp(i) AS t, repeat('x', 10000) AS s FROM range(40000) AS r(i)", "snappy"))
                .succeeded();

        assertThat(cli.rows("SELECT SUM(length(s)) FROM m")).containsExactly("400000000");
    }

    @Test
    void badParquetStoresNothing() throws SQLException, IOException {
        String rows = "SELECT to_timestamp(%s) AS t, i / 2 AS v FROM range(40000) AS r(i)";
        assertThat(refusalOfFile(parquet(rows.formatted("i % 39999"), "snappy"), "--on-duplicate=error"))
                .contains("rows 1 and 40000");
        assertThat(refusalOfFile(parquet(rows.formatted("nullif(i, 30000)"), "snappy")))
                .contains("row 30001", "the time is missing");
        String nested = parquet("SELECT now() AS t, MAP {'a': 1} AS s", "snappy");
        assertThat(refusalOfFile(nested)).contains("column s", "cannot be stored", "--exclude s");
        assertThat(refusalOfFile(parquet("SELECT now() AS t, [1, NULL] AS a", "snappy")))
                .contains("column a", "row 1", "--exclude a");
        assertThat(refusalOfFile(file("cut.parquet", Arrays.copyOf(Files.readAllBytes(Path.of(nested)), 50))))
                .contains("cut.parquet", "damaged");
    }

    @Test
    void theMembersOfAStructAreColumns() throws SQLException {
        run(parquet("""
          SELECT * FROM (VALUES
            (DATE '2024-01-01', {'n': 1, 'geo': {'city': 'a', 'ids': [1, 2]}, 'odd': MAP {1: 2}}),
            (DATE '2024-01-02', {'n': NULL, 'geo': {'city': NULL, 'ids': []}, 'odd': NULL}),
            (DATE '2024-01-03', {'n': 3, 'geo': {'city': 'c', 'ids': NULL}, 'odd': NULL}),
            (DATE '2024-01-04', NULL)) AS v(t, s)""", "snappy"), "--exclude=s.odd").succeeded();
        assertThat(stored("\"s.n\", \"s.geo.city\", \"s.geo.ids\""))
                .containsExactly("1,a,\"[1,2]\"", ",,[]", "3,c,", ",,");
    }

    @Test
    void aColumnPastTheRangeOfTimesCanBeLeftOut() throws SQLException {
        String file = parquet("SELECT DATE '2024-01-01' AS time, TIMESTAMP '9999-12-31' AS until, 1 AS v", "snappy");
        assertThat(refusalOfFile(file)).contains("column until", "--exclude until");
        run(file, "--exclude=until").succeeded();
        assertThat(stored("*")).containsExactly("2024-01-01T00:00:00Z,1");
    }

    @Test
    void theOrderOfRowsSettlesARepeatedHour() throws SQLException {
        run(parquet("""
          SELECT TIMESTAMP '2026-10-25' + to_hours(hour) AS t, v
          FROM (VALUES (1, 1), (2, 2), (2, 3), (3, 4)) AS r(hour, v)""", "snappy"), "--zone=Europe/Brussels").succeeded();
        assertThat(stored("time, v"))
                .containsExactly(
                        "2026-10-24T23:00:00Z,1",
                        "2026-10-25T00:00:00Z,2",
                        "2026-10-25T01:00:00Z,3",
                        "2026-10-25T02:00:00Z,4");
    }

    @Test
    void parquetAndCsvMakeOneTable() throws SQLException {
        String parquet = parquet("SELECT DATE '2024-01-01' AS day, 1 AS v", "snappy");
        run(parquet, file("more.csv", "v,day\n2.5,2024-01-02\n")).succeeded();
        assertThat(stored("v")).containsExactly("1.0", "2.5");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void arrowFilesAndStreamsWithDictionaries(boolean stream) throws IOException {
        byte[] bytes = arrow(stream);
        assertThat(refusalOfFile(file("cut.arrow", Arrays.copyOf(bytes, bytes.length - 1000))))
                .contains("cut.arrow");
        run(file("in.arrow", bytes)).succeeded();
        assertThat(cli.rows("SELECT host, COUNT(*), MAX(time) FROM m GROUP BY host ORDER BY host"))
                .containsExactly("a,75000,1970-01-02T17:39:58Z", "b,75000,1970-01-02T17:39:59Z");
    }

    @Test
    void anArrowBufferThatIsTooShortIsNotReadAsZeros() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        WriteChannel out = new WriteChannel(Channels.newChannel(bytes));
        try (BufferAllocator allocator = new RootAllocator();
                TimeStampSecVector times = new TimeStampSecVector("t", allocator);
                IntVector values = new IntVector("v", allocator)) {
            for (int row = 0; row < 100; row++) {
                times.setSafe(row, row);
                values.setSafe(row, 7);
            }
            VectorSchemaRoot root = VectorSchemaRoot.of(times, values);
            root.setRowCount(100);
            MessageSerializer.serialize(out, root.getSchema());
            try (ArrowRecordBatch whole = new VectorUnloader(root).getRecordBatch()) {
                whole.getBuffers().get(3).writerIndex(8);
                try (ArrowRecordBatch cut = new ArrowRecordBatch(100, whole.getNodes(), whole.getBuffers())) {
                    MessageSerializer.serialize(out, cut);
                }
            }
        }

        assertThat(refusalOfFile(file("short.arrow", bytes.toByteArray()))).contains("short.arrow", "damaged");
    }

    @Test
    void aNarrowDecimalIsNotCalledDamage() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (WriteChannel out = new WriteChannel(Channels.newChannel(bytes))) {
            MessageSerializer.serialize(
                    out, new Schema(List.of(Field.nullable("price", new ArrowType.Decimal(5, 2, 32)))));
        }

        assertThat(refusalOfFile(file("narrow.arrow", bytes.toByteArray())))
                .contains("narrow.arrow has decimals of 32 or 64 bits")
                .doesNotContain("damaged");
    }

    private String parquet(String query, String compression) throws SQLException {
        Path file = folder.resolve("a b#%20é.parquet");
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                Statement statement = duck.createStatement()) {
            statement.execute("SET autoinstall_known_extensions = false");
            statement.execute(
                    "COPY (" + query + ") TO '" + file + "' (FORMAT parquet, COMPRESSION " + compression + ")");
        }
        return file.toString();
    }

    private static byte[] arrow(boolean stream) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DictionaryEncoding encoding = new DictionaryEncoding(0, false, new ArrowType.Int(32, true));
        try (BufferAllocator allocator = new RootAllocator();
                VarCharVector names = new VarCharVector("names", allocator);
                TimeStampSecVector times = new TimeStampSecVector("t", allocator);
                IntVector hosts =
                        new IntVector("host", new FieldType(true, encoding.getIndexType(), encoding), allocator)) {
            names.setSafe(0, "a".getBytes(UTF_8));
            names.setSafe(1, "b".getBytes(UTF_8));
            names.setValueCount(2);
            for (int row = 0; row < ARROW_ROWS; row++) {
                times.setSafe(row, row);
                hosts.setSafe(row, row % 2);
            }
            VectorSchemaRoot root = VectorSchemaRoot.of(times, hosts);
            root.setRowCount(ARROW_ROWS);
            MapDictionaryProvider dictionaries = new MapDictionaryProvider(new Dictionary(names, encoding));
            try (ArrowWriter writer = stream
                    ? new ArrowStreamWriter(root, dictionaries, bytes)
                    : new ArrowFileWriter(
                            root,
                            dictionaries,
                            Channels.newChannel(bytes),
                            null,
                            IpcOption.DEFAULT,
                            CommonsCompressionFactory.INSTANCE,
                            CodecType.LZ4_FRAME)) {
                writer.writeBatch();
            }
        }
        return bytes.toByteArray();
    }
}
