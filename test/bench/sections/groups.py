"""20, 2,000 and 200,000 groups, with a tenth of the spans."""

from dataclasses import replace

from harness import RESIDENT, TABLE, Bench
from works import AGGREGATE, EXACT_PERCENTILES, SUMMARY

ORDER = 90


def run(bench: Bench) -> None:
    for groups in 20, 2000, 200_000:
        shape = replace(bench.tenth, groups=groups)
        for work in SUMMARY, AGGREGATE:
            bench.sql(shape, work)
            bench.duckdb(shape, work)
            for form in RESIDENT, TABLE:
                bench.each(shape, work, form)

    shape = replace(bench.tenth, groups=200_000)
    for executor, ours in bench.each(shape, SUMMARY, RESIDENT).items():
        bench.faster(f"summary with 200,000 groups, {executor}", ours, bench.duckdb(shape, SUMMARY), "DuckDB", 2)

    bench.sql(bench.tenth, EXACT_PERCENTILES)
    bench.each(bench.tenth, EXACT_PERCENTILES, RESIDENT)
