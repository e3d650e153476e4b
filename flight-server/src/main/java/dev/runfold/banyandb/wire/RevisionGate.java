package dev.runfold.banyandb.wire;

import dev.runfold.banyandb.generated.ModelWire;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Registry;

/** Tells a client whether the schema that it holds is the server's. */
public final class RevisionGate {
    private RevisionGate() {}

    /** A revision of 0 asks for no check. */
    public static ModelWire.Status check(Catalog catalog, MeasureName measure, long revision) {
        if (!catalog.measures().containsKey(measure)) {
            return ModelWire.Status.STATUS_NOT_FOUND;
        }
        long current =
                catalog.registry().stampOf(Registry.Kind.MEASURE, measure).modifiedAt();
        if (revision == 0 || revision == current) {
            return ModelWire.Status.STATUS_SUCCEED;
        }
        return revision < current ? ModelWire.Status.STATUS_EXPIRED_SCHEMA : ModelWire.Status.STATUS_SCHEMA_NOT_APPLIED;
    }
}
