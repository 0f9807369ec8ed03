"""A summary of chunks that are not yet resident, beside parallel SQL."""

from harness import COLD, Bench
from works import SUMMARY

ORDER = 40


def run(bench: Bench) -> None:
    sql = bench.sql(bench.full, SUMMARY)
    for executor, ours in bench.each(bench.full, SUMMARY, COLD).items():
        bench.faster(f"summary, not yet resident, {executor}", ours, sql, "parallel SQL", 3)
