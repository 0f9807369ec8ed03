"""Each analysis of resident chunks, beside DuckDB."""

from harness import RESIDENT, Bench
from works import AGGREGATE, ANALYZE, HISTOGRAM, PERCENTILES, SUMMARY, TIMELINE, TOP

ORDER = 20


def run(bench: Bench) -> None:
    shape = bench.full

    duckdb, ours = bench.duckdb(shape, SUMMARY), bench.each(shape, SUMMARY, RESIDENT)
    bench.at_most("summary, resident, vulkan", ours.get("vulkan"), 5)
    bench.faster("summary, resident, vulkan", ours.get("vulkan"), duckdb, "DuckDB", 100)
    bench.faster("summary, resident, cpu", ours.get("cpu"), duckdb, "DuckDB", 25)

    bench.duckdb(shape, TOP)
    bench.at_most("top 100, resident, vulkan", bench.each(shape, TOP, RESIDENT).get("vulkan"), 10)

    duckdb, ours = bench.duckdb(shape, PERCENTILES), bench.each(shape, PERCENTILES, RESIDENT)
    name = "first aggregate with percentiles, resident"
    bench.at_most(f"{name}, vulkan", ours.get("vulkan"), 30)
    bench.faster(f"{name}, vulkan", ours.get("vulkan"), duckdb, "DuckDB's approx_quantile", 100)
    bench.faster(f"{name}, cpu", ours.get("cpu"), duckdb, "DuckDB's approx_quantile", 10)

    bench.at_most("analyze, resident, vulkan", bench.each(shape, ANALYZE, RESIDENT).get("vulkan"), 40)

    bench.duckdb(shape, AGGREGATE)
    for work in AGGREGATE, TIMELINE, HISTOGRAM:
        bench.each(shape, work, RESIDENT)
