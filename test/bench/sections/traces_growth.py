"""How the time of resident regressions grows with ten times the spans, up to --growth-spans."""

from client import Skip
from harness import LEAST_TRACE_SPANS, RESIDENT, Bench
from trace_works import HALVES

ORDER = 8


def run(bench: Bench) -> None:
    large = bench.most_traces
    if large.spans < 10 * LEAST_TRACE_SPANS:
        raise Skip(f"a tenth of {large} has too few to find a regression in")
    tenth = bench.each(bench.traces_of(large.spans // 10), HALVES, RESIDENT)
    for executor, ours in bench.each(large, HALVES, RESIDENT).items():
        bench.within(f"growth of regressions, {executor}", ours, tenth[executor], "a tenth's time", 11)
