"""
Synthetic whole traces with attributes, of which PostgreSQL and DuckDB make the same.

There are 250 kinds of request. Each always makes the same eight spans, one after another, in three services:

    0 server ─┬─ 1 internal
              └─ 2 client ── 3 server ─┬─ 4 client
                                       └─ 5 client ── 6 server ── 7 client

An operation is one place in one kind of request, and its key is 8 times the kind plus the place.
"""

from collections.abc import Iterable

from spans import FIRST_START, PRIME, SERVICES, Shape, draw, hex_id

PARENTS = (None, 0, 0, 2, 3, 3, 5, 6)
LAST_DESCENDANTS = (7, 1, 7, 7, 4, 7, 7, 7)
KINDS = ("server", "internal", "client", "server", "client", "client", "server", "client")
HOPS = (0, 0, 0, 1, 1, 1, 2, 2)
PLACES = range(8)

# A server's own time includes that of the client that called it.
CALLED_SERVERS = (3, 6)

HOURS = 24
HOUR_US = 3600 * 10**6

# No trace begins in an hour's last minute, so a window of whole hours cuts none, whether of rows or of chunks.
BUSY_US = HOUR_US - 60 * 10**6

# Each service has 25 pods. One runs version 40, and the others run 41 and 42 side by side.
REPLICAS = 25
VERSION = f"CASE WHEN pod % {REPLICAS} = 0 THEN 40 ELSE 41 + pod % {REPLICAS} % 2 END"

# These two operations take three times as long: one from noon on, and one in version 42.
SLOWED_AT_NOON, SLOWED_IN_42 = 185, 433

# From noon on, one pod takes four times as long, and the three that share a node and a zone take three times.
SLOWED_POD, SLOWED_NODE, SLOWED_ZONE = 42, 5, 1

# Looking a span's attributes up is several times faster than building them, so each pod has 20 sets of them.
SETS_A_POD = 20
NUMBERED_SETS = f"""
    SELECT n AS attribute_set, pod, pod % 100 AS node, {VERSION} AS version, pod % 3 AS zone,
        {draw(1583458089)} % 300 AS tenant, {draw(784588716)} % 50 AS country, {draw(1343714438)} % 12 AS browser,
        {draw(950706376)} % 5 AS flag
    FROM (SELECT n, ((n - n % {SETS_A_POD}) / {SETS_A_POD})::bigint AS pod
        FROM generate_series(0::bigint, {SERVICES * REPLICAS * SETS_A_POD - 1}) numbers (n)) sets"""
ATTRIBUTE_SETS = f"""
    SELECT attribute_set, jsonb_build_object(
        'k8s.pod.name', 'pod-' || pod, 'k8s.node.name', 'node-' || node, 'service.version', version::text,
        'cloud.availability_zone', 'zone-' || zone, 'tenant.id', 'tenant-' || tenant,
        'geo.country.iso_code', 'country-' || country, 'user_agent.name', 'browser-' || browser,
        'feature_flag.variant', 'variant-' || flag) AS attributes
    FROM ({NUMBERED_SETS}) numbered"""

# DuckDB's columns for them.
ATTRIBUTES = ("pod", "node", "version", "zone", "tenant", "country", "browser", "flag")

# Names are spelt without digits, or rare operations would be pooled under a folded name.
DIGITS, LETTERS = "0123456789", "ghijklmnop"
OPERATION = f"'step/' || translate(key::text, '{DIGITS}', '{LETTERS}')"


def operation(key: int) -> str:
    return "step/" + str(key).translate(str.maketrans(DIGITS, LETTERS))


def hour(number: float) -> str:
    return f"{FIRST_START} + interval '{number * 3600:.3f} seconds'"


