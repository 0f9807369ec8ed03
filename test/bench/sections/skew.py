"""One operation with 90% of the spans."""

from dataclasses import replace

from harness import RESIDENT, Bench
from works import AGGREGATE, ANALYZE, PERCENTILES, SUMMARY

ORDER = 80


def run(bench: Bench) -> None:
    skewed = replace(bench.full, skewed=True)
    for work in SUMMARY, AGGREGATE:
        bench.duckdb(skewed, work)
        bench.each(skewed, work, RESIDENT)
    for work in PERCENTILES, ANALYZE:
        uniform = bench.each(bench.full, work, RESIDENT)
        for executor, ours in bench.each(skewed, work, RESIDENT).items():
            bench.within(f"{work.name} with a 90% operation, {executor}", ours, uniform[executor], "uniform", 2)
