"""A scheduled report's run: an hour of spans against a week of hourly profiles, with fixed callees and random ones."""

from dataclasses import replace

from harness import TABLE, Bench, repeat
from postgres import Connection
from spans import FIRST_START, Shape, postgres_spans
from traces import HOURS as HOURS_A_DAY, operation

ORDER = 76

HOURS = 7 * 24

# The hours of the baseline that are read from spans. The others are copies, which cost as much to pool. With a
# multiple of 4 the baseline would be whole stretches alone, which is the cheapest case.
HOURS_READ = 3

# With fewer, an operation's profile would be smaller than a real one.
LEAST_HOURLY_SPANS = 60_000

# A root may grow without outliving a parent.
SLOWED_ROOT = 184

LAST_HOUR = f"{FIRST_START} + interval '{HOURS_READ} hours'"
RUN = f"SELECT status, error FROM gputrace_run_report('bench', {LAST_HOUR})"


def random_calls(hour: Shape) -> list[str]:
    """Each trace's first span is the parent of its others, so an operation calls hundreds and has a large profile."""
    week = Shape(hour.spans * HOURS, by_minute=True)
    return [f"""
        SELECT *, nullif(first_value(span_id) OVER (PARTITION BY trace_id ORDER BY start_time), span_id) AS parent_span_id
        FROM ({postgres_spans(week, i * hour.spans, (i + 1) * hour.spans)}) spans""" for i in range(HOURS_READ + 1)]


def fixed_calls(bench: Bench, hour: Shape) -> list[str]:
    return bench.tables.trace_slices(hour.resized(hour.spans * HOURS_A_DAY), hour.spans)[:HOURS_READ + 1]


def spans_table(bench: Bench, hour: Shape, slowed: str) -> str:
    """One operation is slow in the last hour."""
    queries = [f"""
        SELECT start_time, is_error, trace_id, span_id, service, operation,
            duration * CASE WHEN operation = '{slowed}' AND {i == HOURS_READ} THEN 100 ELSE 1 END AS duration, parent_span_id
        FROM ({query}) spans ORDER BY start_time"""
               for i, query in enumerate(fixed_calls(bench, hour) if hour.whole_traces else random_calls(hour))]

    def fill(connection: Connection, to: str) -> None:
        bench.tables.insert(connection, to, queries)
        connection.run(f"CREATE INDEX ON {to} (start_time)")

    return bench.tables.provide(f"{hour.name}_reported", fill)


def define_report(connection: Connection, table: str) -> int:
    """Returns how many profiles its baseline has."""
    connection.run(f"""
        SET timezone = UTC;
        SELECT gputrace_drop_report(name) FROM gputrace_reports;
        SELECT gputrace_create_report('bench', '{table}', schedule => 'none');
        {RUN};
        DELETE FROM gputrace_internal.findings;
        INSERT INTO gputrace_internal.profiles
        SELECT report_id, window_start - back * interval '1 hour', true, service, operation, profile
        FROM generate_series({HOURS_READ}, {HOURS - 1}, {HOURS_READ}) back, gputrace_internal.profiles
        WHERE window_start < {LAST_HOUR} ORDER BY 2""")
    connection.run("VACUUM (ANALYZE) gputrace_internal.profiles")
    return int(connection.value(f"SELECT count(*) FROM gputrace_report_profiles WHERE window_start < {LAST_HOUR}"))


def time_runs(bench: Bench, hour: Shape, slowed: str) -> None:
    with bench.server.connect() as connection:
        profiles = define_report(connection, spans_table(bench, hour, slowed))

    for executor in bench.executors:
        with bench.server.connect(executor) as connection:
            connection.run("DELETE FROM gputrace_internal.stretches")
            bench.record(hour, "a report's first run", f"{executor}, {TABLE}", [connection.run(RUN).ms],
                         note="which pools every window")
            times, rows = repeat(lambda keep_rows: connection.run(RUN, keep_rows))
            rows += connection.run("SELECT operation FROM gputrace_report_findings ORDER BY cost DESC LIMIT 1").rows
        ours = bench.record(hour, "a report's run", f"{executor}, {TABLE}", times, note=f"against {profiles:,} profiles")
        bench.at_most(f"a report against a week of hourly profiles, {executor}", ours, 2000)
        if rows != [("regressed", None), (slowed,)]:
            bench.results.add_failure(f"the report on {executor} should have found {slowed}, but gave {rows}")


def run(bench: Bench) -> None:
    hour = Shape(max(bench.full.spans // HOURS, LEAST_HOURLY_SPANS) // 1000 * 1000)
    time_runs(bench, replace(hour, whole_traces=True), operation(SLOWED_ROOT))
    time_runs(bench, hour, "GET /30")
