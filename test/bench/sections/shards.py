"""Four shards against one on its quarter of the spans, and the bytes that cross the network."""

import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from client import QueryError, Skip, literal
from harness import Bench, repeat
from postgres import Connection
from relay import RELAY_PORT, SERVER_PORT, Relay
from server import postgresql_conf
from spans import Shape, postgres_spans
from tables import INSERT_SPANS

SHARDS = 4
CANNOT_BE_SHARDS = 3

# Making the spans is most of this section's time.
MOST_SPANS = 64_000_000

# What a shard sends for a group is of one size, but for its sketch, which fills until it has the buckets that the
# group's durations span.
FLAT, FILLING = 1.1, 2


class Question(NamedTuple):
    name: str
    select: str
    function: str
    arguments: str  # {spans} is the table; {baseline} introduces the stored baseline
    growth: float


AGGREGATE = Question("aggregate", "sum(span_count)", "aggregate", "'{spans}'", FILLING)
SUMMARY = Question("summary", "anomaly_count", "score_summary", "'{spans}', {baseline} => 'baseline'", FLAT)
TOP = Question("top 100", "max(score)", "anomalies", "'{spans}', {baseline} => 'baseline', top => 100", FLAT)
COMPARE = Question("compare", "sum(current_count)", "compare", "'{spans}', {baseline} => 'baseline'", FLAT)
REGRESSIONS = Question("regressions", "sum(current_count)", "regressions",
                       "'{spans}', {baseline} => 'profiles', measure => 'duration'", FILLING)
QUESTIONS = AGGREGATE, SUMMARY, TOP, COMPARE, REGRESSIONS


def of_shard(question: Question, shape: Shape) -> str:
    arguments = question.arguments.format(spans=shape.name, baseline="baseline")
    return f"SELECT {question.select} FROM gputrace_{question.function}({arguments})"


def of_cluster(question: Question, shape: Shape, cluster: str) -> str:
    arguments = question.arguments.format(spans=shape.name, baseline="local_baseline")
    return f"SELECT {question.select} FROM gputrace_cluster_{question.function}('{cluster}', {arguments})"


def address(host: str, port: int = SERVER_PORT) -> str:
    return f"host='{host}' port={port} dbname=postgres"


def connect(host: str) -> Connection:
    return Connection(f"{address(host)} user=postgres")


