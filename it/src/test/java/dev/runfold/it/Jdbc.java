package dev.runfold.it;

import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.List;
import java.util.Properties;
import java.util.TimeZone;

/** Arrow's JDBC driver, in a class loader of its own as in a database tool. */
public final class Jdbc {
    private static final Driver DRIVER = load();

    private Jdbc() {}

    /** Connects without TLS or a user. */
    public static Connection connect(int port, String group) throws SQLException {
        Properties properties = new Properties();
        properties.put("useEncryption", "false");
        properties.put("database", group);
        return connect(port, properties);
    }

    public static Connection connect(int port, Properties properties) throws SQLException {
        return DRIVER.connect("jdbc:arrow-flight-sql://127.0.0.1:" + port, properties);
    }

    public static Calendar utc() {
        return Calendar.getInstance(TimeZone.getTimeZone(ZoneOffset.UTC));
    }

    /** The values of one column. Closes the rows. */
    public static List<String> column(ResultSet rows, String name) throws SQLException {
        try (rows) {
            List<String> values = new ArrayList<>();
            while (rows.next()) {
                values.add(rows.getString(name));
            }
            return values;
        }
    }

    private static Driver load() {
        try {
            URL[] jar = {
                Path.of("target/dependency/flight-sql-jdbc-driver.jar").toUri().toURL()
            };
            return new URLClassLoader(jar, ClassLoader.getPlatformClassLoader())
                    .loadClass("org.apache.arrow.driver.jdbc.ArrowFlightJdbcDriver")
                    .asSubclass(Driver.class)
                    .getConstructor()
                    .newInstance();
        } catch (MalformedURLException | ReflectiveOperationException e) {
            throw new LinkageError("the JDBC driver did not load", e);
        }
    }
}
