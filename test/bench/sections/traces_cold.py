"""Regressions with nothing resident, beside DuckDB deriving self time."""

from harness import COLD, Bench
from trace_works import DERIVED_HALVES, DERIVING, HALVES

ORDER = 4


def run(bench: Bench) -> None:
    figures, duckdb = bench.each(bench.traces, HALVES, COLD), bench.duckdb(bench.traces, DERIVED_HALVES, DERIVING)
    for executor, ours in figures.items():
        bench.faster(f"regressions, {COLD}, {executor}", ours, duckdb, "DuckDB deriving self time", 1)
