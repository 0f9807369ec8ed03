"""The work on whole traces, as gputrace and DuckDB do it."""

from dataclasses import replace

from traces import (ATTRIBUTES, CALLED_SERVERS, HOUR_US, OPERATION, SLOWED_AT_NOON, SLOWED_IN_42, SLOWED_NODE,
                    SLOWED_POD, SLOWED_ZONE, hour, operation)
from works import IGNORED, SAME_ANSWER, SUMMARY, TEXT, Work

STORED, DERIVING = "DuckDB, stored own time", "DuckDB, deriving self time"

POD = 7


def window(since: float, until: float) -> str:
    """In hours."""
    return f"gputrace_window('{{spans}}', {hour(since)}, {hour(until)})"


def having(key: str, value: object) -> str:
    return f"""gputrace_filter('{{spans}}', attributes => '{{{{"{key}": "{value}"}}}}')"""


def histograms(is_current: str, condition: str = "true") -> str:
    """Counts each side's own times in buckets 2% wide, and takes the means from those. It gives no verdicts."""
    return f"""
        SELECT {OPERATION}, sum(n) FILTER (is_current), sum(n) FILTER (NOT is_current),
            sum(exp(bucket / 50) * n) FILTER (is_current) / sum(n) FILTER (is_current),
            sum(exp(bucket / 50) * n) FILTER (NOT is_current) / sum(n) FILTER (NOT is_current), NULL
        FROM (SELECT key, {is_current} AS is_current, (ln(own_time) * 50)::smallint AS bucket, count(*) AS n
            FROM {{spans}} WHERE {condition} GROUP BY ALL)
        GROUP BY key"""


def regressions(name: str, current: str, baseline: str, duckdb: str, slowed: int) -> Work:
    return Work(name, (TEXT, TEXT, TEXT, 0.01, 0.01, IGNORED), f"""
        SELECT operation, current_count, baseline_count, current_mean, baseline_mean, is_regression
        FROM gputrace_regressions({current}, {baseline})""", duckdb=duckdb, finding=operation(slowed))


AFTERNOON = f"start >= {12 * HOUR_US}"
HALVES = regressions("regressions", window(12, 24), window(0, 12), histograms(AFTERNOON), SLOWED_AT_NOON)

# The rival is spared overlapping children, clocks and kinds. Only its means are turned into those of own time.
DERIVED_HALVES = replace(HALVES, duckdb=f"""
    WITH moments AS (
        SELECT key, {AFTERNOON} AS is_current, count(*) AS n, avg(self) AS mean, stddev_pop(self) AS deviation
        FROM (SELECT key, start, duration - coalesce(covered, 0) AS self FROM {{spans}} LEFT JOIN (
            SELECT parent_span_id AS span_id, sum(duration) AS covered FROM {{spans}} GROUP BY 1) USING (span_id))
        GROUP BY ALL)
    SELECT {OPERATION}, sum(n) FILTER (is_current), sum(n) FILTER (NOT is_current),
        max(own) FILTER (is_current), max(own) FILTER (NOT is_current), max(deviation)
    FROM (SELECT *, mean + if(key % 8 IN {CALLED_SERVERS}, lag(mean) OVER (PARTITION BY is_current ORDER BY key), 0)
        AS own FROM moments)
    GROUP BY key""")
SAME_ANSWER[DERIVED_HALVES] = HALVES

VERSIONS = regressions("regressions between versions", having("service.version", 42), having("service.version", 41),
                       histograms("version = 42", "version >= 41"), SLOWED_IN_42)

ONE_POD = Work(
    "summary of one pod", SUMMARY.columns,
    SUMMARY.gputrace.replace("'{spans}'", having("k8s.pod.name", f"pod-{POD}")),
    duckdb=SUMMARY.duckdb.replace("{spans}", f"(FROM {{spans}} WHERE pod = {POD})"))


def tally(attribute: str, side: str) -> str:
    """The rival is given which spans are slow, and is spared the rates of groups, and inheritance."""
    return f"""
        SELECT '{attribute}-' || {attribute} AS value, {side} AS is_current, count(*) AS spans,
            sum(is_slow::integer) AS slow, sum(is_error::integer) AS failed
        FROM {{spans}} WHERE is_afternoon = {side} GROUP BY {attribute}"""


TALLIES = " UNION ALL ".join(tally(attribute, side) for attribute in ATTRIBUTES for side in ("true", "false"))

# Both give the slowed pod and its spans. gputrace must have found the pair too, unless there are under 3M spans:
# then it may name the pair's pods one by one.
PAIR = f"""'{{{{"k8s.node.name": "node-{SLOWED_NODE}", "cloud.availability_zone": "zone-{SLOWED_ZONE}"}}}}'"""
EXPLAIN = Work(
    "explain", (TEXT, TEXT, IGNORED),
    gputrace=f"""
        WITH causes AS MATERIALIZED (SELECT * FROM gputrace_explain({window(12, 24)}, {window(0, 12)}))
        SELECT attributes ->> 'k8s.pod.name', span_count,
            span_count < 1500 OR rank <= 2 AND {PAIR} IN (SELECT attributes FROM causes WHERE rank <= 2)
        FROM causes WHERE attributes ->> 'k8s.pod.name' = 'pod-{SLOWED_POD}'""",
    duckdb=f"""
        SELECT value, spans, max(failed) OVER () FROM ({TALLIES})
        ORDER BY is_current AND value = 'pod-{SLOWED_POD}' DESC, slow LIMIT 1""",
    finding=f"pod-{SLOWED_POD}")

PARTIAL = Work(
    "partial regressions", (TEXT, TEXT),
    gputrace=f"""
        SELECT count(*), count(*) FILTER (WHERE attributes ? 'k8s.pod.name')
        FROM gputrace_partial_regressions({window(12, 24)}, {window(0, 12)})""")
