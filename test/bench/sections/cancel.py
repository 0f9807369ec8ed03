"""How soon a cancel or a statement_timeout ends a call; and how soon an absurd timeline is refused."""

import time
from typing import Optional

from client import QueryError, Skip
from harness import COLD, RESIDENT, TABLE, Bench, evict
from postgres import QUERY_CANCELED, Connection
from spans import Shape
from works import ALL_ROWS, ANALYZE, SUMMARY, Work

ORDER = 120

DELAYS_MS = (10, 40, 150, 600)
PROGRAM_LIMIT_EXCEEDED = "54000"


def failure_time(connection: Connection, sqlstate: str) -> Optional[float]:
    """When the running query failed as it should, or None if it finished."""
    try:
        connection.receive(keep_rows=False)
    except QueryError as error:
        if error.sqlstate != sqlstate:
            raise
        return time.perf_counter()
    return None


def lateness(connection: Connection, query: str, delay: int, by_timeout: bool) -> Optional[float]:
    """Milliseconds from when the query should have ended to when it did."""
    if by_timeout:
        connection.send(f"SET LOCAL statement_timeout = {delay}; {query}")
        due = connection.sent_at + delay / 1000
    else:
        connection.send(query)
        finished = connection.wait(delay / 1000)
        due = time.perf_counter()
        if not finished:
            connection.cancel()
    ended = failure_time(connection, QUERY_CANCELED)
    return ended and (ended - due) * 1000


def judge(bench: Bench, shape: Shape, name: str, executor: str, form: str, times: list[Optional[float]]) -> None:
    late = [ms for ms in times if ms is not None]
    if not late:
        raise Skip("every call finished first")
    figure = bench.record(shape, f"slowest cancel of {name}", f"{executor}, {form}", [max(late)],
                          note=f"{len(late)} interrupted")
    bench.at_most(f"cancel of {name} ({form}), {executor}", figure, 100)


def interrupt(bench: Bench, executor: str, work: Work, form: str) -> None:
    query = bench.query(bench.full, work, form)
    times = []
    with bench.server.connect(executor) as connection:
        if form == RESIDENT:
            connection.run(query)
            # Small passes make the computing last long enough to interrupt.
            connection.run("SET gputrace.max_rows_per_pass = 256")
        for index, delay in enumerate(DELAYS_MS):
            if form == COLD:
                evict(connection)
            times.append(lateness(connection, query, delay, by_timeout=index % 2 == 1))
    judge(bench, bench.full, work.name, executor, form, times)


def refuse(bench: Bench, executor: str) -> None:
    shape = bench.full
    query = f"""SELECT count(*) FROM gputrace_timeline(
        '{bench.tables.packed(shape)}', '{bench.tables.baseline(shape)}', '1 microsecond')"""
    with bench.server.connect(executor) as connection:
        connection.send(query)
        ended = failure_time(connection, PROGRAM_LIMIT_EXCEEDED)
        if not ended:
            raise QueryError("it was not refused")
        bench.record(shape, "refusing a timeline by the microsecond", executor, [(ended - connection.sent_at) * 1000])


def run(bench: Bench) -> None:
    for executor in bench.executors:
        for work, form in (SUMMARY, TABLE), (ALL_ROWS, TABLE), (SUMMARY, COLD), (ANALYZE, RESIDENT):
            with bench.surviving(f"cancel of {work.name} ({form}), {executor}"):
                interrupt(bench, executor, work, form)
        with bench.surviving(f"refusing a timeline, {executor}"):
            refuse(bench, executor)
