package dev.runfold.engine.differential;

import static dev.runfold.engine.differential.Term.call;
import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.TIMESTAMP;

import com.google.common.collect.Iterables;
import dev.runfold.engine.expr.Expr;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Makes one random query, in either form. */
final class Queries {
    private final Dice dice;
    private final Timeline timeline;
    private final Source source;
    private final Terms terms;
    private final Select select;
    /** A subquery has only outputs that are definite, and is never refused. */
    private final boolean inner;

    private final List<Term> pinned = new ArrayList<>();
    private Term bucket;

    private Queries(Dice dice, Source source, Timeline timeline, boolean inner) {
        this.dice = dice;
        this.timeline = timeline;
        this.source = source;
        this.terms = new Terms(dice, source, timeline, false);
        this.select = new Select(source);
        this.inner = inner;
        select.usesOrdinals = dice.percent(40);
    }

    static Query random(Dice dice, List<Table> tables, Timeline timeline) {
        Source source = Source.measure(
                dice, tables, timeline.now, tables.get(0).time != null && dice.percent(tables.size() > 1 ? 55 : 30));
        if (dice.percent(2)) {
            return InvalidQueries.random(dice, source);
        }
        for (int levels = source.isBydbql() || dice.percent(65) ? 0 : dice.oneOf(1, 1, 2, 3); levels > 0; levels--) {
            if (dice.percent(Integer.getInteger("differential.clauses", 20))) {
                source = Clauses.over(dice, source, timeline);
                continue;
            }
            source = dice.percent(Integer.getInteger("differential.joins", 30))
                    ? Joins.over(dice, source, timeline)
                    : dice.percent(Integer.getInteger("differential.windows", 30))
                            ? Windows.over(dice, source, timeline)
                            : new Queries(dice, source, timeline, true).build().asSource();
        }
        return new Queries(dice, source, timeline, false).build().toQuery();
    }

    /** A delete with the conditions that a query could have, which mostly leaves some points. */
    static Step.Delete delete(Dice dice, Table table, Timeline timeline) {
        Queries queries = new Queries(dice, Source.measure(dice, List.of(table), timeline.now, false), timeline, false);
        queries.filter(dice.percent(30));
        List<Term> conditions = queries.select.conditions;
        for (Attribute column : dice.some(table.columns, dice.percent(3) ? 0 : dice.oneOf(1, 1, 2))) {
            if (!column.type().isArray() && (conditions.isEmpty() || dice.percent(50))) {
                Term value = Term.literal(column.type(), table.valueOf(column, dice));
                conditions.add(call(BOOL, dice.oneOf("%s = %s", "%s = %s", "%s < %s"), Term.of(column), value));
            }
        }
        return table.delete(conditions, queries.select.parameters, timeline.now);
    }

    private Select build() {
        boolean aggregates = dice.percent(inner || source.depth() > 0 ? 45 : 76);
        // Filters at every level would leave too few queries with rows.
        if (!inner || dice.percent(25)) {
            filter(!inner && (!aggregates || dice.percent(20)));
        }
        if (aggregates) {
            aggregate();
        } else if (dice.percent(20)) {
            distinctRows();
        } else {
            rawRows();
        }
        if (inner && dice.percent(30)) {
            guardDivisor(aggregates);
        }
        if (inner && !aggregates && select.prefix.isEmpty() && dice.percent(15)) {
            select.outputs.add(Output.exact(Term.literal(INT, (long) dice.between(0, 2))));
        }
        return select;
    }

    /** Removes the rows in which an output is a multiple of 3, so that the query outside may divide by its remainder. */
    private void guardDivisor(boolean aggregates) {
        List<Term> outputs = select.outputs.stream().map(Output::term).toList();
        List<Term> integers = (aggregates ? select.keys : outputs)
                .stream().filter(term -> term.type() == INT).toList();
        if (integers.isEmpty()) {
            return;
        }
        Term divisor = dice.pick(integers);
        if (aggregates && dice.percent(60)) {
            select.having = call(BOOL, "COALESCE(MIN(%s) %% 3, 1) != 0", divisor);
        } else {
            select.conditions.add(call(BOOL, "COALESCE(%s %% 3, 1) != 0", divisor));
        }
        select.divisor = outputs.indexOf(divisor);
    }

