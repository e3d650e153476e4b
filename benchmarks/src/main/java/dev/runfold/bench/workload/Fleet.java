package dev.runfold.bench.workload;

import dev.runfold.engine.catalog.Column;
import dev.runfold.memory.DataType;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** The workload fleet: delivery vehicles that report every 30 seconds of a shift. */
public final class Fleet implements Workload {
    private static final Instant START = Instant.parse("2026-01-05T00:00:00Z");
    private static final int TICKS_PER_HOUR = 120;
    private static final int TICKS_PER_DAY = 24 * TICKS_PER_HOUR;
    private static final int DEPOTS = 30;
    private static final int FAULTS = 60;
    private static final String[] MODELS = {"van-s", "van-l", "box-7t", "box-12t", "rigid-18t", "tractor-40t"};
    private static final byte[] DRIVING = utf8("driving");
    private static final byte[] IDLING = utf8("idling");
    private static final byte[] STOPPED = utf8("stopped");

    private final int vehicles;
    private final int days;

    /** At scale 1, 3,400 vehicles, which send 20 million points a week. */
    public Fleet(double scale, int days) {
        vehicles = Math.max(10, (int) (3400 * scale));
        this.days = days;
    }

    @Override
    public String name() {
        return "fleet";
    }

    @Override
    public List<Column> columns() {
        return List.of(
                new Column("vehicle", DataType.STRING, vehicles),
                new Column("depot", DataType.STRING, DEPOTS),
                new Column("model", DataType.STRING, MODELS.length),
                new Column("driver", DataType.STRING, 2 * vehicles),
                new Column("state", DataType.STRING, 3),
                new Column("fault", DataType.STRING, FAULTS),
                new Column("lat", DataType.FLOAT, 0),
                new Column("lon", DataType.FLOAT, 0),
                new Column("speed", DataType.FLOAT, 0),
                new Column("rpm", DataType.INT, 0),
                new Column("fuel_rate", DataType.FLOAT, 0),
                new Column("fuel_level", DataType.FLOAT, 0),
                new Column("coolant", DataType.FLOAT, 0),
                new Column("cargo_kg", DataType.INT, 0),
                new Column("odometer", DataType.FLOAT, 0));
    }

    @Override
    public List<String> seriesColumns() {
        return List.of("vehicle");
    }

    @Override
    public String createMeasure() {
        return """
                CREATE MEASURE points (
                  vehicle STRING TAG, depot STRING TAG, model STRING TAG, driver STRING TAG, state STRING TAG, fault STRING TAG,
                  lat FLOAT, lon FLOAT, speed FLOAT, rpm INT, fuel_rate FLOAT, fuel_level FLOAT, coolant FLOAT, cargo_kg INT,
                  odometer FLOAT, ENTITY (vehicle))""";
    }

    @Override
    public void generate(boolean settled, RowSink sink) {
        SplittableRandom random = new SplittableRandom(1);
        List<Vehicle> fleet = IntStream.range(0, vehicles)
                .mapToObj(id -> new Vehicle(id, random))
                .toList();
        for (int tick = 0; tick < days * TICKS_PER_DAY; tick++) {
            for (Vehicle vehicle : fleet) {
                vehicle.tick(tick, sink);
            }
        }
    }

    @Override
    public List<Query> queries() {
        return FleetQueries.of(START, days);
    }

    private static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static double round(double value, double stepsPerUnit) {
        return Math.round(value * stepsPerUnit) / stepsPerUnit;
    }

    private static final class Vehicle {
        private final SplittableRandom random;
        private final int id;
        private final int depot;
        private final int size;
        private final byte[][] tags;
        /** Each vehicle reports at its own second. */
        private final int offsetMillis;
        /** A few vehicles have most of the faults, and run hot. */
        private final double wear;

        private byte[] driver = {};
        private byte[] state = STOPPED;
        private byte[] fault = {};
        private int shiftStart;
        private int shiftEnd;
        private int stateEnd;
        private int faultEnd;
        private long cargo;
        private double lat;
        private double lon;
        private double heading;
        private double cruise;
        private double speed;
        private double fuel;
        private double coolant;
        private double odometer;

