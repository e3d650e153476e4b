package dev.runfold.bench;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.FormatMethod;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** An SVG chart of each query's ratio to the faster peer, with a panel for each workload. */
final class Chart {
    private static final int PANEL_WIDTH = 440;
    private static final int PANEL_MARGIN = 40;
    private static final int TITLE_HEIGHT = 34;
    private static final int ROW_HEIGHT = 17;

    /** Where a ratio of 1 is in a panel, and how far to the right each tenfold is. */
    private static final int EVEN = 225;

    private static final int TENFOLD = 56;

    private final StringBuilder svg = new StringBuilder();

    private Chart() {}

    static String of(List<Results> workloads) {
        List<List<Results>> pairs = Lists.partition(workloads, 2);
        Chart chart = new Chart();
        chart.add(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>",
                2 * PANEL_WIDTH,
                TITLE_HEIGHT + pairs.stream().mapToInt(Chart::height).sum());
        chart.add("<rect width='100%%' height='100%%' fill='white'/>");
        chart.add("<text x='12' y='22' font-size='15'>Times faster than the faster peer (log scale)</text>");
        int top = TITLE_HEIGHT;
        for (List<Results> pair : pairs) {
            for (int side = 0; side < pair.size(); side++) {
                chart.add("<g transform='translate(%d %d)'>", side * PANEL_WIDTH, top);
                chart.addPanel(pair.get(side));
                chart.add("</g>");
            }
            top += height(pair);
        }
        chart.add("</svg>");
        return chart.svg.toString();
    }

    private static int height(List<Results> panels) {
        return PANEL_MARGIN
                + ROW_HEIGHT
                        * panels.stream()
                                .mapToInt(panel -> panel.ratios().size())
                                .max()
                                .orElse(0);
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
