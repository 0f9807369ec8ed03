"""Regressions of one version against another, and the summary of one pod."""

from harness import RESIDENT, Bench
from trace_works import HALVES, ONE_POD, STORED, VERSIONS

ORDER = 2


def run(bench: Bench) -> None:
    shape = bench.traces

    unfiltered = bench.each(shape, HALVES, RESIDENT)
    for executor, filtered in bench.each(shape, VERSIONS, RESIDENT).items():
        bench.within(f"{VERSIONS.name}, {executor}", filtered, unfiltered[executor], "the unfiltered call", 1.3)
    bench.duckdb(shape, VERSIONS, STORED)

    ours, duckdb = bench.each(shape, ONE_POD, RESIDENT), bench.duckdb(shape, ONE_POD)
    bench.faster(f"{ONE_POD.name}, vulkan", ours.get("vulkan"), duckdb, "DuckDB", 5)
    bench.faster(f"{ONE_POD.name}, cpu", ours.get("cpu"), duckdb, "DuckDB", 1.5)
