package dev.runfold.engine.sql;

import static java.util.stream.Collectors.joining;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.sql.ast.Command;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Printer;
import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether shards can count distinct values on their own. The refusal waits for the end of the analysis, so
 * that it can print the whole statement with every refused query rewritten.
 */
final class DistinctRefusals {
    private final IdentityHashMap<Select, Select> rewritten = new IdentityHashMap<>();
    private Position at = Position.NONE;
    private String reason = "";

    void check(Select select, Shape shape, Grouping grouping, TermBinder filters, boolean nested) {
        Scope scope = filters.scope();
        if (scope.members().isEmpty()
                || grouping.aggregates().stream()
                        .noneMatch(aggregate -> aggregate.written().distinct())) {
            return;
        }
        Set<Expr> covered = new HashSet<>(grouping.keys());
        if (select.where() != null) {
            addPinned(select.where(), filters, covered);
        }
        for (Grouping.Aggregate aggregate : grouping.aggregates()) {
            String why = aggregate.written().distinct() ? whyInexact(aggregate, covered, scope) : null;
            if (why != null) {
                if (rewritten.isEmpty()) {
                    at = aggregate.written().at();
                    reason =
                            TermBinder.shown(aggregate.written()) + " cannot be counted exactly shard by shard: " + why;
                }
                rewritten.put(
                        select,
                        GroupTwice.rewrite(
                                select, shape, grouping, new TermBinder(filters.analysis(), scope, false), nested));
                return;
            }
        }
    }

    void raise(Command command) {
        if (!rewritten.isEmpty()) {
            String statement = Printer.statement(command, select -> rewritten.getOrDefault(select, select));
            throw at.error(ErrorCode.DISTINCT_REFUSED, reason + ", or group twice:\n" + statement);
        }
    }

    /** Adds each column that a top-level term sets equal to one value of the column's own type. */
    private static void addPinned(Term condition, TermBinder filters, Set<Expr> covered) {
        if (!(condition instanceof Term.Operation operation)) {
            return;
        }
        if (operation.operator() == Operator.AND) {
            operation.args().forEach(term -> addPinned(term, filters, covered));
        } else if (operation.operator() == Operator.EQ
                && operation.args().stream()
                        .noneMatch(
                                side -> side instanceof Term.Literal literal && literal.value() instanceof BigDecimal)
                && filters.bind(operation) instanceof Expr.Call test
                && test.args().get(0) instanceof Expr.ColumnRef column
                && test.args().stream().skip(1).allMatch(Exprs::isConstant)) {
            covered.add(column);
        }
    }

    /** The cause and the remedies, or null if no value can be in two shards for one output row. */
    private static @Nullable String whyInexact(Grouping.Aggregate aggregate, Set<Expr> covered, Scope scope) {
        List<Plan.Member> members = scope.members();
        if (members.size() > 1) {
            return "it reads the groups "
                    + members.stream().map(member -> member.group().name()).collect(joining(" and "))
                    + ", and one value can be in more than one of them. Read one group";
        }
        Measure measure = members.get(0).measure();
        List<String> stages = members.get(0).stages();
        Expr target = aggregate.call().argument();
        List<Integer> uncovered = measure.routingTags().stream()
                .filter(tag -> {
                    Expr column =
                            new Expr.ColumnRef(tag, measure.columns().get(tag).type());
                    return !covered.contains(column) && !column.equals(target);
                })
                .toList();
        List<String> causes = new ArrayList<>();
        List<String> remedies = new ArrayList<>();
        if (!uncovered.isEmpty()) {
            String tags = names(measure, uncovered);
            causes.add(measure.name() + " is sharded by (" + names(measure, measure.routingTags()) + "), and " + tags
                    + (uncovered.size() == 1 ? " is" : " are")
                    + " not grouped by, counted or pinned with =, so one value can be in several shards");
            boolean tag = scope.is(aggregate.written().args().get(0), Column.Kind.TAG);
            remedies.add("add " + tags + " to GROUP BY, or copy the data to a measure with "
                    + (tag
                            ? "SHARD BY (" + names(measure, List.of(((Expr.ColumnRef) target).index())) + ")"
                            : "another SHARD BY"));
        }
        if (stages.size() > 1) {
            causes.add("it reads the stages " + String.join(" and ", stages)
                    + ", and one value can be in more than one of them");
            remedies.add("read one stage, as with ON (" + SqlText.name(stages.get(0)) + ") STAGES");
        }
        return causes.isEmpty() ? null : String.join("; ", causes) + ". Either " + String.join("; and ", remedies);
    }

    private static String names(Measure measure, List<Integer> tags) {
        return tags.stream().map(measure::columnName).collect(joining(", "));
    }
}
