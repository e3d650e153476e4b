package dev.runfold.bench.workload;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** What a trading desk, its analysts and its compliance staff ask of {@link Trades}. */
final class TradesQueries {
    private TradesQueries() {}

    static List<Query> of(Instant open, Duration session, long tradeId) {
        String today = Query.during(open, session);
        String symbol = "symbol = '" + Trades.symbol(2) + "'";
        String watched = "symbol IN ('%s', '%s', '%s', '%s')"
                .formatted(Trades.symbol(0), Trades.symbol(3), Trades.symbol(8), Trades.symbol(19));
        return List.of(
                withPrices("candles", """
                        SELECT TIME_BUCKET('1m') AS t, FIRST(price), MAX(price), MIN(price), LAST(price), SUM(shares)
                        FROM points WHERE %s AND %s GROUP BY 1 ORDER BY t""".formatted(symbol, today)),
                withPrices("daily-bars", """
                        SELECT TIME_BUCKET('24h') AS t, symbol, FIRST(price), MAX(price), MIN(price), LAST(price), SUM(shares)
                        FROM points WHERE flag IS NULL OR flag NOT IN ('late', 'corrected') GROUP BY 1, 2 ORDER BY t"""),
                Query.withoutQuestDb("vwap", """
                        SELECT TIME_BUCKET('5m') AS t, symbol, SUM(price * shares) / SUM(shares)
                        FROM points WHERE %s GROUP BY 1, 2 ORDER BY t""".formatted(watched)),
                withPrices("movers", """
                        SELECT symbol, 100 * (LAST(price) / FIRST(price) - 1) AS change, SUM(shares) FROM points WHERE %s
                        GROUP BY 1 HAVING COUNT(*) >= 100 ORDER BY change DESC, symbol LIMIT 20""".formatted(today)),
                Query.withoutQuestDb("sector-turnover", """
                        SELECT TIME_BUCKET('30m') AS t, sector, SUM(price * shares), COUNT(*) FROM points GROUP BY 1, 2 ORDER BY t"""),
                Query.withoutQuestDb("venue-share", """
                        SELECT t, venue, volume / SUM(volume) OVER (PARTITION BY t)
                        FROM (SELECT TIME_BUCKET('24h') AS t, venue, SUM(shares) AS volume FROM points GROUP BY 1, 2) ORDER BY t"""),
                Query.withoutQuestDb("imbalance", """
                        SELECT symbol, SUM(CASE WHEN side = 'buy' THEN shares ELSE -shares END) AS net FROM points
                        WHERE %s GROUP BY 1 ORDER BY ABS(net) DESC, symbol LIMIT 25""".formatted(Query.during(open, Duration.ofMinutes(30)))),
                Query.withoutQuestDb("execution-quality", """
                        SELECT venue, side, AVG(20000 * ABS(price - (bid + ask) / 2) / price) AS effective_bps,
                          COUNT(*) FILTER (WHERE price > bid AND price < ask) / COUNT(*) AS improved
                        FROM points WHERE bid IS NOT NULL GROUP BY 1, 2"""),
                Query.withoutQuestDb("spread-percentiles", """
                        SELECT TIME_BUCKET('15m') AS t, sector, MEDIAN(10000 * (ask - bid) / price),
                          QUANTILE_CONT(10000 * (ask - bid) / price, 0.95)
                        FROM points WHERE %s GROUP BY 1, 2 ORDER BY t""".formatted(today)),
                Query.withoutQuestDb("trade-sizes", """
                        SELECT venue, MEDIAN(shares), QUANTILE_CONT(shares, 0.99), AVG(CASE WHEN shares % 100 <> 0 THEN 1 ELSE 0 END)
                        FROM points GROUP BY 1"""),
                Query.withoutQuestDb("volume-curve", """
                        SELECT EXTRACT(hour FROM time) AS h, EXTRACT(minute FROM time) // 10 * 10 AS m, SUM(shares), AVG(shares)
                        FROM points GROUP BY 1, 2"""),
                Query.withoutQuestDb("volume-at-price", """
                        SELECT CAST(FLOOR(price * 10) AS BIGINT) AS dimes, side, SUM(shares) FROM points WHERE %s GROUP BY 1, 2""".formatted(symbol)),
                Query.withoutQuestDb("active-accounts", """
                        SELECT TIME_BUCKET('1h') AS t, COUNT(DISTINCT account), COUNT(DISTINCT symbol) FROM points GROUP BY 1 ORDER BY t"""),
                Query.withoutQuestDb("top-accounts", """
                        SELECT account, SUM(price * shares) AS turnover, COUNT(*), COUNT(DISTINCT symbol)
                        FROM points GROUP BY 1 ORDER BY turnover DESC, account LIMIT 50"""),
                Query.withoutQuestDb("wash-trades", """
                        SELECT TIME_BUCKET('1m') AS t, account, symbol, SUM(shares) AS volume FROM points WHERE %s GROUP BY 1, 2, 3
                        HAVING SUM(shares) FILTER (WHERE side = 'buy') = SUM(shares) FILTER (WHERE side = 'sell')
                        ORDER BY volume DESC, t, account, symbol LIMIT 100""".formatted(today)),
                withPrices("volatility", """
                        WITH bars AS (SELECT TIME_BUCKET('5m') AS t, symbol, LAST(price) AS latest FROM points GROUP BY 1, 2),
                        returns AS (SELECT symbol, LN(latest / LAG(latest) OVER (PARTITION BY symbol ORDER BY t)) AS r FROM bars)
                        SELECT symbol, STDDEV_SAMP(r) * SQRT(78 * 252) AS yearly FROM returns
                        GROUP BY 1 HAVING COUNT(r) >= 30 ORDER BY yearly DESC, symbol LIMIT 20"""),
                Query.withoutQuestDb("positions", """
                        SELECT time, trade_id, symbol, price,
                          SUM(CASE WHEN side = 'buy' THEN shares ELSE -shares END) OVER (PARTITION BY symbol ORDER BY time)
                        FROM points WHERE account = '%s' ORDER BY time""".formatted(Trades.account(90))),
                Query.withoutQuestDb("block-trades", """
                        SELECT time, trade_id, symbol, venue, account, price * shares AS amount FROM points
                        WHERE shares >= 10000 OR price * shares >= 200000 ORDER BY amount DESC, trade_id LIMIT 100"""),
                Query.withoutQuestDb("tape", "SELECT * FROM points WHERE " + symbol + " ORDER BY time DESC LIMIT 200"),
                Query.withoutQuestDb("one-trade", "SELECT * FROM points WHERE trade_id = " + tradeId));
    }

    /** For a query of first or last prices, whose order DuckDB must be told. */
    private static Query withPrices(String name, String sql) {
        Query query = Query.withoutQuestDb(name, sql);
        return query.withDuckDb(query.duckDb()
                .replace("FIRST(price)", "ARG_MIN(price, time)")
                .replace("LAST(price)", "ARG_MAX(price, time)"));
    }
}
