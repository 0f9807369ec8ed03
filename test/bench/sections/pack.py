"""Packing a table into another beside copying it, and the space that each takes."""

from harness import Bench
from postgres import Connection
from results import Figure
from spans import Shape

# Early, so that the later sections use the chunks that it made.
ORDER = 10


def create(bench: Bench, shape: Shape, connection: Connection, table: str, query: str, by: str) -> Figure:
    connection.run(f"DROP TABLE IF EXISTS {table}")
    return bench.record(shape, "into a new table", by, [connection.run(f"CREATE UNLOGGED TABLE {table} AS {query}").ms])


def size(bench: Bench, shape: Shape, connection: Connection, table: str, by: str) -> Figure:
    total = int(connection.value(f"SELECT pg_total_relation_size('{table}')"))
    return bench.record(shape, "space for a span", by, [total / shape.spans], "bytes")


def run(bench: Bench) -> None:
    shape = bench.full
    rows, packed = bench.tables.rows(shape), f"{shape.name}_packed"

    with bench.server.connect() as connection:
        packing = create(bench, shape, connection, packed, f"SELECT * FROM gputrace_pack('{rows}')", "gputrace_pack")
        connection.run(f"VACUUM (ANALYZE) {packed}")
        bench.within("packed size", size(bench, shape, connection, packed, "packed"),
                     size(bench, shape, connection, rows, "heap"), "the heap", 0.5)
        copying = create(bench, shape, connection, "copied", f"TABLE {rows}", "CREATE TABLE AS")
        connection.run("DROP TABLE copied")
    bench.faster("packing the table", packing, copying, "CREATE TABLE AS", 1)
