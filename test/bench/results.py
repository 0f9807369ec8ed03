"""What a run found. Each finding is printed, and saved as JSON, as soon as it is known."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Optional

FORMAT = 1


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def quantity(value: float, unit: str) -> str:
    if unit == "ms" and value >= 1000:
        return f"{number(value / 1000)} s"
    return f"{number(value)} {unit}"


@dataclass
class Figure:
    data: str
    work: str
    by: str
    value: float  # the median of its runs
    unit: str = "ms"
    runs: list[float] = field(default_factory=list)
    note: str = ""

    def __str__(self) -> str:
        return quantity(self.value, self.unit)


@dataclass
class Target:
    name: str
    data: str
    goal: str
    figure: str
    ratio: Optional[float]  # how many times better than the goal: below 1 is a miss, and None was not measured

    @property
    def verdict(self) -> str:
        return "skipped" if self.ratio is None else "met" if self.ratio >= 1 else "MISSED"

    def __str__(self) -> str:
        ratio = "" if self.ratio is None else f"; ratio {number(self.ratio)}"
        return f"{self.verdict:8}{self.name} [{self.data}]: {self.figure}; target {self.goal}{ratio}"


@dataclass
class Results:
    path: Optional[Path] = None
    setup: dict[str, str] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    agreements: int = 0

    def add_figure(self, figure: Figure) -> Figure:
        self.figures.append(figure)
        remarks = [figure.note] if figure.note else []
        if len(figure.runs) > 1:
            remarks.append(f"{len(figure.runs)} runs, {number(min(figure.runs))} to {number(max(figure.runs))}")
        self.publish(f"{figure!s:>16}  {figure.work}, {figure.by} [{figure.data}]  {'; '.join(remarks)}".rstrip())
        return figure

    def add_target(self, target: Target) -> None:
        self.targets.append(target)
        self.publish(str(target))

    def add_failure(self, failure: str) -> None:
        self.failures.append(failure)
        self.publish(f"FAILED  {failure}")

    def publish(self, line: str) -> None:
        print(line, flush=True)
        if self.path:
            content = {"format": FORMAT, **asdict(self)}
            del content["path"]
            self.path.write_text(json.dumps(content, indent=1) + "\n")

    def conclude(self) -> None:
        print("\n== Targets", *self.targets, *(f"FAILED  {failure}" for failure in self.failures), sep="\n")
        verdicts = [target.verdict.lower() for target in self.targets]
        counts = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in ("met", "missed", "skipped"))
        self.publish(f"Targets: {counts}. Answers that agreed: {self.agreements}. Failures: {len(self.failures)}.")


def load(path: Path) -> Results:
    content = json.loads(path.read_text())
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError(f"it is not a benchmark's results in format {FORMAT}")
    return Results(
        None, content["setup"], [Figure(**figure) for figure in content["figures"]],
        [Target(**target) for target in content["targets"]], content["failures"], content["agreements"])
