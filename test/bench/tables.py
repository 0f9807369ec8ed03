"""Makes a data set's tables when they are first asked for. Each method returns a table's name."""

import csv
import tempfile
import time
from collections.abc import Callable
from typing import Optional

from client import Skip, literal
from duck import DuckDB
from postgres import Connection
from server import Server
from spans import Shape, duckdb_spans, postgres_spans
from traces import ATTRIBUTE_SETS, DIGITS, LETTERS, duckdb_traces, postgres_traces, traces_an_hour

# Small enough that parallel inserts leave the table nearly in order of time, as a collector would.
INSERT_SPANS = 50_000
CHUNK_SPANS = 2**20

# Traces are packed by the hour, or in parts of this many, which fit the work_mem below.
PACKED_TRACES = 525_000

# The planner cannot tell how many rows a generating query joins, and would sort them all.
INSERT_SETTINGS = "SET work_mem = '1GB'; SET enable_mergejoin = off; SET enable_nestloop = off"

# Below this, no one would ask for parallel workers.
PARALLEL_SPANS = 10_000


def slices(shape: Shape, size: int) -> list[str]:
    return [postgres_spans(shape, first, min(first + size, shape.spans)) for first in range(0, shape.spans, size)]


def minutes(shape: Shape) -> list[str]:
    count = shape.seconds // 60
    return [postgres_spans(shape, shape.spans * i // count, shape.spans * (i + 1) // count) for i in range(count)]


class Tables:
    def __init__(self, server: Server, duckdb: Optional[DuckDB]) -> None:
        self.server = server
        self.duckdb = duckdb

    def exists(self, name: str) -> bool:
        """A crash empties unlogged tables, so an empty one does not count."""
        with self.server.connect() as connection:
            return (connection.value(f"SELECT to_regclass('{name}') IS NOT NULL") == "t"
                    and connection.value(f"SELECT EXISTS (TABLE {name})") == "t")

    def provide(self, name: str, fill: Callable[[Connection, str], object]) -> str:
        """Has fill() create a table if there is none. It gets its name only when it is whole."""
        if not self.exists(name):
            start = time.monotonic()
            with self.server.connect() as connection:
                draft = f"{name}_draft"
                connection.run(f"SET statement_timeout = 0; DROP TABLE IF EXISTS {name}, {draft}")
                fill(connection, draft)
                connection.run(f"VACUUM (ANALYZE) {draft}")
                connection.run(f"ALTER TABLE {draft} RENAME TO {name}")
            announce(name, start)
        return name

    def derived(self, name: str, query: Callable[[], str]) -> str:
        return self.provide(name, lambda connection, to: connection.run(f"CREATE UNLOGGED TABLE {to} AS {query()}"))

    def insert(self, connection: Connection, table: str, queries: list[str]) -> None:
        connection.run(f"CREATE UNLOGGED TABLE {table} AS {queries[0]} WITH NO DATA")
        self.server.run_in_parallel(f"{INSERT_SETTINGS}; INSERT INTO {table} {query}" for query in queries)

    def trace_slices(self, shape: Shape, size: int) -> list[str]:
        """Queries for up to this many traces each, none of which reaches into another hour."""
        sets = self.derived("attribute_sets", lambda: ATTRIBUTE_SETS)
        hourly, count = traces_an_hour(shape), shape.spans // 8
        firsts = [first for hour in range(0, count, hourly) for first in range(hour, min(hour + hourly, count), size)]
        return [postgres_traces(shape, first, end, sets) for first, end in zip(firsts, [*firsts[1:], count])]

    def rows(self, shape: Shape) -> str:
        def fill(connection: Connection, to: str) -> None:
            self.insert(connection, to, self.trace_slices(shape, INSERT_SPANS // 8) if shape.whole_traces
                        else slices(shape, INSERT_SPANS))
            # Without it the planner expects far too many groups, and aggregates them serially.
            connection.run(f"CREATE STATISTICS {shape.name}_keys (ndistinct) ON service, operation FROM {to}")

        name = self.provide(f"{shape.name}_rows", fill)
        if shape.spans >= PARALLEL_SPANS:
            with self.server.connect() as connection:
                connection.run(f"ALTER TABLE {name} SET (parallel_workers = {self.server.workers})")
        return name

    def packed(self, shape: Shape) -> str:
        def fill(connection: Connection, to: str) -> None:
            if shape.whole_traces:
                parts = self.trace_slices(shape, PACKED_TRACES)
            else:
                parts = minutes(shape) if shape.by_minute else slices(shape, CHUNK_SPANS)
            self.insert(connection, to, [f"SELECT * FROM gputrace_pack({literal(part)})" for part in parts])

        return self.provide(f"{shape.name}_packed", fill)

    def baseline(self, shape: Shape) -> str:
        """The spans' own groups, as gputrace_aggregate returns them."""

        def query() -> str:
            source = self.rows(shape) if self.exists(f"{shape.name}_rows") else self.packed(shape)
            return f"SELECT * FROM gputrace_aggregate('{source}')"

        return self.derived(f"{shape.name}_baseline", query)

    def peers(self, shape: Shape) -> str:
        """The baseline made ready for plain SQL: narrow, rounded to real, and with the floor applied."""
        return self.derived(f"{shape.name}_peers", lambda: f"""
            SELECT service, operation, duration_mean::real AS mean,
                greatest(duration_stddev::real, 0.001::real) AS deviation, error_rate::real AS rate
            FROM {self.baseline(shape)}""")

    def in_duckdb(self, shape: Shape) -> tuple[DuckDB, str, str]:
        """With the names of its spans and of its peers."""
        if not self.duckdb:
            raise Skip("there is no DuckDB")
        rows, peers = f"{shape.name}_rows", f"{shape.name}_peers"
        if rows not in self.duckdb.tables:
            with self.server.connect() as connection:
                groups = connection.run(f"""
                    SELECT translate(split_part(operation, '/', 2), '{LETTERS}', '{DIGITS}'), mean, deviation, rate
                    FROM {self.peers(shape)}""").rows
            count, spans = (shape.spans // 8, duckdb_traces) if shape.whole_traces else (shape.spans, duckdb_spans)
            start = time.monotonic()
            with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
                csv.writer(file).writerows(groups)
                file.flush()
                # range() runs on one thread; a scan of a table runs on all.
                self.duckdb.run(f"""
                    CREATE OR REPLACE TABLE {peers} AS FROM read_csv({literal(file.name)}, header = false,
                        columns = {{key: 'integer', mean: 'real', deviation: 'real', rate: 'real'}});
                    CREATE OR REPLACE TABLE numbers AS FROM range({count}) r(n);
                    CREATE OR REPLACE TABLE {rows} AS {spans(shape, "numbers")};
                    DROP TABLE numbers""")
            self.duckdb.tables.add(rows)
            announce(f"{rows} in DuckDB", start)
        return self.duckdb, rows, peers


def announce(what: str, start: float) -> None:
    seconds = time.monotonic() - start
    if seconds >= 1:
        print(f"        (made {what} in {seconds:.1f} s)", flush=True)
