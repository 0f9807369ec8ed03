"""What a section works with: it times work, checks the answers against each other, and judges targets."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Optional

from client import QueryError, Reply, Row, Skip
from postgres import Connection
from results import Figure, Results, Target, number, quantity
from server import Server
from spans import Shape
from tables import Tables
from works import SAME_ANSWER, Work, difference

# Where gputrace finds the spans.
TABLE, RESIDENT, COLD = "table", "resident", "not yet resident"

LEAST_MEMORY_LIMIT_MB = 16

# With fewer, an operation has too few spans on each side for a regression to be found.
LEAST_TRACE_SPANS = 200_000

# A resident span of a derived trace takes about 80 bytes, and the cache may fill three quarters of the limit.
LIMIT_A_TRACE_SPAN = 130


def wants_more(times: list[float]) -> bool:
    """Fast calls run for half a second, slower ones three times, and none again after four seconds."""
    total = sum(times)
    return total < 4000 if len(times) < 3 else total < 500 and len(times) < 101


def repeat(call: Callable[[bool], Reply]) -> tuple[list[float], list[Row]]:
    """The call's times and its first answer. Its argument says whether the rows are wanted."""
    first = call(True)
    times = [first.ms]
    while wants_more(times):
        times.append(call(False).ms)
    return times, first.rows


def evict(connection: Connection) -> None:
    """Empties the engine's cache, down to the least limit, and leaves the device open."""
    # The engine answers a call before it lets go of the job, whose chunks stay until then.
    deadline = time.monotonic() + 1
    while connection.value("SELECT jobs FROM gputrace_status()") != "0" and time.monotonic() < deadline:
        time.sleep(0.002)
    connection.run(f"SET LOCAL gputrace.memory_limit = '{LEAST_MEMORY_LIMIT_MB}MB'; SELECT FROM gputrace_status()")


