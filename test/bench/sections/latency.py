"""A call on 1,000 spans: alone, and while a long job runs."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

from harness import RESIDENT, TABLE, Bench
from spans import Shape
from works import ANALYZE, SUMMARY

ORDER = 60

SMALL = Shape(1000, groups=20)
BUSY_SECONDS = 2


def times_beside(bench: Bench, executor: str, long_query: str) -> list[float]:
    """Of the small call, while another connection runs the long one again and again."""
    query = bench.query(SMALL, SUMMARY, TABLE)
    done = Event()
    with bench.server.connect(executor) as small, bench.server.connect(executor) as long:
        def keep_busy() -> None:
            while not done.is_set():
                long.run(long_query)

        small.run(query)
        times: list[float] = []
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(keep_busy)
            try:
                end = time.monotonic() + BUSY_SECONDS
                while time.monotonic() < end or len(times) < 20:
                    time.sleep(0.005)
                    reply = small.run(query)
                    times.append(reply.ms)
            finally:
                done.set()
            job.result()
    bench.check(SMALL, SUMMARY, f"{executor}, beside a long job", reply.rows)
    return times


def run(bench: Bench) -> None:
    bench.sql(SMALL, SUMMARY, serial=True)
    wide = replace(SUMMARY, name="summary with a baseline of 2,000 groups",
                   gputrace=SUMMARY.gputrace.replace("{baseline}", bench.tables.baseline(bench.full)))
    for executor in bench.executors:
        for work in SUMMARY, wide:
            bench.at_most(f"warm 1,000-span {work.name}, {executor}", bench.gputrace(SMALL, work, executor, TABLE), 3)

        # One keeps the executor busy, and the other every core.
        for work, form in (ANALYZE, RESIDENT), (SUMMARY, TABLE):
            beside = f"beside a long {work.name} ({form})"
            with bench.surviving(f"1,000-span call {beside}, {executor}"):
                bench.gputrace(bench.full, work, executor, form)
                times = times_beside(bench, executor, bench.query(bench.full, work, form))
                note = f"{len(times)} calls, median {statistics.median(times):.2f} ms, worst {max(times):.2f} ms"
                figure = bench.record(SMALL, f"summary {beside}, 95th percentile", f"{executor}, {TABLE}",
                                      [statistics.quantiles(times, n=20, method="inclusive")[-1]], note=note)
                bench.at_most(f"1,000-span call {beside}, 95th percentile, {executor}", figure, 20)
