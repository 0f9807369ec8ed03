-- gputrace_partial_regressions finds the faults that a group's own figures hardly show.
\i test/regress/setup.sql
\i test/regress/traces.sql

-- From 0.8 to 1.2, and other in each window.
CREATE FUNCTION noise(n integer, now integer) RETURNS float8 LANGUAGE sql IMMUTABLE RETURN 0.8 + 0.4 * draw(n, now);

-- Whether gputrace_regressions sees anything, and then the rows.
CREATE FUNCTION partial(count integer, trace text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT count(*) FILTER (WHERE is_regression) || ' as a whole' FROM gputrace_regressions(traces(count, trace, 1), traces(count, trace, 0))
    UNION ALL
    SELECT concat_ws(' | ', operation, verdict, attributes, span_count, explanation)
    FROM gputrace_partial_regressions(traces(count, trace, 1), traces(count, trace, 0))
$$;

-- One pod of 25 goes from 20 to 40 ms, which adds 20 / 25 = 0.8 ms to the mean call. Times are good to 3%.
CREATE TABLE pod AS SELECT $$span(1, NULL, 'a: op', CASE WHEN now = 1 AND n % 25 = 3 THEN 40 ELSE 20 END + (n = 503 AND now = 1)::int,
                                  attributes => tag('pod', n % 25))$$ AS trace;
SELECT service, operation, verdict, attributes, span_count, z > 5, near(cost, 0.8, 0.05), example_trace_id
FROM pod, gputrace_partial_regressions(traces(1000, trace, 1), traces(1000, trace, 0));
SELECT partial(1000, trace) FROM pod;

-- It obeys the arguments of gputrace_regressions, and tries only the attributes that are named.
SELECT (SELECT count(*) FROM gputrace_partial_regressions(traces(1000, trace, 1), traces(1000, trace, 0), drift, threshold, floor, keys))
FROM pod, (VALUES (0.05, 5, 1, '{pod}'::text[]), (0.5, 5, 1, NULL), (0.05, 50, 1, NULL), (0.05, 5, 100, NULL), (0.05, 5, 1, '{zone}')) a (drift, threshold, floor, keys);
SELECT refusal($$SELECT gputrace_partial_regressions('pod', 'pod', threshold => 0)$$);

-- The same where each release renames its pods. But not if one of the old pods was as slow.
SELECT partial(1000, $$span(1, NULL, 'a: op', 20 * noise(n, now) * CASE WHEN now = 1 AND n % 25 = 3 THEN 2 ELSE 1 END,
                            attributes => tag('pod', now || '-' || n % 25))$$);
SELECT partial(1000, $$span(1, NULL, 'a: op', 20 * noise(n, now) * CASE WHEN n % 25 = 3 THEN 2 ELSE 1 END,
                            attributes => tag('pod', now || '-' || n % 25))$$);

-- A tenant that other operations knew is not new, so its first calls of this one have nothing to be held against.
SELECT partial(1000, $$span(1, NULL, 'a: root', 100, attributes => tag('tenant', n % 25))
                       || calls((n % 25 <> 3 OR now = 1 AND n < 500)::int, 2, 1, 'a: query', CASE WHEN n % 25 = 3 THEN 40 ELSE 10 END)$$)
OFFSET 1;

-- One tenant in ten, which only the root names: its queries take twice as long, or half of them fail, or stall.
SELECT partial(1000, $$span(1, NULL, 'a: root', 100, attributes => tag('tenant', n % 10))
                       || span(2, 1, 'a: query', 20 * noise(n, now) * CASE WHEN now = 1 AND n % 10 = 3 THEN 2 ELSE 1 END)$$);
SELECT partial(1000, $$span(1, NULL, 'a: root', 100, attributes => tag('tenant', n % 10))
                       || span(2, 1, 'a: query', 20, fails => n % 20 = 3 AND now = 1 OR n % 10 = 4)$$);
SELECT partial(10000, $$span(1, NULL, 'a: op', CASE WHEN now = 1 AND n % 100 = 3 THEN 128 ELSE 20 END, attributes => tag('tenant', n % 10))$$);

-- One call in a hundred hangs for 30 s. That needs no attributes. Four hangs prove nothing, nor do as many as before.
SELECT partial(1000, $$span(1, NULL, 'a: op', CASE WHEN now = 1 AND n % 100 = 3 THEN 30000 ELSE 20 * noise(n, now) END)$$);
SELECT partial(1000, $$span(1, NULL, 'a: op', CASE WHEN now = 1 AND n % 250 = 3 THEN 30000 ELSE 20 * noise(n, now) END)$$);
SELECT partial(1000, $$span(1, NULL, 'a: op', CASE WHEN n % 100 = 3 THEN 30000 ELSE 20 * noise(n, now) END)$$);

-- Nor do ten hangs of one trace.
SELECT partial(1000, $$span(1, NULL, 'a: root', 5) || calls(CASE n WHEN 1 THEN 10 ELSE 1 END, 2, 1, 'a: op', CASE WHEN now = 1 AND n = 1 THEN 30000 ELSE 20 END)$$);

-- Every plan takes 40% longer, while the costly ones' share falls from 50% to 20%. The change of mix alone is no finding.
CREATE FUNCTION plans(factor float8) RETURNS text LANGUAGE sql
RETURN format($$span(1, NULL, 'a: op', noise(n, now) * (1 + now * %s) * CASE WHEN n %% 10 < 5 - 3 * now THEN 90 ELSE 30 END,
                     attributes => tag('plan', CASE WHEN n %% 10 < 5 - 3 * now THEN 'costly' ELSE 'cheap' END))$$, factor);
SELECT partial(1000, plans(0.4));
SELECT partial(1000, plans(0));

-- The same where a new, cheap plan takes a third of the traffic.
SELECT partial(1500, $$span(1, NULL, 'a: op', noise(n, now) * CASE WHEN now = 1 AND n % 3 = 0 THEN 15 ELSE 30 + 12 * now END,
                            attributes => tag('plan', CASE WHEN now = 1 AND n % 3 = 0 THEN 2 ELSE n % 2 END))$$);

-- A pod is not slower because it serves more of a tenant that was always slow, or has taken it over,
SELECT partial(2500, $$span(1, NULL, 'a: op', noise(n, now) * CASE WHEN n % 25 = 3 * now THEN 90 ELSE 30 END,
                            attributes => tag('pod', n % 25) || tag('big', n % 25 = 3 * now))$$);
SELECT partial(2500, $$span(1, NULL, 'a: op', noise(n, now) * CASE WHEN n % 7 = 0 OR now = 1 AND n % 25 = 3 THEN 90 ELSE 30 END,
                            attributes => tag('pod', n % 25) || tag('big', n % 7 = 0 OR now = 1 AND n % 25 = 3))$$);
-- or has lost its child spans,
SELECT partial(1000, $$span(1, NULL, 'a: op', 500 * noise(n, now), attributes => tag('pod', n % 25))
                       || calls((now = 0 OR n % 25 <> 3)::int, 2, 1, 'a: query', 490 * noise(n, now))$$);
-- or no longer fails at once.
SELECT partial(2500, $$span(1, NULL, 'a: op', CASE WHEN now = 0 AND n % 25 = 3 AND n % 3 > 0 THEN 2 ELSE 30 END,
                            fails => now = 0 AND n % 25 = 3 AND n % 3 > 0, attributes => tag('pod', n % 25))$$);

-- A caller that sleeps before it retries does not hang.
SELECT partial(1000, $$span(1, NULL, 'a: op', CASE WHEN now = 1 AND n % 50 = 3 THEN 2000 ELSE 20 END)
                       || span(2, 1, 'a: query', 10, fails => now = 1 AND n % 50 = 3)$$);

-- A row is sure by the spans that were seen, and counts by their weights: 40 that stand for 400, but not 4 for 4,000.
SELECT span_count FROM (VALUES (1000, 10), (100, 1000)) s (count, weight), pod,
    format('SELECT *, %s AS sample_weight FROM (%s) s', weight, traces(count, trace, 1)) current,
    gputrace_partial_regressions(current, traces(count, trace, 0));