    private void filter(boolean withParameters) {
        if (source.time() != null
                && dice.percent(source.table() != null && source.table().kind == Table.Kind.INDEX ? 20 : 42)) {
            timeFilter();
        }
        List<Term> tags =
                terms.columns(column -> column.isTag() && !column.type().isArray());
        if (!tags.isEmpty() && dice.percent(14)) {
            List<Attribute> routing = source.table().routingTags();
            Term tag = !routing.isEmpty() && dice.percent(70) ? Term.of(dice.pick(routing)) : dice.pick(tags);
            select.conditions.add(call(
                    BOOL,
                    "%s = %s",
                    tag,
                    constant(tag.type(), source.table().valueOf(tag.column(), dice), withParameters)));
            pinned.add(tag);
        }
        List<Term> buckets = terms.columns(
                column -> source.depth() > 0 && column.type() == TIMESTAMP && !column.equals(source.time()));
        if (!buckets.isEmpty() && dice.percent(50)) {
            Term bound = constant(TIMESTAMP, timeline.anyTime(dice), withParameters);
            select.conditions.add(
                    call(BOOL, "%s " + dice.oneOf("<", "<=", ">", ">=") + " %s", dice.pick(buckets), bound));
        }
        for (int more = dice.percent(source.depth() > 0 ? 55 : 66) ? 0 : dice.oneOf(1, 1, 1, 1, 2); more > 0; more--) {
            Terms where = new Terms(dice, source, timeline, true);
            Term condition = where.condition(dice.between(0, 2));
            select.conditions.add(
                    dice.percent(25) ? call(BOOL, "(%s OR %s)", condition, where.condition(0)) : condition);
        }
    }

    private Term constant(DataType type, Object value, boolean asParameter) {
        if (!asParameter) {
            return Term.literal(type, value);
        }
        select.parameters.add(new Expr.Literal(type, value));
        return new Term("?", Literals.duck(type, value), type, false, null, List.of());
    }

    private void timeFilter() {
        long[] bounds = LongStream.generate(() -> timeline.anyTime(dice))
                .limit(4)
                .sorted()
                .toArray();
        Term first = Term.literal(TIMESTAMP, bounds[0]);
        Term last = Term.literal(TIMESTAMP, bounds[3]);
        long age = timeline.span() / 2 + dice.below(timeline.span() / 2);
        String since = "t > " + (timeline.now - age);
        if (source.isBydbql()) {
            select.timeClause = switch (dice.between(0, 2)) {
                case 0 -> call(BOOL, "TIME BETWEEN %s AND %s", "t BETWEEN %s AND %s", first, last);
                case 1 -> call(BOOL, "TIME > '-" + age + "ns'", since);
                default -> call(BOOL, "TIME <= %s", "t <= %s", last);
            };
            return;
        }
        select.conditions.add(
                switch (dice.between(0, 3)) {
                    case 0 -> call(BOOL, "%s BETWEEN %s AND %s", source.time(), first, last);
                    case 1 -> call(BOOL, source.time().sql() + " > now() - INTERVAL '" + age + "ns'", since);
                    case 2 -> call(BOOL, "%s " + dice.oneOf("<", "<=") + " %s", source.time(), last);
                    default ->
                        call(BOOL, "%s " + dice.oneOf(">", ">=") + " %s AND %s > %1$s", source.time(), first, last);
                });
    }

    private List<Term> someTerms(List<Term> columns, int count) {
        List<Term> chosen = dice.some(columns, count);
        if (count > 0 && (chosen.isEmpty() || dice.percent(25))) {
            chosen.add(terms.any(dice.between(1, 2)));
        }
        return chosen.stream().distinct().toList();
    }

    private void rawRows() {
        select.impliesTime = source.isBydbql();
        if (source.time() != null && (select.impliesTime || dice.percent(70))) {
            select.outputs.add(Output.exact(source.time()));
        }
        someTerms(terms.columns(column -> !column.equals(source.time())), dice.between(1, 5))
                .forEach(term -> select.outputs.add(Output.exact(term)));
        if (inner) {
            orderByAllOutputs();
            return;
        }
        List<Term> numbers = terms.columns(column -> column.type().isNumeric());
        if (source.isBydbql() && dice.percent(25)) {
            Term ranked = dice.pick(numbers);
            top(ranked.sql(), ranked);
            select.outputs.removeIf(output -> output.term().equals(ranked));
            select.outputs.add(Output.exact(ranked));
            return;
        }
        if (source.isBydbql() && dice.percent(70)) {
            select.orderClause = dice.oneOf("", "", " ORDER BY ASC", " ORDER BY DESC", " ORDER BY TIME DESC");
            select.order.add(new Select.Order(source.time(), select.orderClause.endsWith("DESC"), false));
        } else if (source.isBydbql() || dice.percent(70)) {
            orderBy(someTerms(terms.columns(column -> !column.type().isArray()), dice.between(1, 2)));
        }
        limit(select.order.isEmpty() ? 30 : 80);
    }

