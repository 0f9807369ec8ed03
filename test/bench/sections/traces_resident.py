"""Regressions of one half of the resident traces against the other, beside DuckDB."""

from harness import RESIDENT, Bench
from trace_works import HALVES, STORED

ORDER = 1


def run(bench: Bench) -> None:
    ours, duckdb = bench.each(bench.traces, HALVES, RESIDENT), bench.duckdb(bench.traces, HALVES, STORED)
    rival = "DuckDB's histograms of a stored own time"
    bench.at_most("regressions, resident, vulkan", ours.get("vulkan"), 50)
    bench.faster("regressions, resident, vulkan", ours.get("vulkan"), duckdb, rival, 15)
    bench.faster("regressions, resident, cpu", ours.get("cpu"), duckdb, rival, 2)
