"""Packing a table into another beside copying it, and the space that each takes."""

from harness import Bench
from postgres import Connection
from results import Figure

# First, so that the other sections use the chunks that it made.
ORDER = 10


def run(bench: Bench) -> None:
    shape = bench.full
    rows, packed = bench.tables.rows(shape), f"{shape.name}_packed"

    def create(connection: Connection, table: str, query: str, by: str) -> Figure:
        connection.run(f"DROP TABLE IF EXISTS {table}")
        return bench.record(shape, "into a new table", by,
                            [connection.run(f"CREATE UNLOGGED TABLE {table} AS {query}").ms])

    def size(connection: Connection, table: str, by: str) -> Figure:
        size = int(connection.value(f"SELECT pg_total_relation_size('{table}')"))
        return bench.record(shape, "space for a span", by, [size / shape.spans], "bytes")

    with bench.server.connect() as connection:
        packing = create(connection, packed, f"SELECT * FROM gputrace_pack('{rows}')", "gputrace_pack")
        connection.run(f"VACUUM (ANALYZE) {packed}")
        bench.within("packed size", size(connection, packed, "packed"), size(connection, rows, "heap"), "the heap", 0.5)
        copying = create(connection, "copied", f"TABLE {rows}", "CREATE TABLE AS")
        connection.run("DROP TABLE copied")
    bench.faster("packing the table", packing, copying, "CREATE TABLE AS", 1)
