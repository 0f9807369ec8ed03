"""Turns the benchmark's JSON into Markdown tables, on standard output, and a plot."""

import argparse
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import plot
import results
from results import Figure, Results, number


def cell(text: str) -> str:
    return re.sub(r"([\\|<`*\[])", r"\\\1", " ".join(text.split()))


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"### {cell(title)}\n\n" + "".join(f"| {' | '.join(map(cell, line))} |\n" for line in lines)


def figure_tables(data: str, figures: list[Figure]) -> list[str]:
    """A grid for the work that several contenders did, and a list of the rest."""
    by_work: dict[str, dict[str, Figure]] = {}
    for figure in figures:
        by_work.setdefault(figure.work, {})[figure.by] = figure
    compared = {work: row for work, row in by_work.items() if plot.has_rival(row)}
    rest = [figure for work, row in by_work.items() if work not in compared for figure in row.values()]

    tables = []
    if compared:
        contenders = dict.fromkeys(by for row in compared.values() for by in row)
        tables.append(table(data, ["", *compared], (
            [by, *(str(row.get(by, "")) for row in compared.values())] for by in sorted(contenders, key=plot.rank))))
    if rest:
        tables.append(table(data + ": other figures" * bool(compared), ["work", "by", "figure"],
                            ([figure.work, figure.by, str(figure)] for figure in rest)))
    return tables


def markdown(run: Results) -> str:
    tables = [
        table("Setup", ["", ""], run.setup.items()),
        table("Targets", ["work", "data", "target", "figure", "ratio", ""], (
            [target.name, target.data, target.goal, target.figure,
             "" if target.ratio is None else number(target.ratio), target.verdict.lower()]
            for target in sorted(run.targets, key=lambda target: not target.name.startswith("regressions")))),
    ]
    figures = plot.in_order(run.figures)
    for data in dict.fromkeys(figure.data for figure in figures):
        tables += figure_tables(data, [figure for figure in figures if figure.data == data])
    if run.failures:
        tables.append(table("Failures", ["what failed"], ([failure] for failure in run.failures)))
    return "\n".join(tables)


def merge(runs: list[Results]) -> Results:
    """Later runs replace what they measured again. Each target's ratio still comes from one run."""
    targets = [target for run in runs for target in run.targets]
    measured = {(target.name, target.goal) for target in targets if target.ratio is not None}
    return Results(
        setup=runs[-1].setup,
        figures=list({(each.data, each.work, each.by): each for run in runs for each in run.figures}.values()),
        targets=list({(each.name, each.data, each.goal): each for each in targets
                      if each.ratio is not None or (each.name, each.goal) not in measured}.values()),
        failures=[failure for run in runs for failure in run.failures])


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench-report", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="JSON",
                        help="from scripts/bench --json; a later file replaces what it measured again")
    parser.add_argument("--svg", type=Path, metavar="FILE", help="where to write the plot")
    options = parser.parse_args()

    runs = []
    for path in options.files:
        try:
            runs.append(results.load(path))
        except (OSError, ValueError, KeyError, TypeError) as error:
            parser.error(f'cannot read "{path}": {error}')
    run = merge(runs)
    if options.svg:
        try:
            options.svg.write_text(plot.svg(run))
        except (OSError, ValueError) as error:
            parser.error(f'cannot write "{options.svg}": {error}')
    sys.stdout.write(markdown(run))


if __name__ == "__main__":
    main()
