package dev.runfold.engine;

import com.google.common.base.Preconditions;
import dev.runfold.collect.PointBatch;
import dev.runfold.collect.WriteResult;
import dev.runfold.engine.access.Right;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.arrow.ArrowInput;
import dev.runfold.engine.backend.Backup;
import dev.runfold.engine.backend.LocalStore;
import dev.runfold.engine.backend.ShardDeletes;
import dev.runfold.engine.backend.Store;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.LoadIds;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.collect.Collector;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.operator.Deletion;
import dev.runfold.engine.exec.operator.Execution;
import dev.runfold.engine.exec.operator.Program;
import dev.runfold.engine.exec.operator.QueryInputs;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.generated.StorageStats;
import dev.runfold.engine.plan.Listings;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Statement;
import dev.runfold.engine.sql.Analyzer;
import dev.runfold.engine.storage.write.WriteRequest;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Runs statements and writes against a store, for the embedded API and the servers alike. Thread-safe. */
public final class Engine implements AutoCloseable {
    /** The heap for the series that collectors have sent, in multiples of a shard's memtables. */
    private static final int SERIES_CACHE_MEMTABLES = 4;

    private final Settings settings;
    private final QueryRuntime runtime;
    private final Store store;
    private final Writer writer;
    private final Collector collector;
    private final PlanCache plans = new PlanCache();
    private final OpenWork open = new OpenWork();

    /** Makes an engine over the store that {@code stores} opens, and closes that with itself. */
    public Engine(Settings settings, Function<QueryRuntime, Store> stores) {
        this(settings, new QueryRuntime(settings), stores);
    }

    private Engine(Settings settings, QueryRuntime runtime, Function<QueryRuntime, Store> stores) {
        this.settings = settings;
        this.runtime = runtime;
        try {
            store = stores.apply(runtime);
        } catch (RuntimeException e) {
            runtime.close();
            throw e;
        }
        writer = new Writer(store, settings, open);
        collector = new Collector(store, settings::now, SERIES_CACHE_MEMTABLES * settings.memtableBytes());
    }

    /** Opens or creates a database in one directory. */
    public static Engine open(Path directory, Settings settings) {
        return new Engine(
                settings,
                new QueryRuntime(settings, directory),
                runtime -> LocalStore.open(directory, settings.storageMemory(), settings::now));
    }

    public Settings settings() {
        return settings;
    }

    public Catalog catalog() {
        return store.catalog();
    }

    /** The state of the storage of each node that answers, by the node's name. */
    public Map<String, StorageStats> storageStats() {
        return store.stats();
    }

    /** Ends the merges that run in this process. A COMPACT that waits for one fails, and loses nothing. */
    public void interruptMerges() {
        store.interruptMerges();
    }

    public BufferAllocator allocator() {
        return runtime.allocator();
    }

    public long spillBytesUsed() {
        return runtime.spillBytesUsed();
    }

    public long queryMemoryUsed() {
        return runtime.memoryUsed();
    }

    /**
     * Analyzes a statement for the types of these parameters, and checks the caller's rights. The types of missing and
     * null parameters are inferred.
     */
    public Prepared prepare(String sql, Session session, List<Expr.Literal> parameters) {
        return open.call(() -> {
            Function<Catalog, Prepared> analysis =
                    known -> new Run(known, session, parameters, settings, cancel -> {}).analyze(sql);
            Prepared prepared = analysis.apply(catalogFor(analysis));
            authorize(prepared.statement(), session);
            return prepared;
        });
    }

    public ResultReader run(String sql, Session session, List<Expr.Literal> parameters) {
        return run(sql, session, parameters, settings);
    }

    /** Runs a statement with the shortcuts, kernels, threads, memory and timeout of other settings. */
    public ResultReader run(String sql, Session session, List<Expr.Literal> parameters, Settings own) {
        return open.call(() -> {
            Function<Catalog, Run> runs = known -> new Run(known, session, parameters, own, cancel -> {});
            Run run = runs.apply(catalogFor(known -> runs.apply(known).analyze(sql)));
            return run.start(run.analyze(sql));
        });
    }

    /** Runs a statement that was just analyzed. */
    public ResultReader run(Statement statement, Session session, List<Expr.Literal> parameters) {
        return run(new Prepared(statement), session, parameters, cancel -> {});
    }

    /**
     * Runs a statement that was just prepared, and gives {@code onStart} a way to cancel each query that it starts.
     * INSERT, DELETE and EXPLAIN ANALYZE run before there is a result to cancel.
     */
    public ResultReader run(
            Prepared prepared, Session session, List<Expr.Literal> parameters, Consumer<Runnable> onStart) {
        return open.call(
                () -> new Run(catalogFor(known -> prepared), session, parameters, settings, onStart).start(prepared));
    }

