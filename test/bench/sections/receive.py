"""gputrace receive beside COPY of the same rows, and its memory under ten times the load that it can store."""

import asyncio
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import otlp
from client import QueryError, Skip
from harness import Bench
from postgres import Connection
from results import Figure, number
from sections.memory import process_mb
from server import DATABASE
from spans import Shape

TABLE = "received"
MOST_SPANS = 5_000_000
ROUNDS = 3
CLIENTS_A_CONNECTION = 8
OVERLOAD = 12  # above ten, since the sender may fall behind; the figure says what it reached
OVERLOAD_SECONDS = 15
CONTENTS = f"SELECT count(*), sum(hashtextextended(span::text, 0)) FROM {TABLE} span"


@contextmanager
def durable(connection: Connection) -> Iterator[None]:
    """A throwaway server has fsync off, which would hide what each of the receiver's commits costs."""
    changes = ["SET fsync = on", "RESET fsync"] if connection.value("SHOW fsync") == "off" else []

    def change() -> None:
        if changes:
            connection.run(f"ALTER SYSTEM {changes.pop(0)}")
            connection.run("SELECT pg_reload_conf()")

    change()
    try:
        yield
    finally:
        change()


@contextmanager
def receiver(connections: int) -> Iterator[tuple[int, otlp.Sender]]:
    """Its process id, and a client of it."""
    command = ["gputrace", "receive", "-d", DATABASE, "--table", TABLE, "--http", "127.0.0.1:0", "--grpc", "off",
               "--connections", str(connections)]
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True) as process:
        try:
            if not process.stdout or not (line := process.stdout.readline()):
                log.seek(0)
                raise QueryError(log.read())
            yield process.pid, otlp.Sender(line.split()[-1])
        finally:
            process.terminate()


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return max(int(fields[11]) + int(fields[12]), 1) / os.sysconf("SC_CLK_TCK")


def empty(connection: Connection) -> None:
    connection.run(f"TRUNCATE {TABLE}, {TABLE}_batches")
    connection.run("CHECKPOINT")


def run_at_once(commands: list[str]) -> float:
    """Gives each to a psql of its own, and returns the seconds."""
    start = time.perf_counter()
    running = [subprocess.Popen(["psql", "-Xq", "-d", DATABASE, "-c", command]) for command in commands]
    if any([process.wait() for process in running]):
        raise QueryError("psql failed")
    return time.perf_counter() - start


def export(folder: str, spans: int, connections: int) -> list[str]:
    """Writes the rows to a file for each connection, and returns the commands that copy them back."""
    share = -(-spans // connections)
    run_at_once([f"\\copy (TABLE {TABLE} ORDER BY start_time OFFSET {part * share} LIMIT {share}) "
                 f"TO '{folder}/{part}' (FORMAT binary)" for part in range(connections)])
    return [f"\\copy {TABLE} FROM '{folder}/{part}' (FORMAT binary)" for part in range(connections)]


def rates(bench: Bench, connection: Connection, shape: Shape, bodies: list[bytes]) -> Figure:
    """The two take turns on one table, with its partitions and indexes. Returns the receiver's rate."""
    threads = bench.server.threads
    ours, copied, own_core, copies = [], [], [], list[str]()
    with receiver(threads) as (pid, sender), tempfile.TemporaryDirectory() as folder:
        for _ in range(ROUNDS):
            empty(connection)
            start, used = time.perf_counter(), cpu_seconds(pid)
            asyncio.run(sender.deliver(bodies, CLIENTS_A_CONNECTION * threads))
            ours.append(shape.spans / (time.perf_counter() - start))
            own_core.append(shape.spans / max(cpu_seconds(pid) - used, 0.01))
            contents = connection.row(CONTENTS)
            copies = copies or export(folder, shape.spans, threads)
            empty(connection)
            copied.append(shape.spans / run_at_once(copies))
            if int(contents[0]) != shape.spans or connection.row(CONTENTS) != contents:
                raise QueryError(f"of {shape.spans} spans the receiver stored {contents[0]}, or COPY stored others")
            bench.results.agreements += 1
        peak = process_mb(pid, "VmHWM")

    figure = bench.record(shape, "storing", "gputrace receive", ours, "spans/s", f"{threads} connections")
    rival = bench.record(shape, "storing", "binary COPY", copied, "spans/s")
    bench.record(shape, "storing, for each core", "gputrace receive", [rate / threads for rate in ours], "spans/s")
    bench.record(shape, "for a second of its own CPU", "gputrace receive", own_core, "spans")
    bench.record(shape, "peak memory", "gputrace receive", [peak], "MB")
    share = figure.value / rival.value
    bench.judge("receiving", figure, "80% of COPY's rate", (f"{figure} against {rival}, {share:.0%}", share / 0.8))
    return figure


def overload(bench: Bench, connection: Connection, shape: Shape, bodies: list[bytes], rate: float) -> None:
    empty(connection)
    seconds = min(OVERLOAD_SECONDS, ROUNDS * shape.spans / rate)
    with receiver(bench.server.threads) as (pid, sender):
        start = time.perf_counter()
        statuses, taken = asyncio.run(sender.flood(bodies, OVERLOAD * rate / otlp.BATCH_SPANS, seconds))
        elapsed = time.perf_counter() - start
        peak = process_mb(pid, "VmHWM")
    stored = int(connection.value(f"SELECT count(*) FROM {TABLE}"))
    if stored < statuses.count(200) * (otlp.BATCH_SPANS + 1) or set(statuses) - {200, 503, None}:
        raise QueryError(f"under overload {stored} spans were stored, and the answers were {set(statuses)}")
    offered = len(statuses) * otlp.BATCH_SPANS / taken / rate
    note = f"{number(offered)} times its rate for {number(taken)} s; {statuses.count(200)} of {len(statuses)} batches taken"
    bench.record(shape, "peak memory under overload", "gputrace receive", [peak], "MB", note)
    bench.record(shape, "storing under overload", "gputrace receive", [stored / elapsed], "spans/s")


def run(bench: Bench) -> None:
    if not shutil.which("gputrace") or not shutil.which("psql"):
        raise Skip("gputrace and psql must be on PATH")
    bodies = list(otlp.batches(min(bench.tenth.spans, MOST_SPANS) // otlp.BATCH_SPANS))
    shape = Shape(len(bodies) * otlp.BATCH_SPANS)
    with bench.server.connect() as connection, durable(connection):
        try:
            overload(bench, connection, shape, bodies, rates(bench, connection, shape, bodies).value)
        finally:
            connection.run(f"DROP TABLE IF EXISTS {TABLE}, {TABLE}_batches")
