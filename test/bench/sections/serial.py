"""A summary and all rows of gputrace_score beside serial SQL, on at most 10M spans."""

from harness import TABLE, Bench
from works import ALL_ROWS, SUMMARY

ORDER = 50


def run(bench: Bench) -> None:
    shape = bench.full.resized(min(bench.full.spans, 10_000_000))
    for work, times in (SUMMARY, 3), (ALL_ROWS, 1):
        sql = bench.sql(shape, work, serial=True)
        for executor, ours in bench.each(shape, work, TABLE).items():
            bench.faster(f"{work.name} from the table, {executor}", ours, sql, "serial SQL", times)
