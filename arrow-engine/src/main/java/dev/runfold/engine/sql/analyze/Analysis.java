package dev.runfold.engine.sql.analyze;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Sets;
import dev.runfold.engine.access.Right;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.CatalogRules;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.View;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Statement;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Limits;
import dev.runfold.engine.sql.parse.Messages;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What all parts of one statement share: the catalog, the rights it needs, its parameters and its size. */
public final class Analysis {

    private final Catalog catalog;
    private final Session session;
    private final List<@Nullable DataType> given;
    private final Map<Integer, DataType> inferred = new HashMap<>();
    private final Set<Statement.Need> needs = new LinkedHashSet<>();
    private final Map<MeasureName, Relation> plannedViews = new HashMap<>();

    /** The analysis of the statement that was sent, which counts the terms and holds the needs and the planned views. */
    private final Analysis root;

    /** The views within whose queries this analysis is, the outermost first. */
    private final List<MeasureName> views;

    private final Function<Term.Name, MeasureName> names;
    private final Set<String> groups = new TreeSet<>();

    private final @Nullable PlanReader reader;
    private int parameterCount;
    private int terms;

    public Analysis(Catalog catalog, Session session, List<@Nullable DataType> given, int parameterCount) {
        this(catalog, session, given, parameterCount, null);
    }

    public Analysis(
            Catalog catalog,
            Session session,
            List<@Nullable DataType> given,
            int parameterCount,
            @Nullable PlanReader reader) {
        this.reader = reader;
        this.catalog = catalog;
        this.session = session;
        this.given = given;
        this.parameterCount = parameterCount;
        root = this;
        views = List.of();
        names = name -> existingName(name, session.defaultGroup());
    }

    private Analysis(Analysis outer, MeasureName view, Function<Term.Name, MeasureName> names) {
        reader = null;
        catalog = outer.catalog;
        session = outer.session;
        given = List.of();
        root = outer.root;
        views = ImmutableList.<MeasureName>builder()
                .addAll(outer.views)
                .add(view)
                .build();
        this.names = names;
    }

    /** The analysis of a view's query, in which {@code names} says what the name of a measure or view means. */
    public Analysis ofView(MeasureName view, Function<Term.Name, MeasureName> names) {
        return new Analysis(this, view, names);
    }

    /** The views within whose queries this analysis is, the outermost first. */
    public List<MeasureName> views() {
        return views;
    }

    /** The views that the statement has read so far. Each is planned once, however often it is read. */
    public Map<MeasureName, Relation> plannedViews() {
        return root.plannedViews;
    }

    /** The groups that the text has named so far, sorted; not those that only its views name. */
    public List<String> groups() {
        return List.copyOf(groups);
    }

    public static MeasureName measureName(Term.Name name, String defaultGroup) {
        List<String> parts = name.parts();
        if (parts.size() > 3 || (parts.size() == 3 && name.part(0).spelledAs(Catalog.NAME) == null)) {
            throw name.at()
                    .error(
                            ErrorCode.SYNTAX_ERROR,
                            "expected [group.]measure, found " + Messages.brief(name.text())
                                    + "; a name with a dot in it needs double quotes");
        }
        return new MeasureName(
                parts.size() == 1 ? defaultGroup : parts.get(parts.size() - 2), parts.get(parts.size() - 1));
    }

    /** The measure or view that a name means. */
    public MeasureName measureName(Term.Name name) {
        return names.apply(name);
    }

    /** A name as the catalog spells it; as it is written if nothing has it, or several do. */
    public MeasureName existingName(Term.Name written, String defaultGroup) {
        MeasureName name = newName(written, defaultGroup);
        if (Lookup.exists(catalog, name)) {
            return name;
        }
        List<String> known = Sets.union(
                        catalog.measures().keySet(), catalog.views().keySet())
                .stream()
                .filter(other -> other.group().equals(name.group()))
                .map(MeasureName::name)
                .toList();
        String spelled = written.part(written.parts().size() - 1).among(known);
        return spelled == null ? name : new MeasureName(name.group(), spelled);
    }

    /** The name of what a statement creates, in a group that exists. */
    public MeasureName newName(Term.Name written, String defaultGroup) {
        MeasureName name = measureName(written, defaultGroup);
        int parts = written.parts().size();
        return parts == 1 ? name : new MeasureName(groupName(written.part(parts - 2)), name.name());
    }

    /** A group as the catalog spells it. A caller who may not see it learns nothing of that spelling. */
    public String groupName(Term.Name written) {
        String spelled = written.among(catalog.groups().keySet());
        return spelled != null && session.sees(spelled) ? spelled : written.text();
    }

    /** Null where the data may not decide the plan, as in a view. */
    @Nullable
    PlanReader reader() {
        return reader;
    }

    public Catalog catalog() {
        return catalog;
    }

    public Session session() {
        return session;
    }

    /** Requires a right. Call it before looking into the group, so that errors tell a caller without it nothing. */
    public void require(Right right, String group, Position at) {
        require(new Statement.Need(right, group), at);
        groups.add(group);
    }

    /** Requires the right to read a view's groups. Call it before looking at its query, which may reveal them. */
    public void requireReading(View view, Position at) {
        view.groupsRead().forEach(group -> require(new Statement.Need(Right.READ, group, view.name()), at));
    }

    private void require(Statement.Need need, Position at) {
        at.check(() -> need.check(session));
        root.needs.add(need);
    }

    public Group group(String name, Right right, Position at) {
        require(right, name, at);
        return at.locate(() -> Lookup.group(catalog, name, session::sees));
    }

    public Measure measure(MeasureName name, Right right, Position at) {
        group(name.group(), right, at);
        return at.locate(() -> Lookup.measure(catalog, name, session::sees));
    }

    /** Tries the change, so that what is wrong with it is reported now, and with a position. */
    public Statement.ChangeCatalog change(CatalogChange change, Position at) {
        at.check(() -> CatalogRules.apply(catalog, change));
        return new Statement.ChangeCatalog(change);
    }

    public List<Statement.Need> needs() {
        return List.copyOf(needs);
    }

    /** The type that the caller gave, or that an earlier use fixed. */
    @Nullable
    DataType parameterType(int index) {
        DataType type = index < given.size() ? given.get(index) : null;
        return type != null ? type : inferred.get(index);
    }

    /** The parameter in its known type, or from now on in {@code wanted}. */
    Expr parameter(int index, DataType wanted) {
        parameterCount = Math.max(parameterCount, index + 1);
        DataType type = Objects.requireNonNullElse(parameterType(index), wanted);
        inferred.put(index, type);
        return new Expr.Parameter(index, type);
    }

    public List<DataType> parameterTypes() {
        return IntStream.range(0, parameterCount)
                .mapToObj(index -> Objects.requireNonNullElse(parameterType(index), DataType.STRING))
                .toList();
    }

    /** Counts one more term of the plan. */
    void countTerm(Position at) {
        if (++root.terms > Limits.EXPANDED_TERMS) {
            throw at.error(
                    ErrorCode.LIMIT_EXCEEDED,
                    "the statement grows past the limit of 5,000,000 terms once repeated expressions are written out; compute them in a subquery");
        }
    }

    /** Counts an expression that the plan holds once more. */
    Expr repeat(Expr expr, Position at) {
        countTerm(at);
        if (expr instanceof Expr.Call call) {
            for (Expr arg : call.args()) {
                repeat(arg, at);
            }
        }
        return expr;
    }

    /** Counts a term that an alias or ordinal stands for. */
    Term repeat(Term term) {
        countTerm(term.at());
        for (Term arg : term.args()) {
            repeat(arg);
        }
        return term;
    }
}