    /**
     * Stores an Arrow batch, durably, and counts its rows. A missing measure is created, if the caller may do that.
     * Errors give the first row the number {@code firstRow}.
     */
    public long append(
            MeasureName name,
            VectorSchemaRoot rows,
            @Nullable DictionaryProvider dictionaries,
            Session session,
            long firstRow) {
        Measure wanted = measureFor(name, rows.getSchema(), dictionaries, session);
        Measure measure = wanted.isCreated() ? wanted : create(wanted, rows, dictionaries, firstRow);
        writer.read(
                measure,
                rows,
                dictionaries,
                firstRow,
                (points, named) -> writer.write(WriteRequest.of(measure, points, named), firstRow));
        return rows.getRowCount();
    }

    /** Stores a batch that has every column of the measure, durably, under BanyanDB's rules. */
    public void write(Measure measure, Batch points, Session session) {
        session.require(Right.WRITE, measure.name().group());
        writer.write(WriteRequest.replacing(measure, points), 1);
    }

    /** The same for several measures of one group, with one sync for each shard. */
    public void write(Map<Measure, Batch> points, Session session) {
        String group = points.keySet().iterator().next().name().group();
        session.require(Right.WRITE, group);
        writer.replace(group, points);
    }

    /** Stores a collector's points, as {@code Runfold.write} says. Creating anything takes the admin right. */
    public WriteResult write(String group, List<PointBatch> batches, Session session) {
        return open.call(() -> writer.ttlGuard().storing(group, () -> collector.write(group, batches, session)));
    }

    /** Begins a load, which the caller closes. */
    public Load load(MeasureName name, Load.Options options, Session session) {
        Measure definition = options.definition();
        session.require(definition == null ? Right.WRITE : Right.ADMIN, name.group());
        Preconditions.checkArgument(
                definition == null || definition.name().equals(name), "the definition has another name");
        return writer.load(definition == null ? Lookup.measure(store.catalog(), name) : definition, options);
    }

    /** Starts a backup of all that is acknowledged. It needs the admin right on every group, which "*" stands for. */
    public Backup backup(Session session) {
        session.require(Right.ADMIN, "*");
        Settings patient = settings.withQueryTimeout(LoadIds.LIMIT);
        return open.call(() -> open.track(store.backup(settings.now(), () -> open.track(runtime.admit(patient)))));
    }

    /** Begins a restore, which the caller closes. It needs the same right as a backup. */
    public Restore restore(Session session) {
        session.require(Right.ADMIN, "*");
        return new Restore(writer, store);
    }

    /**
     * The measure that {@link #append} writes such batches to, which may be one that it has yet to create. If it may
     * not, the error gives the statement that would.
     */
    public Measure measureFor(
            MeasureName name, Schema schema, @Nullable DictionaryProvider dictionaries, Session session) {
        session.require(Right.WRITE, name.group());
        Catalog catalog = store.catalog();
        try {
            return Lookup.measure(catalog, name);
        } catch (RunfoldException missing) {
            if (missing.code() != ErrorCode.NOT_FOUND) {
                throw missing;
            }
            boolean hasGroup = catalog.groups().containsKey(name.group());
            // A name with a dot is far more often a "group.measure" that was not split than a new measure's name.
            boolean dotted = name.name().contains(".");
            Measure design = ArrowInput.design(name, schema, dictionaries);
            if (hasGroup && !dotted && session.rights().test(Right.ADMIN, name.group())) {
                return design;
            }
            throw new RunfoldException(
                    missing.code(),
                    missing.getMessage()
                            + (dotted ? "\nIn a Flight path the group is a part of its own: [group, measure]." : "")
                            + "\nThis would fit the batch:\n"
                            + (hasGroup ? "" : "CREATE GROUP " + SqlText.name(name.group()) + ";\n")
                            + SqlText.createMeasure(design),
                    missing);
        }
    }

    /** Cancels the queries that are running, and flushes. */
    @Override
    public void close() {
        if (open.close()) {
            try (runtime) {
                store.close();
            }
        }
    }

    /** The batch is checked first, so that a bad one creates nothing. Another writer may create the measure meanwhile. */
    private Measure create(
            Measure design, VectorSchemaRoot rows, @Nullable DictionaryProvider dictionaries, long firstRow) {
        writer.read(
                design, rows, dictionaries, firstRow, (points, named) -> writer.validated(design, points, firstRow));
        return open.call(() -> {
            writer.change(new CatalogChange.CreateMeasure(design, true));
            return Lookup.measure(store.catalog(), design.name());
        });
    }

    /** The latest catalog. Where a cluster cannot vouch for one, an operator may still list the nodes and shards. */
    private Catalog catalogFor(Function<Catalog, Prepared> statement) {
        try {
            return store.catalog();
        } catch (RunfoldException unconfirmed) {
            try {
                if (statement.apply(store.knownCatalog()).statement().action() instanceof Statement.Query query
                        && query.plan() instanceof Plan.Listing listing
                        && isListedByStore(listing.table())) {
                    return store.knownCatalog();
                }
            } catch (RunfoldException e) {
                unconfirmed.addSuppressed(e);
            }
            throw unconfirmed;
        }
    }

