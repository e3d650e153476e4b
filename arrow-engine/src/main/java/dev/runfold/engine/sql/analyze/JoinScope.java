package dev.runfold.engine.sql.analyze;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The names over a join. Its columns are the left's, the right's, and then one for each column of USING. */
final class JoinScope extends Scope {
    private final Scope left;
    private final Scope right;
    private final List<Merged> merged;

    /** A column of USING: its place in each side's scope, and in this one. */
    record Merged(String name, int left, int right, int index) {}

    JoinScope(Plan plan, Scope left, Scope right, List<Merged> merged) {
        super(
                plan,
                entries(plan, left, right, merged),
                Stream.concat(left.qualifiers().stream(), right.qualifiers().stream())
                        .toList(),
                List.of(),
                false,
                Math.max(left.depth(), right.depth()) + 1,
                Column.TIME.name());
        this.left = left;
        this.right = right;
        this.merged = merged;
    }

    private static List<Entry> entries(Plan plan, Scope left, Scope right, List<Merged> merged) {
        List<Entry> entries = new ArrayList<>();
        for (Entry entry : Iterables.concat(left.entries(), right.entries())) {
            // A measure's time is never null, but in a join it may be, so here it is an ordinary column.
            boolean isTime = entry.kind() == Column.Kind.TIME && !entry.isHidden();
            entries.add(isTime ? new Entry(entry.name(), entry.type(), List.of(), null) : entry);
        }
        List<DataType> types = plan.types();
        merged.stream()
                .filter(column -> column.index()
                        >= left.entries().size() + right.entries().size())
                .forEach(column -> entries.add(new Entry(column.name(), types.get(column.index()), List.of(), null)));
        return entries;
    }

    @Override
    List<Integer> candidates(Term.Name name, Column.@Nullable Kind kind) {
        if (name.parts().size() > 1 && name.parts().get(0).matches("#\\d{1,9}")) {
            int index = Integer.parseInt(name.parts().get(0).substring(1));
            return index < entries().size() && !entry(index).isHidden() ? List.of(index) : List.of();
        }
        List<Integer> inLeft = left.candidates(name, kind);
        List<Integer> inRight = right.candidates(name, kind);
        for (Merged column : merged) {
            boolean isLeft = inLeft.equals(List.of(column.left()));
            boolean isRight = inRight.equals(List.of(column.right()));
            // The sides may spell the column in different cases, so that only one of them knows the name.
            if ((isLeft && isRight)
                    || (name.parts().size() == 1 && (isLeft || isRight) && inLeft.size() + inRight.size() == 1)) {
                return List.of(column.index());
            }
        }
        return both(inLeft, inRight);
    }

    @Override
    List<Term.Name> spellings(Term.Name name) {
        Map<List<Integer>, Term.Name> byColumn = new LinkedHashMap<>();
        for (Term.Name other : Iterables.concat(left.spellings(name), right.spellings(name))) {
            byColumn.putIfAbsent(candidates(other, other.kind()), other);
        }
        return List.copyOf(byColumn.values());
    }

    /** A column that no qualifier tells from the others is named by its place. */
    @Override
    Term.Name nameOf(int index, Position at) {
        int width = left.entries().size();
        Scope side = index < width ? left : right;
        Term.Name own = index < width + right.entries().size()
                ? side.nameOf(index < width ? index : index - width, at)
                : Term.Name.of(at, entry(index).name());
        return Stream.concat(Stream.of(own), side.qualifiers().stream().map(qualifier -> qualified(qualifier, own)))
                .filter(name -> candidates(name, name.kind()).equals(List.of(index)))
                .findFirst()
                .orElseGet(() ->
                        qualified("#" + index, Term.Name.of(at, entry(index).name())));
    }

    /** As in DuckDB, a column of USING stands where the left side has it. */
    @Override
    List<Integer> visible() {
        List<Integer> visible = both(left.visible(), right.visible());
        for (Merged column : merged) {
            visible.remove(Integer.valueOf(left.entries().size() + column.right()));
            Collections.replaceAll(visible, column.left(), column.index());
        }
        return visible;
    }

    @Override
    List<Integer> columnsOf(String qualifier) {
        return both(left.columnsOf(qualifier), right.columnsOf(qualifier));
    }

    /** The time of the first source that has one. */
    @Override
    int time() {
        int own = left.time();
        if (own < 0) {
            return right.time() < 0 ? -1 : left.entries().size() + right.time();
        }
        return merged.stream()
                .filter(column -> column.left() == own)
                .map(Merged::index)
                .findFirst()
                .orElse(own);
    }

    @Override
    public Term.Name timeName(Position at) {
        int time = time();
        return time < 0 ? Term.Name.of(at, Column.TIME.name()) : nameOf(time, at);
    }

    private List<Integer> both(List<Integer> inLeft, List<Integer> inRight) {
        List<Integer> both = new ArrayList<>(inLeft);
        inRight.forEach(index -> both.add(left.entries().size() + index));
        return both;
    }

    private static Term.Name qualified(String qualifier, Term.Name name) {
        return new Term.Name(
                name.at(),
                Stream.concat(Splitter.on('.').splitToStream(qualifier), name.parts().stream())
                        .toList(),
                name.kind());
    }
}
