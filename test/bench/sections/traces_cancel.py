"""How soon a cancel or a statement_timeout ends gputrace_regressions, from its start to its end."""

from harness import COLD, RESIDENT, TABLE, Bench, evict
from sections.cancel import judge, lateness
from spans import FIRST_START, Shape, brief, hex_id
from trace_works import HALVES

ORDER = 7

# The shares of a whole call's time after which it is interrupted, so that every long phase is met.
SHARES = (0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92)

LARGEST_TRACE = 3_000_000


def interrupt(bench: Bench, shape: Shape, name: str, query: str, executor: str, form: str) -> None:
    with bench.surviving(f"cancel of {name} ({form}), {executor}"), bench.connect(shape, executor) as connection:
        def prepare() -> None:
            if form == COLD:
                evict(connection)

        if form == RESIDENT:
            connection.run(query, keep_rows=False)
        prepare()
        whole = connection.run(query, keep_rows=False).ms
        times = []
        for index, share in enumerate(SHARES):
            prepare()
            times.append(lateness(connection, query, max(round(whole * share), 1), by_timeout=index % 2 == 1))
        judge(bench, shape, name, executor, form, times)


def one_trace(bench: Bench, spans: int) -> str:
    """A table. Each span has ten children."""
    return bench.tables.derived(f"s{spans}_one_trace", lambda: f"""
        SELECT {FIRST_START} + n * interval '1 microsecond' AS start_time, 1000::float8 / (n + 1) AS duration,
            false AS is_error, repeat('a', 32) AS trace_id, {hex_id("n", 3)} AS span_id,
            CASE WHEN n > 0 THEN {hex_id("(n - 1) / 10", 3)} END AS parent_span_id, 'step ' || n % 20 AS operation
        FROM (SELECT generate_series(0::bigint, {spans - 1}) AS n) numbers""")


def run(bench: Bench) -> None:
    for shape, form in (bench.traces, RESIDENT), (bench.traces, COLD), (bench.traces_in_rows, TABLE):
        for executor in bench.executors:
            interrupt(bench, shape, HALVES.name, bench.query(shape, HALVES, form), executor, form)

    shape = Shape(min(bench.traces_in_rows.spans, LARGEST_TRACE), groups=20)
    table = one_trace(bench, shape.spans)
    interrupt(bench, shape, f"regressions of a trace of {brief(shape.spans)} spans",
              f"SELECT FROM gputrace_regressions('{table}', '{table}')", bench.executors[0], TABLE)
