"""Each piece of work as gputrace, plain SQL and DuckDB do it, and how closely their answers must agree."""

import math
from dataclasses import dataclass, replace
from struct import pack
from typing import Optional, Union

from client import Row

# How a column is compared: as text, as the bits of a real, not at all, or to a relative tolerance.
TEXT, REAL, IGNORED = "text", "real", "ignored"
Rule = Union[str, float]


@dataclass(frozen=True)
class Work:
    """In its queries, {spans} and {baseline} stand for tables. Rows may come in any order."""

    name: str
    columns: tuple[Rule, ...]
    gputrace: str
    sql: str = ""
    duckdb: str = ""
    finding: str = ""  # gputrace's first row must start with this operation, and end in true


def cells_agree(rule: Rule, one: Optional[str], other: Optional[str]) -> bool:
    if rule == IGNORED or one == other:
        return True
    if rule == TEXT or one is None or other is None:
        return False
    if isinstance(rule, float):
        return math.isclose(float(one), float(other), rel_tol=rule)
    return pack("f", float(one)) == pack("f", float(other))


def difference(columns: tuple[Rule, ...], ones: list[Row], others: list[Row]) -> Optional[str]:
    """None if the answers agree. The first column, text or real, must tell rows apart as far as it matters."""
    if len(ones) != len(others):
        return f"{len(ones)} rows against {len(others)}"

    def order(row: Row) -> Union[str, float]:
        return float(row[0] or "nan") if columns[0] == REAL else row[0] or ""

    for one, other in zip(sorted(ones, key=order), sorted(others, key=order)):
        if not all(cells_agree(*cells) for cells in zip(columns, one, other, strict=True)):
            return f"{one} against {other}"
    return None


SQL_JOIN = "{spans} JOIN {baseline} USING (service, operation)"
SQL_Z = "(duration::real - mean) / deviation"
SQL_ERROR = "CASE WHEN is_error THEN 1::real - rate ELSE rate END"
SQL_SCORE = f"greatest({SQL_Z}, 0::real) + {SQL_ERROR}"

DUCKDB_TERMS = """(SELECT *, (duration - mean) / deviation AS z, abs(is_error::real - rate) AS error
    FROM {spans} JOIN {baseline} USING (key))"""

# The rivals are spared finding the highest span's ids, which gputrace always does.
SUMMARY = Work(
    "summary", (TEXT, TEXT, REAL),
    gputrace="SELECT span_count, anomaly_count, max_score FROM gputrace_score_summary('{spans}', '{baseline}')",
    sql=f"""SELECT count(*), count(*) FILTER (WHERE score >= 3::real), max(score)
        FROM (SELECT {SQL_SCORE} AS score FROM {SQL_JOIN}) scored""",
    # This has the bits of greatest(z, 0), which would take DuckDB more than twice as long.
    duckdb=f"""SELECT count(*), count_if(score >= 3), max(score)
        FROM (SELECT (z + abs(z)) * 0.5::real + error AS score FROM {DUCKDB_TERMS})""")

# A negative z cannot reach the threshold, so the rivals need not clamp it. Ids may differ among ties.
TOP = Work(
    "top 100", (REAL, IGNORED, IGNORED),
    gputrace="SELECT score, trace_id, span_id FROM gputrace_anomalies('{spans}', '{baseline}', top => 100)",
    sql=f"""SELECT * FROM (SELECT {SQL_Z} + {SQL_ERROR} AS score, trace_id, span_id FROM {SQL_JOIN}) scored
        WHERE score >= 3::real ORDER BY score DESC LIMIT 100""",
    duckdb=f"""FROM (SELECT z + error AS score, trace_id, span_id FROM {DUCKDB_TERMS} ORDER BY score DESC LIMIT 100)
        WHERE score >= 3""")

MOMENTS = "count(*), avg(duration), stddev_pop(duration), avg(is_error::integer)"
GPUTRACE_MOMENTS = "operation, span_count, duration_mean, duration_stddev, error_rate"