    private static boolean isListedByStore(SystemTable table) {
        return table == SystemTable.NODES || table == SystemTable.SHARDS;
    }

    private static void authorize(Statement statement, Session session) {
        statement.needs().forEach(need -> need.check(session));
    }

    /** One run of a statement, with its one reading of the clock. */
    private final class Run {
        private final Catalog catalog;
        private final Session session;
        private final List<Expr.Literal> parameters;
        private final Settings own;
        private final Consumer<Runnable> onStart;
        private final long now = settings.now();

        Run(Catalog catalog, Session session, List<Expr.Literal> parameters, Settings own, Consumer<Runnable> onStart) {
            this.catalog = catalog;
            this.session = session;
            this.parameters = parameters;
            this.own = own;
            this.onStart = onStart;
        }

        Prepared analyze(String sql) {
            return plans.analyze(
                    sql,
                    catalog,
                    session,
                    parameters,
                    query -> LiteralRows.read(plan(new Program(query)), "the values of a pivot", Integer.MAX_VALUE));
        }

        ResultReader start(Prepared prepared) {
            Statement statement = prepared.statement();
            authorize(statement, session);
            if (parameters.size() != statement.parameterTypes().size()) {
                throw new RunfoldException(
                        ErrorCode.INVALID_STATEMENT,
                        "the statement has " + statement.parameterTypes().size() + " parameters, but "
                                + parameters.size() + " values were given");
            }
            Statement.Action action = statement.action();
            ResultStream rows = null;
            long written = 0;
            if (action instanceof Statement.Query query) {
                rows = new ResultStream(plan(prepared.program()).start(), query.traced(), allocator());
            } else if (action instanceof Statement.Explain explain) {
                rows = new ResultStream(
                        plan(new Program(explain(prepared.program(), explain.analyze())))
                                .start(),
                        false,
                        allocator());
            } else if (action instanceof Statement.Insert insert) {
                written = writer.insert(insert, plan(prepared.program()).start(), Load.Options.DEFAULTS);
            } else if (action instanceof Statement.Delete delete) {
                written = delete(delete.rows());
            } else if (action instanceof Statement.CreateAs create) {
                Measure definition = create.insert().measure();
                if (!create.ifNotExists() || !catalog.measures().containsKey(definition.name())) {
                    written = writer.insert(
                            create.insert(),
                            plan(prepared.program()).start(),
                            new Load.Options(definition, create.replace(), null));
                }
            } else if (action instanceof Statement.ChangeCatalog change) {
                writer.ttlGuard().change(change, now, this::plan);
            } else if (action instanceof Statement.Maintain maintain) {
                catalog.groups().values().stream()
                        .filter(group -> maintain.groups().contains(group.name()))
                        .forEach(group -> store.maintain(group, maintain.compact()));
            }
            ResultReader result = new ResultReader(
                    allocator(),
                    prepared.schema(),
                    rows,
                    written,
                    action instanceof Statement.Delete,
                    open.results()::remove);
            if (rows != null) {
                open.results().add(result);
            }
            return result;
        }

        private Plan explain(Program program, boolean analyze) {
            try (Execution execution = plan(program)) {
                if (analyze) {
                    execution.start().drain();
                }
                List<String> lines = analyze ? execution.profile() : execution.explain();
                return new Plan.Rows(
                        Prepared.EXPLAIN_TYPES,
                        lines.stream()
                                .map(line -> List.<Expr>of(new Expr.Literal(DataType.STRING, line)))
                                .toList());
            }
        }

        /** A condition that can fail is first tried on every shard, so that as a rule none deletes if one cannot. */
        private long delete(Plan.Scan analyzed) {
            Deletion deletion;
            try {
                Plan.Scan rows = analyzed.with(
                        new DeleteCondition(query -> plan(new Program(query))).resolve(analyzed.filter()));
                deletion = Deletion.of(rows, inputs());
                if (deletion.canFail()) {
                    AggregateCall count = AggregateCall.of("count", AggregateCall.STAR);
                    try (Execution trial = plan(new Program(new Plan.Aggregate(rows, List.of(), List.of(count))))) {
                        trial.start().drain();
                    }
                }
            } catch (RunfoldException e) {
                throw ShardDeletes.nothingDeleted(e);
            }
            try (QueryContext context = admit()) {
                return deletion.range().isEmpty() ? 0 : store.delete(deletion, context);
            }
        }

        private Execution plan(Program program) {
            return new Execution(program, inputs(), admit());
        }

        private QueryInputs inputs() {
            return new QueryInputs(parameters, now, catalog.revision(), own.shortcuts(), store, this::list);
        }

        private QueryContext admit() {
            QueryContext query = open.track(runtime.admit(own));
            onStart.accept(query::cancel);
            return query;
        }

        private List<List<Expr>> list(SystemTable table) {
            return isListedByStore(table)
                    ? store.list(table, session::sees)
                    : Listings.rows(table, catalog, session, view -> Analyzer.columnsOf(view, catalog, session));
        }
    }
}
