"""Regressions straight from a table, with a tenth of the spans."""

from harness import TABLE, Bench
from trace_works import DERIVED_HALVES, DERIVING, HALVES

ORDER = 5


def run(bench: Bench) -> None:
    shape = bench.traces_in_rows
    for executor, ours in bench.each(shape, HALVES, TABLE).items():
        bench.at_most(f"regressions from the table, {executor}", ours, 2000)
    bench.duckdb(shape, DERIVED_HALVES, DERIVING)
