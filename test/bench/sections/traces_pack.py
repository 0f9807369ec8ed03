"""Packing a table of traces with attributes beside copying it, at the size of --row-spans."""

from harness import Bench
from sections.pack import create, size
from trace_works import POD, having
from works import TEXT, Work

ORDER = 6

POD_COUNT = Work(
    "spans of one pod", (TEXT,),
    f"SELECT sum(span_count) FROM gputrace_aggregate({having('k8s.pod.name', f'pod-{POD}')})",
    f"SELECT count(*) FROM {{spans}} WHERE attributes ->> 'k8s.pod.name' = 'pod-{POD}'")


def run(bench: Bench) -> None:
    shape = bench.traces_in_rows
    rows = bench.tables.rows(shape)

    with bench.connect(shape, "cpu") as connection:
        copying = create(bench, shape, connection, "copied", f"TABLE {rows}", "CREATE TABLE AS")
        size(bench, shape, connection, "copied", "heap")
        packing = create(bench, shape, connection, "copied", f"SELECT * FROM gputrace_pack('{rows}')", "gputrace_pack")
        bench.faster("packing with attributes", packing, copying, "CREATE TABLE AS", 1)
        bench.at_most("packed size with attributes", size(bench, shape, connection, "copied", "packed"), 64, "bytes")

        bench.check(shape, POD_COUNT, "the rows", connection.run(POD_COUNT.sql.format(spans=rows)).rows)
        bench.check(shape, POD_COUNT, "the chunks", connection.run(POD_COUNT.gputrace.format(spans="copied")).rows)
        connection.run("DROP TABLE copied")
