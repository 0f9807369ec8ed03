"""Own time for a tenth of the spans beside SQL, and an hour's regressions against a week of hourly profiles."""

from client import literal
from harness import TABLE, Bench, repeat
from results import Figure
from spans import FIRST_START, SERVICES, Shape, hex_id, numbered
from tables import INSERT_SPANS
from works import TEXT, Work

ORDER = 75

HOURS = 7 * 24

# Pooling costs the same whether or not the hours differ, so a few stand for all.
DISTINCT_HOURS = 4

# Fewer would leave an operation's hourly profile too small to be like a real one.
LEAST_SPANS_AN_HOUR = 60_000

# The rival finds the same own times, for traces that are well formed and have no kinds. It is spared returning their ids.
OWN_TIME = Work(
    "own time", (TEXT, 1e-8),
    "SELECT count(*), sum(duration::float8) FROM gputrace_own_time('{spans}')",
    """
    WITH edges AS (
        SELECT p.trace_id, p.span_id, p.parent_span_id, p.service, p.is_error, p.duration AS room,
            c.span_id AS child, c.service <> p.service AS is_remote, c.duration,
            date_part('epoch', c.start_time - p.start_time) * 1000 AS delay
        FROM {spans} p JOIN {spans} c ON c.trace_id = p.trace_id AND c.parent_span_id = p.span_id),
    awaited AS (
        SELECT *, CASE WHEN is_remote THEN greatest(least(delay, room - duration), 0) ELSE delay END AS start
        FROM edges WHERE is_error OR CASE WHEN is_remote THEN 0 ELSE delay END + duration <= room * 1.1 + 1),
    parents AS (
        SELECT trace_id, span_id, min(parent_span_id) AS parent_span_id, min(service) AS service,
            CASE WHEN count(*) = 1 AND bool_and(is_remote) THEN min(child) END AS callee,
            greatest(max(room - duration), 0) AS gap,
            sum(greatest(least(start + duration, room) - greatest(start, reached, 0), 0)) AS covered
        FROM (SELECT *, max(start + duration) OVER (PARTITION BY trace_id, span_id ORDER BY start
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reached FROM awaited) ordered
        GROUP BY 1, 2),
    remote_calls AS (
        SELECT c.trace_id, callee AS span_id, gap FROM parents c
            JOIN {spans} p ON p.trace_id = c.trace_id AND p.span_id = c.parent_span_id AND p.service = c.service
        WHERE callee IS NOT NULL)
    SELECT count(*), sum(duration - coalesce(covered, 0) + coalesce(remote_calls.gap, 0))
    FROM {spans} LEFT JOIN parents USING (trace_id, span_id) LEFT JOIN remote_calls USING (trace_id, span_id)""")

# The operation that the current hour has slowed.
SLOWED = "GET /30"


def traces(shape: Shape, first: int, end: int) -> str:
    """Trees of eight spans, three levels below their root, in which two spans have an only child."""
    numbers = f"(SELECT generate_series({first}::bigint, {end - 1}) AS n) numbers"
    parent = "n - ('{NULL,1,1,3,1,1,2,7}'::integer[])[n % 8 + 1]"
    return f"""
        SELECT {FIRST_START} + n * interval '1 ms' AS start_time, duration::float8, is_error,
            {hex_id("n / 8", 1)} || {hex_id("n / 8", 2)} AS trace_id, {hex_id("n", 3)} AS span_id,
            {hex_id(parent, 3)} AS parent_span_id,
            'svc-' || (key % {SERVICES})::text AS service, 'GET /' || key::text AS operation
        FROM ({numbered(shape, numbers, "OFFSET 0")}) spans"""


def time_own_time(bench: Bench) -> None:
    shape = bench.tenth
    parts = [traces(shape, first, min(first + INSERT_SPANS, shape.spans)) for first in range(0, shape.spans, INSERT_SPANS)]
    table = bench.tables.provide(f"{shape.name}_trees", lambda connection, to: bench.tables.insert(connection, to, parts))

    with bench.server.connect() as connection:
        def measure(query: str, by: str) -> Figure:
            times, rows = repeat(lambda keep_rows: connection.run(query.format(spans=table), keep_rows))
            bench.check(shape, OWN_TIME, by, rows)
            return bench.record(shape, OWN_TIME.name, by, times)

        ours = measure(OWN_TIME.gputrace, f"cpu, {TABLE}")
        bench.faster("own time", ours, measure(OWN_TIME.sql, "parallel SQL"), "parallel SQL", 5)


def time_report(bench: Bench) -> None:
    hour = Shape(max(bench.full.spans // HOURS, LEAST_SPANS_AN_HOUR) // 1000 * 1000)
    hours = [traces(hour, i * hour.spans, (i + 1) * hour.spans) for i in range(DISTINCT_HOURS + 1)]
    week = bench.tables.derived(f"{hour.name}_profiles", lambda: f"""
        WITH profiles AS MATERIALIZED (
            SELECT * FROM unnest(ARRAY[{", ".join(map(literal, hours[1:]))}]) WITH ORDINALITY s(source, n),
                gputrace_profile(source))
        SELECT hour, service, operation, profile
        FROM generate_series(0, {HOURS - 1}) hour JOIN profiles ON n = hour % {DISTINCT_HOURS} + 1 ORDER BY hour""")
    current = bench.tables.derived(f"{hour.name}_hour", lambda: f"""
        SELECT start_time, CASE operation WHEN '{SLOWED}' THEN duration * 100 ELSE duration END AS duration,
            is_error, trace_id, span_id, parent_span_id, service, operation FROM ({hours[0]}) spans""")
    query = f"SELECT operation FROM gputrace_regressions('{current}', '{week}') WHERE is_regression"

    for executor in bench.executors:
        with bench.server.connect(executor) as connection:
            times, rows = repeat(lambda keep_rows: connection.run(query, keep_rows))
        ours = bench.record(hour, f"an hour against {HOURS} hourly profiles", f"{executor}, {TABLE}", times)
        bench.at_most(f"regressions against a week of profiles, {executor}", ours, 2000)
        if rows[:1] != [(SLOWED,)]:
            bench.results.add_failure(f"regressions on {executor}: the first finding is {rows[:1]}, not {SLOWED}")


def run(bench: Bench) -> None:
    with bench.surviving("own time"):
        time_own_time(bench)
    time_report(bench)