        Vehicle(int id, SplittableRandom random) {
            this.id = id;
            this.random = random;
            depot = (int) (DEPOTS * Math.pow(random.nextDouble(), 2));
            size = (int) (MODELS.length * Math.pow(random.nextDouble(), 1.5));
            tags = new byte[][] {utf8("V" + (10_000 + id)), utf8("depot-" + depot), utf8(MODELS[size])};
            offsetMillis = 1000 * random.nextInt(30);
            wear = Math.exp(random.nextGaussian());
            fuel = random.nextDouble(30, 100);
            odometer = random.nextDouble(5000, 400_000);
        }

        void tick(int tick, RowSink sink) {
            if (tick % TICKS_PER_DAY == 0) {
                planShift(tick);
            }
            if (tick >= shiftStart && tick < shiftEnd) {
                move(tick);
                // Some reports are lost.
                if (random.nextInt(100) > 0) {
                    report(tick, sink);
                }
            }
        }

        /** Most shifts start in the morning, and most vehicles rest at the weekend. */
        private void planShift(int midnight) {
            boolean works = random.nextDouble() < (midnight / TICKS_PER_DAY % 7 < 5 ? 0.95 : 0.4);
            double hour = random.nextInt(5) == 0 ? random.nextDouble(13) : random.nextGaussian(7, 1);
            shiftStart = midnight + (int) (hour * TICKS_PER_HOUR);
            shiftEnd = shiftStart + (works ? random.nextInt(7 * TICKS_PER_HOUR, 11 * TICKS_PER_HOUR) : 0);
            driver = utf8("D" + (20_000 + 2 * id + random.nextInt(4) / 3));
            lat = 48 + depot % 6;
            lon = 7 + depot * 0.25;
            coolant = random.nextGaussian(5, 3);
            cargo = random.nextInt(400, 1200) * (1L + (long) size * size);
        }

        private void move(int tick) {
            if (tick >= stateEnd) {
                int draw = random.nextInt(10);
                state = cruise == 0 || draw < 3 ? DRIVING : draw < 6 ? IDLING : STOPPED;
                cruise = state == DRIVING ? 20 + 90 * Math.pow(random.nextDouble(), 2) : 0;
                stateEnd = tick + 1 + (int) (random.nextExponential() * (state == DRIVING ? 25 : 14));
                heading = random.nextDouble(2 * Math.PI);
                cargo -= state == STOPPED ? cargo / 8 : 0;
            }
            if (random.nextDouble() < wear / 4000) {
                fault = utf8("P0" + (100 + 7 * (int) (FAULTS * Math.pow(random.nextDouble(), 3))));
                faultEnd = tick + random.nextInt(1, 60);
            }
            speed = cruise == 0 ? 0 : Math.max(0, (speed + cruise) / 2 + random.nextGaussian(0, 6));
            double km = speed / TICKS_PER_HOUR;
            odometer += km;
            lat += km * Math.cos(heading) / 111;
            lon += km * Math.sin(heading) / 70;
            coolant += ((state == STOPPED ? 55 : 84 + speed / 12 + Math.min(20, 2 * wear)) - coolant) / 12;
            fuel = fuel < 20 && random.nextInt(150) == 0 ? 100 : Math.max(2, fuel - km / 8);
        }

        private void report(int tick, RowSink sink) {
            sink.startRow(START.toEpochMilli() + tick * 30_000L + offsetMillis);
            sink.add(tags[0]).add(tags[1]).add(tags[2]).add(driver).add(state);
            if (tick < faultEnd) {
                sink.add(fault);
            } else {
                sink.addNull();
            }
            if (random.nextInt(60) > 0) {
                sink.add(round(lat, 1e5)).add(round(lon, 1e5));
            } else {
                sink.addNull().addNull();
            }
            double running = state == STOPPED ? 0 : random.nextDouble(0.85, 1.15);
            sink.add(round(speed, 10))
                    .add(Math.round(running * (750 + 15 * speed)))
                    .add(round(running * (1 + speed / 12) * (1 + size / 2.0), 20))
                    .add(round(fuel, 2.5))
                    .add(round(coolant, 10));
            // Vans do not weigh their cargo.
            if (size >= 2) {
                sink.add(cargo);
            } else {
                sink.addNull();
            }
            sink.add(round(odometer, 10));
        }
    }
}