def traces_an_hour(shape: Shape) -> int:
    return -(-shape.spans // (8 * HOURS))


def service(request: str, hop: str) -> str:
    return f"({request} + 13 * {hop}) % {SERVICES}"


def redraw(number: int) -> str:
    """One of many pseudo-random integers below PRIME that follow from a trace's seed."""
    return f"(seed * {pow(950706376, number + 1, PRIME)} % {PRIME})"


def self_time(place: int) -> str:
    """In microseconds: log-logistic about medians of 0.25 to 240 ms."""
    key = f"(request * 8 + {place})"
    odds = f"(draw{place} + 1)::float8 / ({PRIME} - draw{place})::float8"
    time = f"ceil(({key} % 31 + 1) * ({key} % 31 + 1) * 250 * sqrt(sqrt({odds})))::bigint"
    if place == SLOWED_AT_NOON % 8:
        time += f" * CASE WHEN {key} = {SLOWED_AT_NOON} AND start >= {12 * HOUR_US} THEN 3 ELSE 1 END"
    if place == SLOWED_IN_42 % 8:
        version = VERSION.replace("pod", f"pod{HOPS[place]}")
        time += f" * CASE WHEN {key} = {SLOWED_IN_42} AND {version} = 42 THEN 3 ELSE 1 END"
    pod = f"pod{HOPS[place]}"
    return f"""{time} * CASE WHEN start < {12 * HOUR_US} THEN 1 WHEN {pod} = {SLOWED_POD} THEN 4
        WHEN {pod} % 100 = {SLOWED_NODE} AND {pod} % 3 = {SLOWED_ZONE} THEN 3 ELSE 1 END"""


def each_trace(shape: Shape, numbers: str, fence: str) -> str:
    """A row for each trace n, with its start, its pods and its spans' self times."""
    hourly = traces_an_hour(shape)
    start = f"((n - n % {hourly}) / {hourly})::bigint * {HOUR_US} + n % {hourly} * {BUSY_US // hourly}"
    request = f"seed % {shape.groups // 8}"
    pods = (f"{service(request, str(hop))} * {REPLICAS} + {redraw(8 + hop)} % {REPLICAS} AS pod{hop}"
            for hop in sorted(set(HOPS)))
    return f"""
        SELECT *, {", ".join(f"{self_time(place)} AS self{place}" for place in PLACES)}
        FROM (SELECT n, {start} AS start, {request} AS request, {", ".join(pods)},
                {redraw(11)} % {SETS_A_POD} AS variant, {", ".join(f"{redraw(i)} AS draw{i}" for i in PLACES)}
            FROM (SELECT n, {draw(1583458089)} AS seed FROM {numbers} {fence}) seeds {fence}) draws {fence}"""


def by_place(values: Iterable[object]) -> str:
    return f"unnest(ARRAY[{', '.join(map(str, values))}])"


def total(places: Iterable[int]) -> str:
    return " + ".join(f"self{place}" for place in places) or "0"


# A span does its own work first, and then calls its children in turn.
SPAN_COLUMNS = f"""
    request * 8 + {by_place(PLACES)} AS key, {by_place(f"pod{hop}" for hop in HOPS)} AS pod,
    start + {by_place(total(range(place)) for place in PLACES)} AS start,
    ({by_place(total(range(place, LAST_DESCENDANTS[place] + 1)) for place in PLACES)} / 1000::float8)::real AS duration,
    {by_place(f"draw{place}" for place in PLACES)} % 101 = 0 AS is_error"""


def postgres_traces(shape: Shape, first: int, end: int, attribute_sets: str) -> str:
    """A query for traces first to end - 1. attribute_sets is a table of ATTRIBUTE_SETS."""
    numbers = f"(SELECT generate_series({first}::bigint, {end - 1}) AS n) numbers"
    ids = ", ".join(f"{hex_id(f'n * 8 + {place}', 3)} AS id{place}" for place in PLACES)
    lookup = f"LEFT JOIN {attribute_sets} ON attribute_set = pod * {SETS_A_POD} + variant"
    return f"""
        SELECT {FIRST_START} + start * interval '1 microsecond' AS start_time, duration::float8, is_error,
            trace_id, span_id, parent_span_id, service, operation, kind {", attributes" * shape.has_attributes}
        FROM (SELECT {SPAN_COLUMNS}, variant, trace_id, {by_place(f"id{place}" for place in PLACES)} AS span_id,
                {by_place("NULL" if parent is None else f"id{parent}" for parent in PARENTS)} AS parent_span_id
            FROM (SELECT *, {hex_id("n", 1)} || {hex_id("n", 2)} AS trace_id, {ids}
                FROM ({each_trace(shape, numbers, "OFFSET 0")}) traces OFFSET 0) named) spans
        LEFT JOIN (
            SELECT key, 'svc-' || {service("key / 8", f"(ARRAY{list(HOPS)})[key % 8 + 1]")} AS service,
                {OPERATION} AS operation, (ARRAY{list(KINDS)})[key % 8 + 1] AS kind
            FROM generate_series(0::bigint, {shape.groups - 1}) key OFFSET 0) names USING (key)
        {lookup * shape.has_attributes}"""


def duckdb_traces(shape: Shape, numbers: str) -> str:
    """The same spans from a table of the traces' numbers, with integers for all keys, and their own times stored."""
    # The p95 of a self time is 2.09 times its median.
    own = (total([place - 1, place] if place in CALLED_SERVERS else [place]) for place in PLACES)
    return f"""
        SELECT key::integer AS key, {", ".join(f"sets.{name}::smallint AS {name}" for name in ATTRIBUTES)},
            start, duration, is_error, (own / 1000)::real AS own_time, start >= {12 * HOUR_US} AS is_afternoon,
            own > (key % 31 + 1) * (key % 31 + 1) * 520 AS is_slow, hash(n * 8 + key % 8) AS span_id,
            CASE WHEN parent IS NOT NULL THEN hash(n * 8 + parent) END AS parent_span_id
        FROM (SELECT n, variant, {SPAN_COLUMNS}, {by_place(own)} AS own,
                {by_place("NULL" if parent is None else parent for parent in PARENTS)} AS parent
            FROM ({each_trace(shape, numbers, "")})) spans
        LEFT JOIN ({NUMBERED_SETS}) sets ON attribute_set = spans.pod * {SETS_A_POD} + variant"""