class Bench:
    """The methods that measure return None for what failed or cannot be measured, having said so."""

    def __init__(self, server: Server, tables: Tables, results: Results, sizes: argparse.Namespace,
                 executors: list[str]) -> None:
        self.server = server
        self.tables = tables
        self.results = results
        self.executors = executors
        self.full = Shape(sizes.spans)
        self.tenth = Shape(sizes.spans // 10)
        self.traces = self.traces_of(sizes.spans)
        self.traces_in_rows = replace(self.traces_of(sizes.row_spans or sizes.spans // 10), has_attributes=True)
        self.most_traces = self.traces_of(sizes.growth_spans or sizes.spans)
        self.answers: dict[tuple[Shape, Work], tuple[str, list[Row]]] = {}
        self.figures: dict[tuple[Shape, Work, str], Optional[Figure]] = {}

    def traces_of(self, spans: int) -> Shape:
        """Those beyond the run's size have no attributes, so that a billion fit on a small disk."""
        return Shape(max(spans // 8 * 8, LEAST_TRACE_SPANS), whole_traces=True, has_attributes=spans <= self.full.spans)

    def connect(self, shape: Shape, executor: str) -> Connection:
        """With a memory limit under which the data set can be resident."""
        connection = self.server.connect(executor)
        if shape.whole_traces:
            limit = 2048 + max(shape.spans, self.traces.spans) * LIMIT_A_TRACE_SPAN // 2**20
            connection.run(f"SET gputrace.memory_limit = '{limit}MB'")
        return connection

    @contextmanager
    def surviving(self, what: str) -> Iterator[None]:
        """Lets the run go on after a failure."""
        try:
            yield
        except Skip as reason:
            print(f"skipped {what}: {reason}", flush=True)
        except Exception as error:
            self.results.add_failure(f"{what}: {error if isinstance(error, QueryError) else repr(error)}")
            self.server.await_recovery()

    def record(self, shape: Shape, work: str, by: str, runs: list[float], unit: str = "ms", note: str = "") -> Figure:
        runs = [round(run, 4) for run in runs]
        return self.results.add_figure(Figure(str(shape), work, by, statistics.median(runs), unit, runs, note))

    def check(self, shape: Shape, work: Work, by: str, rows: list[Row]) -> None:
        """Holds an answer to the first that anyone gave."""
        first_by, first_rows = self.answers.setdefault((shape, SAME_ANSWER.get(work, work)), (by, rows))
        if first_rows is rows:
            return
        if found := difference(work.columns, rows, first_rows):
            self.results.add_failure(f"{work.name} [{shape}]: {by} and {first_by} disagree: {found}")
        else:
            self.results.agreements += 1

    def once(self, shape: Shape, work: Work, by: str, measure: Callable[[], tuple[list[float], list[Row], str]]
             ) -> Optional[Figure]:
        """Sections share their figures, so that no slow rival runs twice."""
        key = (shape, work, by)
        if key not in self.figures:
            self.figures[key] = None
            with self.surviving(f"{work.name}, {by} [{shape}]"):
                times, rows, note = measure()
                self.figures[key] = self.record(shape, work.name, by, times, note=note)
                self.check(shape, work, by, rows)
        return self.figures[key]

    def query(self, shape: Shape, work: Work, form: str) -> str:
        """The work as a call of gputrace."""
        spans = self.tables.rows(shape) if form == TABLE else self.tables.packed(shape)
        baseline = self.tables.baseline(shape) if "{baseline}" in work.gputrace else None
        return work.gputrace.format(spans=spans, baseline=baseline)

    def gputrace(self, shape: Shape, work: Work, executor: str, form: str) -> Optional[Figure]:
        def measure() -> tuple[list[float], list[Row], str]:
            query = self.query(shape, work, form)
            with self.connect(shape, executor) as connection:
                def call(keep_rows: bool) -> Reply:
                    if form == COLD:
                        evict(connection)
                    return connection.run(query, keep_rows)

                if form == RESIDENT:
                    connection.run(query, keep_rows=False)
                times, rows = repeat(call)
                uploaded, resident, read_ms, engine_ms = (float(cell or 0) for cell in connection.row(
                    "SELECT chunks_uploaded, chunks_resident, read_ms, engine_ms FROM gputrace_last_run()"))
            if work.finding and [(row[0], row[-1]) for row in rows[:1]] != [(work.finding, "t")]:
                raise QueryError(f"the first finding is {rows[:1]}, not {work.finding}")
            if form == RESIDENT and uploaded:
                raise Skip(f"only {resident:.0f} of {uploaded + resident:.0f} chunks fit gputrace.memory_limit")
            if form == COLD and resident:
                raise Skip(f"{resident:.0f} chunks stay resident even under the least memory limit")
            return times, rows, f"read {number(read_ms)} ms, engine {number(engine_ms)} ms"

        return self.once(shape, work, f"{executor}, {form}", measure)

    def sql(self, shape: Shape, work: Work, serial: bool = False) -> Optional[Figure]:
        def measure() -> tuple[list[float], list[Row], str]:
            query = work.sql.format(spans=self.tables.rows(shape), baseline=self.tables.peers(shape))
            with self.server.connect() as connection:
                if serial:
                    connection.run("SET max_parallel_workers_per_gather = 0")
                plan = " ".join(row[0] or "" for row in connection.run(f"EXPLAIN {query}").rows)
                times, rows = repeat(lambda keep_rows: connection.run(query, keep_rows))
            return times, rows, "" if serial or "Gather" in plan else "the planner chose a serial plan"

        return self.once(shape, work, "serial SQL" if serial else "parallel SQL", measure)

    def duckdb(self, shape: Shape, work: Work, by: str = "DuckDB") -> Optional[Figure]:
        def measure() -> tuple[list[float], list[Row], str]:
            duckdb, rows, peers = self.tables.in_duckdb(shape)
            query = work.duckdb.format(spans=rows, baseline=peers)
            return *repeat(lambda keep_rows: duckdb.run(query, keep_rows)), ""

        return self.once(shape, work, by, measure) if self.tables.duckdb else None

    def each(self, shape: Shape, work: Work, form: str) -> dict[str, Optional[Figure]]:
        """By executor."""
        return {executor: self.gputrace(shape, work, executor, form) for executor in self.executors}

    def judge(self, name: str, ours: Optional[Figure], goal: str, verdict: Optional[tuple[str, float]]) -> None:
        figure, ratio = verdict or ("not measured", None)
        self.results.add_target(Target(name, ours.data if ours else str(self.full), goal, figure, ratio))

    def at_most(self, name: str, ours: Optional[Figure], bound: float, unit: str = "ms") -> None:
        self.judge(name, ours, f"at most {quantity(bound, unit)}",
                   (str(ours), bound / max(ours.value, 0.001)) if ours else None)

    def faster(self, name: str, ours: Optional[Figure], rival: Optional[Figure], whose: str, times: float) -> None:
        verdict = None
        if ours and rival:
            gain = rival.value / ours.value
            verdict = f"{ours} against {rival}, {number(gain)} times as fast", gain / times
        self.judge(name, ours, f"no slower than {whose}" if times == 1 else f"{times:g} times {whose}", verdict)

    def within(self, name: str, ours: Optional[Figure], other: Optional[Figure], what: str, times: float) -> None:
        verdict = None
        if ours and other:
            share = max(ours.value, 0.001) / max(other.value, 0.001)
            verdict = f"{ours} against {other}, {number(share)} times as much", times / share
        self.judge(name, ours, f"at most {times:g} times {what}", verdict)
