"""Runfold's time grains. Add these lines to superset_config.py.

Superset 4 has no grains for the "datafusion" dialect, and files it under the engine "base".
"""

TIME_GRAIN_ADDON_EXPRESSIONS: dict[str, dict[str, str]] = {
    "base": {
        "PT1S": "DATE_TRUNC('second', {col})",
        "PT5S": "TIME_BUCKET('5s', {col})",
        "PT30S": "TIME_BUCKET('30s', {col})",
        "PT1M": "DATE_TRUNC('minute', {col})",
        "PT5M": "TIME_BUCKET('5m', {col})",
        "PT10M": "TIME_BUCKET('10m', {col})",
        "PT15M": "TIME_BUCKET('15m', {col})",
        "PT30M": "TIME_BUCKET('30m', {col})",
        "PT1H": "DATE_TRUNC('hour', {col})",
        "PT6H": "TIME_BUCKET('6h', {col})",
        "P1D": "DATE_TRUNC('day', {col})",
        "P1W": "DATE_TRUNC('week', {col})",
        "1969-12-28T00:00:00Z/P1W": "TIME_BUCKET('7d', {col}, TIMESTAMP '1969-12-28')",
        "1969-12-29T00:00:00Z/P1W": "DATE_TRUNC('week', {col})",
        "P1W/1970-01-03T00:00:00Z": "TIME_BUCKET('7d', {col}, TIMESTAMP '1969-12-28') + INTERVAL '6 days'",
        "P1W/1970-01-04T00:00:00Z": "DATE_TRUNC('week', {col}) + INTERVAL '6 days'",
        "P1M": "DATE_TRUNC('month', {col})",
        "P3M": "DATE_TRUNC('quarter', {col})",
        "P1Y": "DATE_TRUNC('year', {col})",
    }
}
