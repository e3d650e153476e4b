package dev.runfold.ingest.collector;

import java.util.BitSet;

/**
 * Walks one OTLP request down to its data points. The key grows on the way, so a resource is copied once and not parsed.
 * Fields may come in any order, so each level is read twice: for what describes it, and then for its children.
 */
final class OtlpReader {
    /** The field of ResourceMetrics and ScopeMetrics that describes them, and the one with their children. */
    private static final int DESCRIPTION = 1;

    private static final int CHILDREN = 2;

    /** The field of a request with its resources, and that of a metric's data with its points. */
    private static final int ELEMENTS = 1;

    private static final int TEMPORALITY = 2;
    private static final int METRIC_NAME = 1;
    private static final int METRIC_UNIT = 3;

    private final SampleWriter out;
    private final ProtoReader request;
    private final ProtoReader resource;
    private final ProtoReader scope;
    private final ProtoReader metric;
    private final ProtoReader data;
    private final DataPointReader point;
    private int nameStart;
    private int nameEnd;

    /** Reads the message that is a reader's current field. */
    private interface Level {
        void read() throws BadPoint;
    }

    OtlpReader(byte[] body, SampleWriter out) {
        this.out = out;
        request = new ProtoReader(body);
        resource = new ProtoReader(body);
        scope = new ProtoReader(body);
        metric = new ProtoReader(body);
        data = new ProtoReader(body);
        point = new DataPointReader(body, out);
    }

    /** Fails, before anything is stored, if the outermost message is not sound. */
    Outcome read(int length) throws BadPoint {
        int resources = 0;
        for (request.open(0, length); request.next(); ) {
            resources += request.field() == ELEMENTS ? 1 : 0;
        }
        if (resources == 0 && length > 0) {
            throw new BadPoint("it has no resource_metrics");
        }
        readEach(request.open(0, length), ELEMENTS, this::readResource);
        return out.finish(new BitSet());
    }

    private void readEach(ProtoReader parent, int field, Level child) throws BadPoint {
        int keySize = out.key().size();
        while (parent.next()) {
            if (parent.field() == field) {
                out.key().truncate(keySize);
                try {
                    child.read();
                } catch (BadPoint e) {
                    // How many points the message has cannot be told.
                    out.nextPoint();
                    out.refuse(e.reason());
                }
            }
        }
    }

    private void readResource() throws BadPoint {
        describe(resource.open(request), AttributeKeys.RESOURCE);
        readEach(resource.open(request), CHILDREN, this::readScope);
    }

    private void readScope() throws BadPoint {
        describe(scope.open(resource), AttributeKeys.SCOPE);
        readEach(scope.open(resource), CHILDREN, this::readMetric);
    }

    private void describe(ProtoReader level, int keyField) throws BadPoint {
        while (level.next()) {
            if (level.field() == DESCRIPTION) {
                addToKey(keyField, level);
            }
        }
    }

    private void readMetric() throws BadPoint {
        nameStart = 0;
        nameEnd = 0;
        for (metric.open(scope); metric.next(); ) {
            if (metric.field() == METRIC_NAME) {
                addToKey(AttributeKeys.NAME, metric);
                nameStart = metric.start();
                nameEnd = metric.end();
            } else if (metric.field() == METRIC_UNIT) {
                addToKey(AttributeKeys.UNIT, metric);
            }
        }
        int keySize = out.key().size();
        for (metric.open(scope); metric.next(); ) {
            DataPointReader.Kind kind = DataPointReader.Kind.ofField(metric.field());
            if (kind != null) {
                out.key().truncate(keySize);
                readData(kind);
            }
        }
    }

    private void readData(DataPointReader.Kind kind) throws BadPoint {
        long temporality = 0;
        if (kind.hasTemporality()) {
            for (data.open(metric); data.next(); ) {
                temporality = data.field() == TEMPORALITY ? data.varint() : temporality;
            }
            out.key().varint(AttributeKeys.TEMPORALITY, temporality);
        }
        int keySize = out.key().size();
        for (data.open(metric); data.next(); ) {
            if (data.field() == ELEMENTS) {
                out.key().truncate(keySize);
                out.nextPoint();
                try {
                    point.read(data, kind, temporality);
                } catch (BadPoint e) {
                    out.refuse(e.reason() + ", in metric " + BadPoint.quote(data.bytes(), nameStart, nameEnd));
                }
            }
        }
    }

    private void addToKey(int keyField, ProtoReader source) throws BadPoint {
        out.key().delimited(keyField, source.bytes(), source.start(), source.end());
    }
}
