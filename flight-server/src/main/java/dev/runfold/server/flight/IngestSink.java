package dev.runfold.server.flight;

import com.google.protobuf.ByteString;
import dev.runfold.engine.Prepared;
import dev.runfold.engine.access.Right;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.arrow.ArrowInput;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.CatalogRules;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.plan.Statement;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.server.rpc.GuardedCall;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementIngest;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementIngest.TableDefinitionOptions;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementIngest.TableDefinitionOptions.TableExistsOption;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementIngest.TableDefinitionOptions.TableNotExistOption;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.jspecify.annotations.Nullable;

/** Flight SQL's bulk load: an append that may first create or replace its measure. */
final class IngestSink implements Sink {
    private final Backend backend;
    private final MeasureName name;
    private final TableDefinitionOptions options;
    private final AppendSink append;
    private boolean defined;

    IngestSink(Backend backend, CommandStatementIngest command) {
        Command.refuseTransaction(command.getTransactionId());
        if (command.getTemporary()) {
            throw Command.unsupported("temporary tables");
        }
        if (command.getOptionsCount() > 0) {
            throw Command.unsupported(
                    "the ingest options " + command.getOptionsMap().keySet());
        }
        if (!CatalogListings.isOurs(command.getCatalog())) {
            throw new RunfoldException(
                    ErrorCode.NOT_FOUND,
                    "there is no catalog " + command.getCatalog() + "; name a group as the schema instead");
        }
        String group = command.getSchema().isEmpty() ? Backend.session().defaultGroup() : command.getSchema();
        this.backend = backend;
        name = new MeasureName(group, command.getTable());
        options = command.getTableDefinitionOptions();
        append = new AppendSink(backend, name);
    }

    @Override
    public @Nullable ByteString accept(VectorSchemaRoot batch, DictionaryProvider dictionaries) {
        if (!defined) {
            define(batch, dictionaries);
            defined = true;
        }
        append.accept(batch, dictionaries);
        return null;
    }

    @Override
    public ByteString finish() {
        return Sink.updateResult(append.rows());
    }

    private void define(VectorSchemaRoot first, DictionaryProvider dictionaries) {
        Catalog catalog = backend.engine().catalog();
        boolean exists = catalog.measures().containsKey(name);
        if (exists && options.getIfExists() == TableExistsOption.TABLE_EXISTS_OPTION_FAIL) {
            throw new RunfoldException(ErrorCode.ALREADY_EXISTS, "the measure " + name + " exists already");
        }
        boolean create = exists
                ? options.getIfExists() == TableExistsOption.TABLE_EXISTS_OPTION_REPLACE
                : options.getIfNotExist() == TableNotExistOption.TABLE_NOT_EXIST_OPTION_CREATE;
        if (!create) {
            return;
        }
        Session session = Backend.session();
        session.require(Right.ADMIN, name.group());
        Measure measure = ArrowInput.design(name, first.getSchema(), dictionaries);
        List<CatalogChange> changes = new ArrayList<>();
        if (exists) {
            changes.add(new CatalogChange.DropMeasure(name, true));
        }
        boolean mayAppend = options.getIfExists() == TableExistsOption.TABLE_EXISTS_OPTION_APPEND;
        changes.add(new CatalogChange.CreateMeasure(measure, mayAppend));

        // Tried on a copy first, so that a bad definition or first batch drops and creates nothing.
        for (CatalogChange change : changes) {
            catalog = CatalogRules.apply(catalog, change);
        }
        backend.uploads()
                .run(
                        first,
                        dictionaries,
                        measure.columns().size(),
                        () -> ArrowInput.read(
                                measure,
                                first,
                                dictionaries,
                                Batch.empty(measure.types(), Account.unlimited()),
                                AppendSink.FIRST_ROW));
        List<Statement.Need> needs = List.of(new Statement.Need(Right.ADMIN, name.group()));
        GuardedCall<?, ?> call = GuardedCall.current();
        call.write(() -> {
            changes.forEach(change -> backend.update(
                    new Prepared(new Statement(new Statement.ChangeCatalog(change), List.of(), needs)),
                    session,
                    List.of()));
            call.noteWritten("the measure " + name + (exists ? " was replaced by an empty one" : " was created"));
        });
    }
}
