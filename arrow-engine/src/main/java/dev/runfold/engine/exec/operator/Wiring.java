package dev.runfold.engine.exec.operator;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.Fragment;
import dev.runfold.engine.exec.exchange.PartialInput;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.memory.Account;
import dev.runfold.memory.SpillFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * What the operators of one run are connected to.
 *
 * @param partials gathers the inputs of every merge, which the run opens and closes
 * @param narrowed what joins have added to the filters of scans
 * @param spools the shared rows that have been computed, by id
 * @param spoolOwner holds their files, which outlast a branch
 * @param shard the number of the only shard that scans read, or {@link #ALL_SHARDS}
 */
record Wiring(
        QueryInputs inputs,
        QueryContext context,
        List<PartialInput> partials,
        IdentityHashMap<Plan.Scan, Expr> narrowed,
        Map<Integer, SpillFile.Stream> spools,
        QueryContext spoolOwner,
        int shard) {
    private static final int ALL_SHARDS = -1;

    Wiring(QueryInputs inputs, QueryContext context) {
        this(inputs, context, new ArrayList<>(), new IdentityHashMap<>(0), new HashMap<>(), context, ALL_SHARDS);
    }

    /** The same run, with one more parameter. */
    Wiring with(Expr.Literal parameter) {
        return new Wiring(inputs.with(parameter), context, partials, narrowed, spools, spoolOwner, shard);
    }

    /** For a part of the run that reads nothing but these rows. */
    Wiring withOnlySpool(int id, SpillFile.Stream rows) {
        return new Wiring(inputs, context, partials, narrowed, Map.of(id, rows), spoolOwner, shard);
    }

    /** For a part of the run, which can narrow scans without that lasting, and {@link #free} its memory. */
    Wiring branch() {
        return new Wiring(
                inputs, context.branch(), partials, new IdentityHashMap<>(narrowed), spools, spoolOwner, shard);
    }

    /** For a part of the run that reads one shard and no shared rows, in a branch of {@code lane}. Any one thread may use it. */
    Wiring forShard(int number, QueryContext lane) {
        return new Wiring(
                inputs,
                lane.branch(),
                new ArrayList<>(),
                new IdentityHashMap<>(narrowed),
                Map.of(),
                spoolOwner,
                number);
    }

    /** Makes an operator once the run has started, and sets its shards to work. */
    Operator start(Operators.Factory factory) {
        int first = partials.size();
        Operator operator = factory.open(this);
        partials.subList(first, partials.size()).forEach(PartialInput::open);
        return operator;
    }

    /** Adds a condition to a scan that has not started. */
    void narrow(Plan.Scan scan, Expr condition) {
        narrowed.merge(scan, condition, (known, added) -> Expr.allOf(List.of(known, added)));
    }

    Account account(String consumer) {
        return context.budget().account(consumer);
    }

    /** Stops the shards of a branch whose rows are no longer read, and frees all that its operators hold. */
    void free() {
        context.close();
    }

    /** The inputs of one merge. */
    List<PartialInput> connect(List<Fragment> fragments) {
        List<PartialInput> shards = new ArrayList<>(fragments.size());
        for (Fragment fragment : fragments) {
            if (shard == ALL_SHARDS || shard == fragment.identity().getShard()) {
                shards.add(new PartialInput(fragment, inputs.shards(), context));
            }
        }
        partials.addAll(shards);
        context.onClose(() -> shards.forEach(PartialInput::close));
        return shards;
    }
}
