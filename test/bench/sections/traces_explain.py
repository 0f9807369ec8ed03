"""Explaining resident traces by 8 attributes, with a pair and a second round, beside DuckDB's single tally."""

from harness import RESIDENT, Bench
from trace_works import EXPLAIN, PARTIAL

ORDER = 3


def run(bench: Bench) -> None:
    ours, duckdb = bench.each(bench.traces, EXPLAIN, RESIDENT), bench.duckdb(bench.traces, EXPLAIN, "DuckDB, one tally")
    bench.faster("explain, resident, vulkan", ours.get("vulkan"), duckdb, "DuckDB's single tally", 10)
    bench.faster("explain, resident, cpu", ours.get("cpu"), duckdb, "DuckDB's single tally", 1)
    bench.each(bench.traces, PARTIAL, RESIDENT)