    private void distinctRows() {
        select.prefix = "DISTINCT ";
        List<Term> chosen = someTerms(terms.columns(Term::isCountable), dice.between(1, 2));
        chosen.forEach(term -> select.outputs.add(Output.exact(term)));
        if (inner) {
            orderByAllOutputs();
        } else if (dice.percent(50)) {
            orderBy(dice.some(chosen, 2));
            limit(50);
        }
    }

    private void aggregate() {
        chooseKeys();
        select.impliesTime = source.isBydbql() && bucket != null;
        select.keys.forEach(key -> select.outputs.add(Output.exact(key)));
        List<Term> bareTags =
                terms.columns(column -> column.isTag() && column.isCountable() && !select.keys.contains(column));
        boolean hasBareTag = source.isBydbql() && !bareTags.isEmpty() && dice.percent(15);
        if (hasBareTag) {
            select.outputs.add(Output.bareTag(dice.pick(bareTags)));
        }
        for (int count = dice.oneOf(1, 1, 2, 3, 4); count > 0; count--) {
            Output output = anyAggregate();
            if (output.mayOverflow() && dice.percent(60)) {
                output = Output.aggregate("AVG", output.target());
            }
            select.outputs.add(inner && !output.isDefinite() ? Output.countAll() : output);
            select.mayFail |= !inner && output.mayOverflow();
        }
        if (source.table() != null
                && source.time() != null
                && source.groups() == 1
                && dice.percent(Integer.getInteger("differential.counters", 15))) {
            Counters.addTo(select, bucket, dice, terms, inner);
        }
        if (dice.percent(30)) {
            distinctCount();
        }
        if (!select.mayFail && dice.percent(9)) {
            Term tested = definiteAggregate();
            select.having =
                    call(BOOL, "%s " + dice.oneOf(">", ">=", ">", ">=", "<") + " %s", tested, Term.literal(INT, (long)
                            dice.between(0, 3)));
        }
        orderGroups(hasBareTag);
    }

    private void chooseKeys() {
        if (source.time() != null && !(inner && timeline.extreme) && dice.percent(45)) {
            bucket = terms.bucket();
            select.keys.add(bucket);
            select.mayFail = timeline.extreme;
        }
        if (source.table() != null && dice.percent(20)) {
            (dice.percent(50) ? source.table().routingTags() : source.table().seriesTags())
                    .forEach(tag -> select.keys.add(Term.of(tag)));
        } else {
            boolean anyColumn = source.table() == null || (!source.isBydbql() && dice.percent(20));
            select.keys.addAll(someTerms(
                    terms.columns(column ->
                            !column.type().isArray() && !column.equals(source.time()) && (anyColumn || column.isTag())),
                    dice.oneOf(0, 0, 1, 1, 2)));
        }
        if (source.isBydbql()) {
            select.keys.removeIf(key -> key.column() != null && !key.isTag());
        }
    }

    private Term target(Predicate<Term> fits, DataType otherwise) {
        List<Term> columns = terms.columns(fits);
        return columns.isEmpty() || dice.percent(15) ? terms.of(otherwise, dice.between(1, 2)) : dice.pick(columns);
    }

    private Output anyAggregate() {
        if (dice.percent(35)) {
            return new Aggregations(dice, source, terms).any();
        }
        int choice = dice.between(0, 99);
        if (choice < 18) {
            return Output.countAll();
        }
        if (choice < 24 && source.time() != null) {
            return Output.aggregate(dice.oneOf("MIN", "MAX"), source.time());
        }
        if (choice < 46) {
            String function = source.table() == null ? "COUNT" : dice.oneOf("COUNT", "COUNT", "FIRST", "LAST");
            Term target = target(Term::isCountable, DataType.STRING);
            return function.equals("COUNT") || (source.time() != null && dice.percent(50))
                    ? Output.aggregate(function, target)
                    : Output.ordered(function, target, source.time(), terms.of(INT, 0));
        }
        return Output.aggregate(
                dice.oneOf("SUM", "SUM", "SUM", "MIN", "MAX", "AVG", "MEAN", "STDDEV"),
                target(column -> column.type().isNumeric(), dice.oneOf(INT, FLOAT)));
    }

    private Term definiteAggregate() {
        Output output = anyAggregate();
        return (output.isDefinite() && output.term().type().isNumeric() ? output : Output.countAll()).term();
    }

