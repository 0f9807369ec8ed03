"""The plot: for each work on the main data sets, a dot for every contender on a logarithmic axis of time."""

import math
from collections.abc import Iterable
from html import escape

from results import Figure, Results, quantity

# By the start of a contender's name, in the order shown. Colour-blind readers can tell these apart.
COLOURS = {"vulkan": "#0072b2", "cpu": "#56b4e9", "DuckDB": "#e69f00", "parallel SQL": "#555", "serial SQL": "#999"}
RIVALS = ("DuckDB", "parallel SQL", "serial SQL")
WIDTH, LEFT, RIGHT, TOP, LINE = 760, 200, 690, 64, 18


def has_rival(contenders: Iterable[str]) -> bool:
    return any(family(by) in RIVALS for by in contenders)


def family(by: str) -> str:
    return by.split(",")[0]


def rank(by: str) -> tuple[int, int]:
    """gputrace first, from the warmest form to the coldest, and then the rivals."""
    form = next((i for i, end in enumerate((", resident", "yet resident", "table")) if by.endswith(end)), 3)
    return form, [*COLOURS, family(by)].index(family(by))


def in_order(figures: list[Figure]) -> list[Figure]:
    """Finding regressions comes first, whichever run measured it."""
    return sorted(figures, key=lambda figure: not figure.work.startswith("regressions"))


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(content)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" stroke="{colour}"/>'


def svg(run: Results) -> str:
    data = f"{run.setup['spans']} spans, 2k groups"
    works: dict[str, list[Figure]] = {}
    for figure in in_order(run.figures):
        if figure.data in (data, f"{data}, whole traces with attributes") and figure.unit == "ms":
            works.setdefault(figure.work, []).append(figure)
    works = {work: figures for work, figures in works.items() if has_rival(figure.by for figure in figures)}
    powers = [math.log10(figure.value) for figures in works.values() for figure in figures]
    if not powers:
        raise ValueError(f"the results compare nothing on {data}")
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1

    def x_of(ms: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log10(ms) - low) / (high - low)

    parts, y = [], TOP
    for work, figures in works.items():
        y += LINE + 6
        parts.append(text(12, y, work, 'font-weight="bold"'))
        for figure in sorted(figures, key=lambda figure: rank(figure.by)):
            y += LINE
            x, colour = x_of(figure.value), COLOURS.get(family(figure.by), "#000")
            parts += [text(LEFT - 10, y, figure.by, 'text-anchor="end"'), line(LEFT, y - 4, x, y - 4, colour),
                      f'<circle cx="{x:.1f}" cy="{y - 4}" r="5" fill="{colour}"/>', text(x + 9, y, str(figure))]

    axis = []
    for ms in (10.0**power for power in range(low, high + 1)):
        axis += [line(x_of(ms), TOP + 6, x_of(ms), y + 8, "#e4e4e4"),
                 text(x_of(ms), TOP, quantity(ms, "ms"), 'text-anchor="middle" fill="#555"')]
    hardware = ", ".join(filter(None, [run.setup.get("vulkan executor"), f"{run.setup['threads']} threads"]))
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 20}" viewBox="0 0 {WIDTH} {y + 20}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(12, 22, f"Time at the client for {data} (logarithmic; less is better)",
             'font-size="14" font-weight="bold"'),
        text(12, 40, hardware, 'fill="#555"'), *axis, *parts, "</svg>\n"])
