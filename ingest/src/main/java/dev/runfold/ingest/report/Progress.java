package dev.runfold.ingest.report;

/** Hears how far an import has come. Each step ends the one before it. */
public interface Progress {
    Progress NONE = new Progress() {
        @Override
        public void startRows(String step, long rows) {}

        @Override
        public void startBytes(String step, long bytes) {}

        @Override
        public void advance(long units) {}
    };

    void startRows(String step, long rows);

    /** The length is unknown if {@code bytes} is 0. */
    void startBytes(String step, long bytes);

    /** Counts rows or bytes, whichever the step was started with. */
    void advance(long units);
}
