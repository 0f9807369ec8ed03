"""The synthetic spans. Each follows from its number by exact arithmetic, so PostgreSQL and DuckDB make the same."""

from dataclasses import dataclass, replace

DAY = 86400
FIRST_START = "timestamptz '2026-01-05 00:00+00'"
SERVICES = 40
PRIME = 2**31 - 1


def brief(count: int) -> str:
    for size, suffix in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if count % size == 0:
            return f"{count // size}{suffix}"
    return str(count)


@dataclass(frozen=True)
class Shape:
    """A data set."""

    spans: int
    groups: int = 2000
    skewed: bool = False  # one operation holds 90% of the spans
    by_minute: bool = False  # a week with a chunk each minute, in place of a day in full chunks
    whole_traces: bool = False  # made by traces.py, and packed by the hour
    has_attributes: bool = False

    def resized(self, spans: int) -> "Shape":
        return replace(self, spans=spans)

    @property
    def seconds(self) -> int:
        return 7 * DAY if self.by_minute else DAY

    @property
    def name(self) -> str:
        """A prefix for its tables."""
        return (f"s{self.spans}_g{self.groups}" + "_skewed" * self.skewed + "_week" * self.by_minute
                + "_traces" * self.whole_traces + "_attributes" * self.has_attributes)

    def __str__(self) -> str:
        return (f"{brief(self.spans)} spans, {brief(self.groups)} groups"
                + ", skewed" * self.skewed + ", a chunk a minute" * self.by_minute
                + ", whole traces" * self.whole_traces + " with attributes" * self.has_attributes)


def draw(multiplier: int) -> str:
    """A pseudo-random integer below PRIME for span n: the cube of a linear function of n."""
    x = f"((n % {PRIME} + 12345) * {multiplier} % {PRIME})"
    return f"({x} * {x} % {PRIME} * {x} % {PRIME})"


def numbered(shape: Shape, numbers: str, fence: str) -> str:
    """Columns n, key, duration and is_error. Durations are log-logistic about medians of 0.25 to 240 ms."""
    key = f"a % {shape.groups}"
    if shape.skewed:
        key = f"CASE WHEN a < {PRIME * 9 // 10} THEN 0 ELSE {key} END"
    odds = f"(b + 1)::float8 / ({PRIME} - b)::float8"
    return f"""
        SELECT n, key, ((key % 31 + 1) * (key % 31 + 1) * sqrt(sqrt({odds})) / 4)::real AS duration,
            b % 101 = 0 AS is_error
        FROM (SELECT n, b, ({key})::integer AS key
            FROM (SELECT n, {draw(1583458089)} AS a, {draw(784588716)} AS b FROM {numbers} {fence}) draws
            {fence}) keys"""


def hex_id(number: str, seed: int) -> str:
    """Always 16 digits."""
    return f"to_hex(hashint8extended({number}, {seed}) | {1 << 60})"


def postgres_spans(shape: Shape, first: int, end: int) -> str:
    """A query for spans first to end - 1, in traces of eight."""
    numbers = f"(SELECT generate_series({first}::bigint, {end - 1}) AS n) numbers"
    return f"""
        SELECT {FIRST_START} + n * {shape.seconds / shape.spans!r}::float8 * interval '1 second' AS start_time,
            duration::float8, is_error,
            {hex_id("n / 8", 1)} || {hex_id("n / 8", 2)} AS trace_id, {hex_id("n", 3)} AS span_id,
            'svc-' || (key % {SERVICES})::text AS service, 'GET /' || key::text AS operation
        FROM ({numbered(shape, numbers, "OFFSET 0")}) spans"""


def duckdb_spans(shape: Shape, numbers: str) -> str:
    """The same spans, with integers for keys and ids, from a table of their numbers."""
    return f"""
        SELECT key, duration, is_error, hash(n // 8) AS trace_id, hash(n) AS span_id
        FROM ({numbered(shape, numbers, "")})"""
