"""Writes a pandas frame to Runfold, runs a scalar, a ranked and a series query, and plots the series.

Start a server with `./runfold serve`, then run this with pyarrow, pandas and matplotlib installed.
"""

import os

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyarrow as pa
from matplotlib.dates import DateFormatter
from pyarrow import flight

client = flight.connect(os.environ.get("RUNFOLD_URL", "grpc://127.0.0.1:17912"))


def query(sql: str) -> pd.DataFrame:
    """The ticket is the statement's text."""
    return client.do_get(flight.Ticket(sql)).read_pandas()


# A made-up day: 600 keys of four services, each service busiest at its own hour.
random = np.random.default_rng(1)
minute, key = np.divmod(np.arange(24 * 60 * 600), 600)
service = np.digitize(key, [260, 430, 540])
peak_minute = np.array([14, 19, 9, 3])[service] * 60
busy = 0.02 + 0.06 * (1 + np.cos((minute - peak_minute) * 2 * np.pi / (24 * 60))) ** 2
frame = pd.DataFrame(
    {
        "time": pd.Timestamp("2026-01-01", tz="UTC") + pd.to_timedelta(minute, unit="min"),
        "service": pd.Categorical.from_codes(service, ["search", "checkout", "reports", "backups"]),
        "api_key": pd.Categorical.from_codes(key, [f"key-{n:03}" for n in range(600)]),
        "requests": random.integers(1, 100, key.size),
    }
)[random.random(key.size) < busy]

# Sharding by api_key keeps each key in one shard, which makes distinct counts of it exact. The rows are on disk once
# the writer closes.
query("CREATE GROUP IF NOT EXISTS example")
query("""
    CREATE MEASURE IF NOT EXISTS example.api_calls (
      service STRING TAG, api_key STRING TAG, requests INT,
      ENTITY (service, api_key), SHARD BY (api_key))
""")
table = pa.Table.from_pandas(frame)
writer, _ = client.do_put(flight.FlightDescriptor.for_path("example", "api_calls"), table.schema)
with writer:
    writer.write_table(table, max_chunksize=100_000)

# One number: the keys that used the search service.
scalar = query("SELECT COUNT(DISTINCT api_key) AS active_keys FROM example.api_calls WHERE service = 'search'")
print(scalar, end="\n\n")

# A ranking: the services with the most keys.
ranked = query("""
    SELECT service, COUNT(DISTINCT api_key) AS active_keys, SUM(requests) AS requests
    FROM example.api_calls GROUP BY service ORDER BY active_keys DESC LIMIT 3
""")
print(ranked, end="\n\n")

# A series: active keys in every five minutes, for each service.
series = query("""
    SELECT TIME_BUCKET('5m') AS time, service, COUNT(DISTINCT api_key) AS active_keys
    FROM example.api_calls GROUP BY 1, 2
""")
figure, axes = plt.subplots(figsize=(9, 3.6), layout="constrained")
for name, rows in series.groupby("service"):
    axes.plot(rows["time"], rows["active_keys"], label=name, linewidth=1.2)
axes.set(title="Distinct API keys per 5 minutes", xlabel="1 January 2026, UTC", ylabel="keys", ylim=0, xmargin=0)
axes.xaxis.set_major_formatter(DateFormatter("%H:%M"))
axes.spines[["top", "right"]].set_visible(False)
axes.legend(frameon=False, loc="upper left")
figure.savefig("series.png", dpi=130)
print("The plot is in series.png.")
