"""How time grows from a tenth of the spans to all; and the work that should not grow with them."""

from harness import COLD, RESIDENT, TABLE, Bench
from works import PERCENTILES, REPEATED_AGGREGATE, SUMMARY, TEXT, Work

ORDER = 100

COMPARE = Work("compare two stored baselines", (TEXT, TEXT),
               "SELECT group_count, regression_count FROM gputrace_compare_summary('{baseline}', '{baseline}')")


def run(bench: Bench) -> None:
    for work, form in (SUMMARY, RESIDENT), (PERCENTILES, RESIDENT), (SUMMARY, TABLE), (SUMMARY, COLD):
        tenth = bench.each(bench.tenth, work, form)
        for executor, ours in bench.each(bench.full, work, form).items():
            bench.within(f"growth of {work.name} ({form}), {executor}", ours, tenth[executor], "a tenth's time", 10)

    for shape in bench.tenth, bench.full:
        bench.each(shape, REPEATED_AGGREGATE, RESIDENT)
        bench.each(shape, COMPARE, RESIDENT)
