package dev.runfold.bench;

import com.google.errorprone.annotations.FormatMethod;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** An SVG chart of each query's ratio to the faster peer, with a panel for each workload. */
final class Chart {
    private static final int PANEL_WIDTH = 440;
    private static final int PANEL_HEIGHT = 250;
    private static final int TITLE_HEIGHT = 34;
    private static final int ROW_HEIGHT = 17;

    /** Where a ratio of 1 is in a panel, and how far to the right each tenfold is. */
    private static final int EVEN = 225;

    private static final int TENFOLD = 56;

    private final StringBuilder svg = new StringBuilder();

    private Chart() {}

    static String of(List<Results> workloads) {
        Chart chart = new Chart();
        chart.add(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>",
                2 * PANEL_WIDTH, TITLE_HEIGHT + (workloads.size() + 1) / 2 * PANEL_HEIGHT);
        chart.add("<rect width='100%%' height='100%%' fill='white'/>");
        chart.add(
                "<text x='12' y='22' font-size='15'>Times faster than the faster of DuckDB and QuestDB (log scale)</text>");
        for (int panel = 0; panel < workloads.size(); panel++) {
            chart.add(
                    "<g transform='translate(%d %d)'>",
                    panel % 2 * PANEL_WIDTH, TITLE_HEIGHT + panel / 2 * PANEL_HEIGHT);
            chart.addPanel(workloads.get(panel));
            chart.add("</g>");
        }
        chart.add("</svg>");
        return chart.svg.toString();
    }

    private void addPanel(Results results) {
        add(
                "<text x='12' y='18' font-weight='bold'>%s: geometric mean %s where values are read</text>",
                results.workload(), Results.figure(results.headline()));
        int y = 28;
        for (Map.Entry<String, Double> query : results.ratios().entrySet()) {
            double length = TENFOLD * Math.log10(query.getValue());
            add("<text x='12' y='%d'>%s</text>", y + 11, query.getKey());
            add(
                    "<rect x='%.1f' y='%d' width='%.1f' height='13' fill='%s'/>",
                    EVEN + Math.min(0, length), y, Math.abs(length), length < 0 ? "#c0392b" : "#2874a6");
            add(
                    "<text x='%.1f' y='%d'>%s</text>",
                    EVEN + Math.max(0, length) + 5, y + 11, Results.figure(query.getValue()));
            y += ROW_HEIGHT;
        }
        add("<path d='M%d 24V%d' stroke='black'/>", EVEN, y);
    }

    @FormatMethod
    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
