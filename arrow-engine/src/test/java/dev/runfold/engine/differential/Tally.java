package dev.runfold.engine.differential;

/** What a run covered. */
public final class Tally {
    int queries;
    int withRows;
    int nested;
    int views;
    int invalid;
    int distinctRefusals;
    int outOfRange;
    int tightAnswers;
    int tightRefusals;
    int partialWrites;
    int rivalRefusals;
    int ttlRefusals;
    int laterTags;
    int deletes;

    @Override
    public String toString() {
        return "%d queries: %d with rows, %d nested, %d through a view too, %d invalid, %d distinct counts refused, %d out of range; in a tight budget %d answered and %d refused. %d partial writes, %d writes refused for rivals, %d shorter ttls refused, %d deletes that removed points, %d tags that joined an entity"
                .formatted(
                        queries,
                        withRows,
                        nested,
                        views,
                        invalid,
                        distinctRefusals,
                        outOfRange,
                        tightAnswers,
                        tightRefusals,
                        partialWrites,
                        rivalRefusals,
                        ttlRefusals,
                        deletes,
                        laterTags);
    }
}
