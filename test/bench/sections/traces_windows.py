"""Windows that move with every call, as those from now() do, beside fixed ones."""

from collections.abc import Callable
from dataclasses import replace

from harness import RESIDENT, Bench
from trace_works import STORED, histograms, regressions, window
from traces import HOUR_US, SLOWED_AT_NOON
from works import TOP, Work

ORDER = 3

CALLS = 15

# In hours. Even on small data, each step cuts the chunks at other spans.
STEP = 1 / 64


def top(shift: float) -> Work:
    return Work("top 20 of a window", TOP.columns, f"""
        SELECT score, trace_id, span_id
        FROM gputrace_anomalies({window(12 + shift, 23 + shift)}, {window(1 + shift, 12 + shift)}, top => 20)""")


def worse(shift: float) -> Work:
    since, middle, until = (round((number + shift) * HOUR_US) for number in (1, 12, 23))
    return regressions(
        "regressions of a window", window(12 + shift, 23 + shift), window(1 + shift, 12 + shift),
        histograms(f"start >= {middle}", f"start >= {since} AND start < {until}"), SLOWED_AT_NOON)


def moved(work_at: Callable[[float], Work], call: int) -> Work:
    work = work_at(call * STEP)
    return replace(work, name=f"{work.name} that moves")


def move(bench: Bench, work_at: Callable[[float], Work], executor: str) -> None:
    shape, by = bench.traces, f"{executor}, {RESIDENT}"
    fixed = bench.gputrace(shape, work_at(0), executor, RESIDENT)

    # The windows move into chunks that no call has read yet. So an untimed call goes first, one step past the last.
    works = [moved(work_at, call) for call in (CALLS + 1, *range(1, CALLS + 1))]
    queries = [bench.query(shape, work, RESIDENT) for work in works]
    times, uploads = [], 0
    with bench.connect(shape, executor) as connection:
        reply = connection.run(queries[0])
        for query in queries[1:]:
            reply = connection.run(query)
            times.append(reply.ms)
            uploads += int(connection.value("SELECT chunks_uploaded FROM gputrace_last_run()"))

    name = works[-1].name
    bench.within(f"{name}, {executor}", bench.record(shape, name, by, times), fixed, "a fixed window's time", 1.3)
    uploaded = bench.record(shape, f"uploads for {name}", by, [uploads], "chunks")
    bench.judge(f"uploads for {name}, {executor}", uploaded, "none", (str(uploaded), float(uploads == 0)))
    bench.check(shape, works[-1], by, reply.rows)


def run(bench: Bench) -> None:
    for executor in bench.executors:
        for work_at in top, worse:
            with bench.surviving(f"{work_at(0).name} that moves, {executor}"):
                move(bench, work_at, executor)
    bench.duckdb(bench.traces, moved(worse, CALLS), STORED)
