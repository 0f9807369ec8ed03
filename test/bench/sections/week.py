"""A week of chunks, one a minute, with a tenth of the spans; and a baseline that slides over them."""

from dataclasses import replace

from client import literal
from harness import RESIDENT, Bench
from spans import FIRST_START, Shape
from works import AGGREGATE, SUMMARY, TOP

ORDER = 70

MINUTES = 7 * 24 * 60


def slide(bench: Bench, shape: Shape, executor: str) -> None:
    """Aggregates six days, each time five minutes later."""
    packed = bench.tables.packed(shape)
    work = replace(AGGREGATE, name="aggregate of a sliding window")
    with bench.server.connect(executor) as connection:
        connection.run("SET gputrace.enable_reuse = on")
        times = []
        for step in range(12):
            since = f"{FIRST_START} + interval '{5 * step} minutes'"
            source = f"SELECT chunk FROM {packed} WHERE first_start BETWEEN {since} AND {since} + interval '6 days'"
            query = work.gputrace.replace("'{spans}'", literal(source))
            reply = connection.run(query)
            times.append(reply.ms)
        bench.record(shape, work.name, f"{executor}, {RESIDENT}", times[1:])
        connection.run("SET gputrace.enable_reuse = off")
        bench.check(shape, work, f"{executor}, afresh", connection.run(query).rows)
        bench.check(shape, work, f"{executor}, sliding", reply.rows)


def run(bench: Bench) -> None:
    shape = Shape(max(bench.tenth.spans, MINUTES), by_minute=True)
    for work in SUMMARY, TOP, AGGREGATE:
        bench.duckdb(shape, work)
        for executor, ours in bench.each(shape, work, RESIDENT).items():
            bench.at_most(f"{work.name} of 10,080 resident chunks, {executor}", ours, 100)
    for executor in bench.executors:
        slide(bench, shape, executor)