# gputrace finds the percentiles here too.
AGGREGATE = Work(
    "aggregate", (TEXT, TEXT, 1e-9, 1e-9, 1e-9),
    gputrace=f"SELECT {GPUTRACE_MOMENTS} FROM gputrace_aggregate('{{spans}}')",
    sql=f"SELECT operation, {MOMENTS} FROM {{spans}} GROUP BY service, operation",
    duckdb=f"SELECT 'GET /' || key, {MOMENTS} FROM {{spans}} GROUP BY key")

# approx_quantile promises no bound, so the percentiles are held to SQL's in EXACT_PERCENTILES.
PERCENTILES = Work(
    "aggregate with percentiles", (TEXT, TEXT, IGNORED),
    gputrace="""SELECT operation, span_count, ARRAY[duration_p50, duration_p95, duration_p99]
        FROM gputrace_aggregate('{spans}')""",
    duckdb="SELECT 'GET /' || key, count(*), approx_quantile(duration, [0.5, 0.95, 0.99]) FROM {spans} GROUP BY key")

FEW_GROUPS = "WHERE operation IN ('GET /0', 'GET /7', 'GET /19')"
EXACT_PERCENTILES = Work(
    "percentiles of three groups", (TEXT, 0.01, 0.01, 0.01),
    gputrace=f"""SELECT operation, duration_p50, duration_p95, duration_p99
        FROM gputrace_aggregate('{{spans}}') {FEW_GROUPS}""",
    sql=f"""SELECT operation, p[1], p[2], p[3] FROM (
        SELECT operation, percentile_disc(ARRAY[0.5, 0.95, 0.99]) WITHIN GROUP (ORDER BY duration) AS p
        FROM {{spans}} {FEW_GROUPS} GROUP BY operation) groups""")

# These add up to the summary, and are held to its answer.
ANALYZE = Work("analyze", SUMMARY.columns, """
    SELECT sum(current_count), sum(anomaly_count), max(max_span_score)
    FROM gputrace_analyze('{spans}', '{baseline}')""")
TIMELINE = Work("timeline by the hour", SUMMARY.columns, """
    SELECT sum(span_count), sum(anomaly_count), max(max_score)
    FROM gputrace_timeline('{spans}', '{baseline}', '1 hour')""")
HISTOGRAM = Work("histogram", (TEXT, TEXT, IGNORED), """
    SELECT sum(span_count), sum(span_count) FILTER (WHERE lower_bound >= 3), NULL
    FROM gputrace_histogram('{spans}', '{baseline}')""")
SAME_ANSWER = {ANALYZE: SUMMARY, TIMELINE: SUMMARY, HISTOGRAM: SUMMARY}

# Every column of every row is made and used in the server. Sending them would add the same time to both sides.
USE_ALL = """SELECT count(span_index), count(*) FILTER (WHERE is_anomaly), max(score), count(problem),
    count(*) FILTER (WHERE num_nulls(trace_id, span_id, service, operation, start_time, duration, is_error,
        baseline_mean, baseline_stddev, baseline_error_rate) = 0) FROM """
ALL_ROWS = Work(
    "all rows of gputrace_score", (TEXT, TEXT, REAL, TEXT, TEXT),
    gputrace=USE_ALL + "gputrace_score('{spans}', '{baseline}')",
    sql=USE_ALL + f"""(
        SELECT row_number() OVER () AS span_index, trace_id, span_id, service, operation, start_time,
            duration::real, is_error, mean AS baseline_mean, deviation AS baseline_stddev,
            rate AS baseline_error_rate, {SQL_SCORE} AS score, {SQL_SCORE} >= 3::real AS is_anomaly,
            CASE WHEN mean IS NULL THEN 'no baseline' END AS problem
        FROM {SQL_JOIN.replace("JOIN", "LEFT JOIN")} OFFSET 0) scored""")

REPEATED_AGGREGATE = replace(
    AGGREGATE, name="repeated aggregate", gputrace=f"SET LOCAL gputrace.enable_reuse = on; {AGGREGATE.gputrace}")
SAME_ANSWER[REPEATED_AGGREGATE] = AGGREGATE
