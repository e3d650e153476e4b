package dev.runfold.banyandb.query;

import static dev.runfold.engine.sql.ast.Position.NONE;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.runfold.banyandb.generated.ModelWire.TagProjection;
import dev.runfold.banyandb.wire.Refusals;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.IndexRule;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns the tags that a request names into the analyzer's names. */
final class Names {
    private final Catalog catalog;
    private final List<Measure> measures;
    private final ListMultimap<String, Column> byName = ArrayListMultimap.create();
    private final ListMultimap<String, Column> byFamilyAndName = ArrayListMultimap.create();

    Names(Catalog catalog, List<Measure> measures) {
        this.catalog = catalog;
        this.measures = measures;
        for (Measure measure : measures) {
            for (Column column : measure.columns()) {
                if (column.kind() == Column.Kind.TAG) {
                    byName.put(column.name(), column);
                    byFamilyAndName.put(column.family() + "." + column.name(), column);
                }
            }
        }
    }

    static Term.Name field(String name) {
        return new Term.Name(NONE, List.of(name), Column.Kind.FIELD);
    }

    /** A tag of any family. One that two families share is written {@code family.tag}. */
    static Term.Name tag(String name) {
        return new Term.Name(NONE, List.of(name), Column.Kind.TAG);
    }

    /** An empty family stands for any. */
    Term.Name tag(String family, String name) {
        List<String> families =
                byName.get(name).stream().map(Column::family).distinct().toList();
        if (family.isEmpty() || families.isEmpty() || families.equals(List.of(family))) {
            return tag(name);
        } else if (!families.contains(family)) {
            throw new RunfoldException(
                    ErrorCode.UNKNOWN_NAME,
                    "the tag " + name + " is in the family " + String.join(" and ", families) + ", not in " + family);
        }
        return new Term.Name(NONE, List.of(family, name), Column.Kind.TAG);
    }

    List<Term.Name> tags(TagProjection projection) {
        return projection.getTagFamiliesList().stream()
                .flatMap(family -> family.getTagsList().stream().map(name -> tag(family.getName(), name)))
                .distinct()
                .toList();
    }

    /** The tags of the index rule of that name, or else the tag of that name: any tag can sort. */
    List<Term.Name> sortTags(String rule) {
        List<List<String>> choices = measures.stream()
                .map(measure -> catalog.registry()
                        .rules()
                        .get(new MeasureName(measure.name().group(), rule)))
                .filter(Objects::nonNull)
                .map(IndexRule::tags)
                .distinct()
                .toList();
        Refusals.require(choices.size() <= 1, "the index rule " + rule + " has other tags in each group");
        return (choices.isEmpty() ? List.of(rule) : choices.get(0))
                .stream().map(Names::tag).toList();
    }

    /** The tag of this name if it is BOOL in every measure that declares it, and otherwise null. */
    @Nullable
    Column booleanTag(String name) {
        List<Column> tags = (byName.containsKey(name) ? byName : byFamilyAndName).get(name);
        return !tags.isEmpty() && tags.stream().allMatch(tag -> tag.type() == DataType.BOOL) ? tags.get(0) : null;
    }
}
