"""Analyses straight from an ordinary table, beside parallel SQL."""

from harness import TABLE, Bench
from works import AGGREGATE, SUMMARY, TOP

ORDER = 30


def run(bench: Bench) -> None:
    for work, times in (SUMMARY, 3.5), (AGGREGATE, 2), (TOP, None):
        sql = bench.sql(bench.full, work)
        for executor, ours in bench.each(bench.full, work, TABLE).items():
            if times:
                bench.faster(f"{work.name} from the table, {executor}", ours, sql, "parallel SQL", times)