@contextmanager
def running_shards(spans: int, processes: int) -> Iterator[list[str]]:
    """Their hosts. Each computes on its own share of the CPU, since shards would not share a GPU."""
    settings = postgresql_conf(spans // SHARDS, processes) + [
        f"max_parallel_workers_per_gather = {processes - 1}", f"gputrace.cpu_threads = {processes}",
        "gputrace.executor = cpu", "work_mem = 64MB", "client_min_messages = warning"]
    with subprocess.Popen([Path(__file__).parents[1] / "shards", str(SHARDS), *settings],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as script:
        assert script.stdout
        hosts = [script.stdout.readline().strip() for _ in range(SHARDS)]
        if all(hosts):
            yield hosts
        elif script.wait() == CANNOT_BE_SHARDS:
            raise Skip("the PostgreSQL on PATH lacks PL/Proxy or gputrace_cluster")
        else:
            raise QueryError("the shards did not start")


def fill(hosts: list[str], shape: Shape, processes: int) -> None:
    """Gives each shard a quarter of the traces."""
    def everywhere(statements: list[tuple[str, str]]) -> None:
        def execute(statement: tuple[str, str]) -> None:
            with connect(statement[0]) as connection:
                connection.run(statement[1])

        with ThreadPoolExecutor(SHARDS * processes) as pool:
            list(pool.map(execute, statements))

    quarter = shape.spans // SHARDS
    step = 5 * INSERT_SPANS
    everywhere([(host, f"CREATE UNLOGGED TABLE {shape.name} WITH (parallel_workers = {processes - 1})"
                       f" AS {postgres_spans(shape, 0, 1)} WITH NO DATA") for host in hosts])
    everywhere([(host, f"SET jit = off; INSERT INTO {shape.name} "
                       + postgres_spans(shape, n * quarter + first, n * quarter + min(first + step, quarter)))
                for first in range(0, quarter, step) for n, host in enumerate(hosts)])
    everywhere([(host, f"VACUUM (ANALYZE) {shape.name}") for host in hosts])


def define(coordinator: Connection, cluster: str, hosts: list[str], port: int) -> None:
    options = ", ".join(f"p{n} {literal(address(host, port))}" for n, host in enumerate(hosts))
    coordinator.run(f"""
        CREATE EXTENSION IF NOT EXISTS gputrace_cluster CASCADE; DROP SERVER IF EXISTS {cluster} CASCADE;
        CREATE SERVER {cluster} FOREIGN DATA WRAPPER plproxy OPTIONS ({options});
        CREATE USER MAPPING FOR CURRENT_USER SERVER {cluster} OPTIONS (user 'postgres')""")


def store_baselines(coordinator: Connection, shards: list[Connection], shape: Shape) -> None:
    """The same tables on every server, so that a shard can be asked alone."""
    for table, call in (("baseline", f"aggregate('direct', '{shape.name}')"),
                        ("profiles", f"profile('direct', '{shape.name}', 'duration')")):
        coordinator.run(f"CREATE TEMP TABLE {table} AS SELECT * FROM gputrace_cluster_{call}")
        rows = coordinator.value(f"SELECT array_agg(t) FROM {table} t")
        columns = coordinator.value(f"""
            SELECT string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0""")
        for shard in shards:
            shard.run(f"""CREATE TABLE {table} ({columns});
                          INSERT INTO {table} SELECT * FROM unnest({literal(rows)}::{table}[])""")


def time_question(bench: Bench, coordinator: Connection, shards: list[Connection], question: Question, shape: Shape,
                  processes: int) -> None:
    each = f"{processes} process{'es' * (processes > 1)}"

    # This says what the cluster must answer, and what the shards lose by sharing a host.
    for shard in shards:
        shard.send(of_shard(question, shape))
    replies = [shard.receive() for shard in shards]
    bench.record(shape, question.name, f"{SHARDS} shards of {each} with no coordinator", [max(reply.ms for reply in replies)])
    parts = [float(reply.rows[0][0] or "nan") for reply in replies]
    expected = max(parts) if question is TOP else sum(parts)

    times, _ = repeat(lambda keep_rows: shards[0].run(of_shard(question, shape)))
    one = bench.record(shape, question.name, f"one shard of {each} on its quarter", times)
    times, rows = repeat(lambda keep_rows: coordinator.run(of_cluster(question, shape, "direct")))
    ours = bench.record(shape, question.name, f"{SHARDS} shards of {each}", times)
    bench.within(f"{question.name} on {SHARDS} shards", ours, one, "one shard's time for its quarter", 1.5)
    if float(rows[0][0] or "nan") == expected:
        bench.results.agreements += 1
    else:
        bench.results.add_failure(f"{question.name} on shards: {question.select} is {rows[0][0]}, not {expected}")


def count_bytes(bench: Bench, coordinator: Connection, relays: list[Relay], question: Question, shapes: list[Shape]) -> None:
    figures = []
    for shape in shapes:
        before = sum(relay.passed for relay in relays)
        coordinator.run(of_cluster(question, shape, "counted"))
        passed = sum(relay.passed for relay in relays) - before
        figures.append(bench.record(shape, f"traffic of {question.name}", f"{SHARDS} shards", [passed / 1000], "kB",
                                    f"{passed / SHARDS / shape.groups:.0f} bytes for each group and shard"))
    bench.within(f"growth of the traffic of {question.name}", figures[1], figures[0], "a tenth's", question.growth)


def run(bench: Bench) -> None:
    # A multiple that leaves whole traces in a tenth's quarter.
    full = Shape(min(bench.full.spans, MOST_SPANS) // 8000 * 8000)
    tenth = full.resized(full.spans // 10)
    processes = max(bench.server.threads // SHARDS, 1)

    with running_shards(full.spans, processes) as hosts, ExitStack() as cleanup:
        relays = [cleanup.enter_context(closing(Relay(host))) for host in hosts]
        shards = [cleanup.enter_context(connect(host)) for host in hosts]
        coordinator = cleanup.enter_context(bench.server.connect())
        for shape in tenth, full:
            fill(hosts, shape, processes)
        define(coordinator, "direct", hosts, SERVER_PORT)
        define(coordinator, "counted", hosts, RELAY_PORT)
        store_baselines(coordinator, shards, tenth)

        for question in QUESTIONS:
            # A profile is read by one process, which would take too long for all the spans.
            time_question(bench, coordinator, shards, question, tenth if question is REGRESSIONS else full, processes)
        # Connecting is not counted.
        coordinator.run(of_cluster(SUMMARY, tenth, "counted"))
        for question in QUESTIONS:
            count_bytes(bench, coordinator, relays, question, [tenth, full])