    private void distinctCount() {
        List<Attribute> series =
                source.table() == null ? List.of() : source.table().keyTags();
        Term target =
                !series.isEmpty() && dice.percent(65) ? Term.of(dice.pick(series)) : target(Term::isCountable, INT);
        if (!target.isCountable()) {
            return;
        }
        List<Term> covered =
                Stream.concat(select.keys.stream(), pinned.stream()).toList();
        if (source.isBydbql() && !source.countsDistinct(target, covered)) {
            if (!select.parameters.isEmpty() || dice.percent(60)) {
                return;
            }
            Stream<String> uncovered = source.groups() > 1 || source.stages() > 1
                    ? Stream.of()
                    : source.table().routingTags().stream()
                            .filter(tag -> !covered.contains(Term.of(tag)))
                            .map(Attribute::name);
            select.refusal = new Query.Refusal(
                    true,
                    Stream.concat(Stream.ofNullable(target.column()).map(Attribute::name), uncovered)
                            .toList());
        }
        select.outputs.add(Output.aggregate("DISTINCT", target));
    }

    private void orderGroups(boolean hasBareTag) {
        if (inner) {
            if (!select.keys.isEmpty() && dice.percent(35)) {
                Stream<Term> first = dice.percent(50) ? Stream.of(definiteAggregate()) : Stream.of();
                orderBy(Stream.concat(first, select.keys.stream()).toList());
                limitSubquery();
            }
            return;
        }
        if (!select.keys.isEmpty() && source.isBydbql() && dice.percent(40) && topOfGroups()) {
            return;
        }
        if (!select.keys.isEmpty() && !hasBareTag && dice.percent(50)) {
            List<Term> choices = new ArrayList<>(select.keys);
            choices.add(definiteAggregate());
            select.outputs.stream()
                    .filter(Output::isDefinite)
                    .map(Output::term)
                    .filter(term -> !term.type().isArray())
                    .forEach(choices::add);
            orderBy(dice.some(choices, dice.between(1, 3)));
        } else if (bucket != null) {
            select.order.add(new Select.Order(bucket, false, false));
        } else if (source.isBydbql() && !select.keys.isEmpty()) {
            // Groups come in the order in which they first appear.
            select.order.add(
                    new Select.Order(Output.aggregate("MIN", source.time()).term(), false, false));
        }
        limit(select.keys.isEmpty() ? 3 : 35);
    }

    /** In TOP, the name of an unaliased aggregate's target means the aggregate. */
    private boolean topOfGroups() {
        Output last = Iterables.getLast(select.outputs);
        Term target = last.target();
        if (!last.isDefinite()
                || target == null
                || target.column() == null
                || select.keys.contains(target)
                || select.outputs.stream()
                                .filter(output -> target.equals(output.target()))
                                .count()
                        > 1) {
            return false;
        }
        select.anonymous = true;
        select.resortedByTime = bucket != null;
        top(target.sql(), last.term());
        return true;
    }

    private void top(String name, Term ranked) {
        boolean descending = dice.percent(60);
        select.limit = dice.between(1, 8);
        select.prefix = "TOP " + select.limit + " " + name + (descending ? " DESC, " : " ASC, ");
        select.order.add(new Select.Order(ranked, descending, false));
    }

    /** Rows that tie are then equal, so it does not matter which of them a limit keeps. */
    private void orderByAllOutputs() {
        List<Term> outputs = select.outputs.stream().map(Output::term).toList();
        if (dice.percent(40) && outputs.stream().noneMatch(term -> term.type().isArray())) {
            orderBy(dice.percent(50) ? outputs : dice.some(outputs, outputs.size()));
            limitSubquery();
        }
    }

    private void limitSubquery() {
        select.limit = dice.percent(75) ? dice.between(1, 30) : -1;
        select.offset = dice.percent(15) ? dice.between(1, 3) : 0;
    }

    private void orderBy(List<Term> keys) {
        keys.forEach(key -> select.order.add(new Select.Order(key, dice.percent(50), dice.percent(20))));
        select.orderClause =
                " ORDER BY " + Literals.join(select.order, key -> select.reference(key.term()) + key.direction());
    }

    private void limit(int percent) {
        if (dice.percent(percent)) {
            select.limit = dice.percent(2) ? 0 : dice.oneOf(1, 2, 5, 20, 100, 9_000);
        }
        if (dice.percent(percent / 7)) {
            select.offset = dice.oneOf(1, 1, 2, 7);
        }
    }
}
