"""The peak private memory of backends, and the engine's memory under a limit that the spans exceed."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from client import Skip
from harness import COLD, LEAST_MEMORY_LIMIT_MB, TABLE, Bench, evict
from postgres import Connection
from server import DATABASE
from spans import Shape
from works import AGGREGATE, ALL_ROWS, SUMMARY, TEXT, TOP, Work

ORDER = 110

MB = 2**20
KEY_BYTES = len("svc-39" "GET /199999")
PACK = Work("packing", (TEXT,), "SELECT sum(span_count) FROM gputrace_pack('{spans}')")


def process_mb(pid: object, *fields: str) -> float:
    """The sum of some lines of a process's status, or 0 if it has ended."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return 0
    return sum(int(line.split()[1]) for line in lines if line.startswith(fields)) / 1024


def require_local(connection: Connection) -> None:
    title = Path(f"/proc/{connection.pid}/cmdline")
    if not title.exists() or DATABASE.encode() not in title.read_bytes():
        raise Skip("the server's processes cannot be seen from here")


def watch(connection: Connection, query: str, sample: Callable[[], list[float]]) -> list[float]:
    """Starts a query and returns the peak of each measure, sampled every few milliseconds until it has ended."""
    connection.send(query)
    samples = [sample()]
    while not connection.wait(0.003):
        samples.append(sample())
    return [max(measure) for measure in zip(*samples, sample())]


def backend(bench: Bench, shape: Shape, work: Work, form: str) -> None:
    """The largest of the backend and its parallel workers. The executor plays no part in that."""
    executor = bench.executors[0]
    query = bench.query(shape, work, form)
    with bench.server.connect(executor) as connection, bench.server.connect() as observer:
        require_local(connection)
        if form == COLD:
            evict(connection)
        family = f"SELECT pid FROM pg_stat_activity WHERE {connection.pid} IN (pid, leader_pid)"
        (peak,) = watch(connection, query,
                        lambda: [max(process_mb(pid, "RssAnon") for (pid,) in observer.run(family).rows)])
        bench.check(shape, work, f"{executor}, watched", connection.receive().rows)
    figure = bench.record(shape, f"backend's memory in {work.name}", f"{executor}, {form}", [peak], "MB")
    bound = 256 + shape.groups * (200 + KEY_BYTES) / MB
    bench.at_most(f"backend's memory in {work.name} ({form})", figure, bound, "MB")


def engine(bench: Bench, executor: str, form: str) -> None:
    """By its own account, on the host and on the device, and by what its process gained."""
    shape = bench.full
    limit = max(LEAST_MEMORY_LIMIT_MB, 2 * shape.spans // MB)  # a resident span takes four times that
    query = bench.query(shape, SUMMARY, form)
    with bench.server.connect(executor) as connection, bench.server.connect(executor) as observer:
        require_local(connection)
        evict(observer)
        for each in connection, observer:
            each.run(f"SET gputrace.memory_limit = '{limit}MB'")
        pid = observer.value("SELECT engine_pid FROM gputrace_status()")
        before = process_mb(pid, "RssAnon", "RssShmem")
        account = "SELECT greatest(host_memory, device_memory) FROM gputrace_status()"
        held, process = watch(connection, query, lambda: [
            int(observer.value(account)) / MB, process_mb(pid, "RssAnon", "RssShmem")])
        bench.check(shape, SUMMARY, f"{executor}, under a limit", connection.receive().rows)
    for what, value in ("engine's memory", held), ("growth of the engine's process", max(process - before, 0)):
        figure = bench.record(shape, f"{what} under a limit of {limit} MB", f"{executor}, {form}", [value], "MB")
        bench.at_most(f"{what} ({form}), {executor}", figure, limit, "MB")


def run(bench: Bench) -> None:
    many_groups = replace(bench.tenth, groups=200_000)
    for shape, work, form in [
        (bench.tenth, SUMMARY, TABLE), (bench.full, SUMMARY, TABLE), (bench.full, SUMMARY, COLD),
        (bench.full, TOP, TABLE), (bench.tenth, ALL_ROWS, TABLE), (bench.tenth, PACK, TABLE),
        (many_groups, SUMMARY, TABLE), (many_groups, AGGREGATE, TABLE),
    ]:
        with bench.surviving(f"backend's memory in {work.name} ({form}) [{shape}]"):
            backend(bench, shape, work, form)
    for executor in bench.executors:
        for form in COLD, TABLE:
            with bench.surviving(f"engine's memory ({form}), {executor}"):
                engine(bench, executor, form)
