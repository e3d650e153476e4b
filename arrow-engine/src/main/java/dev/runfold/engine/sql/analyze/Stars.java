package dev.runfold.engine.sql.analyze;

import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Limits;
import dev.runfold.error.ErrorCode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Writes out a star with its EXCLUDE, REPLACE and RENAME. */
final class Stars {
    private Stars() {}

    /** The items, with each star that has changes written out. */
    static List<Select.Item> withChanges(List<Select.Item> items, Scope scope) {
        List<Select.Item> written = new ArrayList<>();
        for (Select.Item item : items) {
            if (item.term() instanceof Term.Star star && !star.changes().isEmpty()) {
                written.addAll(expand(star, scope));
                Limits.checkColumns(written.size(), star.at());
            } else {
                written.add(item);
            }
        }
        return written;
    }

    static List<Select.Item> expand(Term.Star star, Scope scope) {
        Map<Integer, Select.Item> columns = new LinkedHashMap<>();
        scope.expand(star).forEach(name -> columns.put(scope.indexOf(name), new Select.Item(name, null)));
        Set<Integer> all = Set.copyOf(columns.keySet());
        Set<Integer> changed = new HashSet<>();
        for (Term.Star.Change change : star.changes()) {
            Term.Name name = scope.spelled(change.column());
            // A name without a qualifier means each column of the star that has it.
            List<Integer> meant =
                    scope.candidates(name, null).stream().filter(all::contains).toList();
            if (meant.isEmpty() && name.parts().size() == 1) {
                meant = all.stream()
                        .filter(index -> scope.entry(index).name().equals(name.text()))
                        .toList();
            }
            if (meant.isEmpty()) {
                throw scope.has(name)
                        ? name.at().error(ErrorCode.UNKNOWN_NAME, name.text() + " is not among the columns of this *")
                        : scope.unknown(name);
            } else if (meant.size() > 1 && change.value() != null) {
                throw name.at()
                        .error(
                                ErrorCode.INVALID_STATEMENT,
                                "this * has several columns " + name.text() + "; write alias.* REPLACE");
            }
            for (int index : meant) {
                if (!changed.add(index)) {
                    throw name.at().error(ErrorCode.INVALID_STATEMENT, "this * changes " + name.text() + " twice");
                }
                columns.computeIfPresent(
                        index,
                        (same, item) -> change.alias() == null
                                ? null
                                : new Select.Item(
                                        Objects.requireNonNullElse(change.value(), item.term()), change.alias()));
            }
        }
        return List.copyOf(columns.values());
    }
}
