-- How much a group moves by itself is learned from its baseline.
\i test/regress/setup.sql
\i test/regress/traces.sql

-- From 100 to 125 ms is 4.4 times the default drift, and yet enough after a steady baseline.
SELECT * FROM changes(2000, $$span(1, NULL, 'a: steady', 100 + 25 * now)$$);

-- Both baselines are half 70 and half 140 ms, and both rise by 50%. That counts only where the two times alternate span by
-- span. Where they alternate every 15 minutes, such moves are usual. No baseline hides a rise by 200%.
SELECT spans_alike, rise, verdict FROM (VALUES (1, 0.5), (250, 0.5), (250, 2)) v(spans_alike, rise) LEFT JOIN LATERAL changes(1000,
    format($$span(1, NULL, 'a: op', 70 * (1 + n / %s %% 2) * (1 + %s * now))$$, spans_alike, rise)) ON true;

-- The same for errors that go from 5% to 15%: they count if the baseline's came evenly, and not if they came in one burst.
SELECT baseline, verdict FROM (VALUES ('even', 'n % 20 = 0'), ('burst', 'n BETWEEN 1001 AND 1100')) v(baseline, fails)
LEFT JOIN LATERAL changes(2000, format($$span(1, NULL, 'a: op', 10, fails => CASE now WHEN 1 THEN n %% 20 < 3 ELSE %s END)$$, fails)) ON true;

-- A dozen spans that agree to the digit do not prove a rise by 40%.
SELECT * FROM changes(12, $$span(1, NULL, 'a: op', 100 + 40 * now)$$);

-- Stalls in 2.5% of the spans are found. In the second case the baseline's own 0.5% of stalls at 10 s dwarf them.
SELECT * FROM changes(2000, $$span(1, NULL, 'a: op', CASE WHEN n % 40 < now THEN 100 ELSE 10 END)$$);
SELECT * FROM changes(2000, $$span(1, NULL, 'a: op', CASE WHEN n % 200 = 1 THEN 10000 WHEN n % 20 < now THEN 30 ELSE 10 END)$$);

-- Nine operations in three services all take twice as long, and one finding says so. If only three do, none says so.
SELECT slowed, count(*) AS slower, string_agg(explanation, '') FILTER (WHERE explanation LIKE '%busy host%')
FROM unnest('{9,3}'::int[]) slowed, changes(100, format($$ARRAY(
    SELECT unnest(span(i, NULL, 's' || i %% 3 || ': op' || i, 10 * i * (1 + now * (i <= %s)::int))) FROM generate_series(1, 9) i)$$, slowed))
GROUP BY 1 ORDER BY 1;

-- One stall lifts the baseline's mean above that of a window in which every call is slower. That still has a cost.
SELECT verdict, cost > 0, explanation
FROM gputrace_regressions(traces(100, $$span(1, NULL, 'a: op', 30)$$), traces(100, $$span(1, NULL, 'a: op', CASE n WHEN 1 THEN 10000 ELSE 10 END)$$));

-- One route of 50 spans triples. Among ten times as many routes, the square of its statistic is less by 2 ln 10.
SELECT near(max(z_slow) ^ 2 - min(z_slow) ^ 2, 2 * ln(10), 1e-6)
FROM unnest('{2,20}'::int[]) routes,
     format($$span(1, NULL, 'a: op', 10 + 20 * now * (n %% %1$s = 0)::int, attributes => tag('http.route', n %% %1$s))$$, routes) trace,
     gputrace_regressions(traces(50 * routes, trace, 1), traces(50 * routes, trace, 0));
