#!/usr/bin/env bash
# Usage: write.sh RUNFOLD DIRECTORY
# Has a release write the fixtures of StoredFormatsIT: cluster.zip and backup.zip, which hold the same points.
set -euo pipefail
runfold=$1
target=$(realpath "$2")
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT

# Starts a command that serves, and sets url.
start() {
  "$runfold" "$@" --port 0 >"$work/$1.log" 2>&1 &
  until url=$(grep -om1 'grpc://[0-9.:]*' "$work/$1.log"); do sleep 0.2; done
}

# Takes the replicas of the two groups. What follows FLUSH is only in the logs.
load() {
  "$runfold" query --connect "$url" <<SQL
CREATE GROUP g WITH (shards = 2, replicas = $1);
CREATE GROUP h WITH (shards = 1, replicas = $2);
CREATE MEASURE g.keyed (k STRING TAG, region STRING TAG INDEXED, i INT, f FLOAT, b BOOL, s STRING, bytes BINARY, ENTITY (k));
CREATE MEASURE g.latest (k STRING TAG, v STRING TAG, ENTITY (k)) WITH (index_mode = true);
CREATE MEASURE h.m (k INT TAG, v INT, ENTITY (k));
INSERT INTO g.keyed (time, _version, k, region, i, f, b, s, bytes) VALUES
  ('2026-01-01 10:00', 0, 'a', 'north', 1, 1.5, true, 'one', X'01'),
  ('2026-01-01 10:00', 0, 'b', 'south', 2, -2.25, false, '日本', X'00ff'),
  ('2026-01-01 10:00', 5, 'c', 'north', 9223372036854775807, NULL, NULL, '', NULL),
  ('2026-01-01 10:00', 0, 'd', NULL, 4, 4.0, true, 'four', X'04'),
  ('2025-06-01 00:00', 0, 'a', 'north', -5, 0.1, false, 'old', X'05');
INSERT INTO g.latest VALUES ('2026-01-01 10:00', 'a', 'a1'), ('2026-01-01 10:00', 'b', 'b1'), ('2026-01-01 10:00', 'c', 'c1');
INSERT INTO h.m VALUES ('2026-01-01 10:00', 1, 10), ('2026-01-01 10:00', 2, 20);
FLUSH;
INSERT INTO g.keyed VALUES
  ('2026-01-01 10:00', 'a', 'east', 11, 11.5, false, 'replaced', X'0b'),
  ('2026-01-01 10:00', 'c', 'east', 0, 0.0, false, 'a lower version', X'00'),
  ('2026-01-01 11:00', 'e', 'west', 6, 6.5, true, 'first', X'06'),
  ('2026-01-01 11:00', 'e', 'west', 7, 7.5, true, 'second of one write', X'07');
INSERT INTO g.keyed (time, k, i) VALUES ('2026-01-01 10:00', 'd', 44);
ALTER MEASURE g.keyed ADD added INT;
INSERT INTO g.keyed (time, k, s, added) VALUES ('2026-01-01 11:00', 'f', '$(printf '%0300000d' 0)', 8);
INSERT INTO g.latest VALUES ('2026-01-01 11:00', 'a', 'a2'), ('2026-01-01 09:00', 'b', 'too old'), ('2026-01-01 11:00', 'd', 'd1');
INSERT INTO h.m VALUES ('2026-01-01 10:00', 2, 21), ('2026-01-01 11:00', 3, 30);
SQL
}

start playground --nodes 3 --data "$work/cluster"
load 2 1
kill -9 $(cat "$work"/cluster/node-*/pid)
kill $! && wait $! || true
rm "$work"/cluster/node-*/{pid,log} 2>/dev/null || true
jar --create --no-manifest --file "$target/cluster.zip" -C "$work/cluster" .

start serve --data "$work/server"
load 0 0
"$runfold" backup "$work/backup" --connect "$url"
jar --create --no-manifest --file "$target/backup.zip" -C "$work/backup" .
