-- Own time knows kinds, and which children are waited for.
\i test/regress/setup.sql
\i test/regress/traces.sql

-- Each trace is followed by its spans' own times, in the order of their ids. There must be no row.
SELECT what, actual, expected FROM (VALUES
    ('a consumer is not waited for', $$span(1, NULL, 'a: op', 100) || span(2, 1, 'a: op', 30, kind => 'consumer')$$, '{100,30}'),
    ('nor is what a producer sends away', $$span(1, NULL, 'a: op', 100, kind => 'producer') || span(2, 1, 'b: op', 30)$$, '{100,30}'),
    ('but its own work is', $$span(1, NULL, 'a: op', 100, kind => 'producer') || span(2, 1, 'a: op', 30)$$, '{70,30}'),
    ('a child may end 11 ms after 100', $$span(1, NULL, 'a: op', 100) || span(2, 1, 'a: op', 50, 60.5)$$, '{60.5,50}'),
    ('and no later', $$span(1, NULL, 'a: op', 100) || span(2, 1, 'a: op', 50, 61.5)$$, '{100,50}'),
    ('nothing outlives a client', $$span(1, NULL, 'a: op', 100, kind => 'client') || span(2, 1, 'b: op', 500)$$, '{0,500}'),
    ('or a span that failed', $$span(1, NULL, 'a: op', 100, fails => true) || span(2, 1, 'a: op', 500, 20)$$, '{20,500}'),
    ('other clocks are moved to fit', $$span(1, NULL, 'a: op', 100) || span(2, 1, 'b: op', 30, -900) || span(3, 1, 'c: op', 20, 900)$$, '{50,30,20}'),
    ('both ends of a call get its gap', $$span(1, NULL, 'a: op', 100, kind => 'client') || span(2, 1, 'b: op', 60)$$, '{40,100}'),
    ('a server makes no gap', $$span(1, NULL, 'a: op', 100) || span(2, 1, 'a: op', 90, kind => 'server') || span(3, 2, 'b: op', 60)$$, '{10,30,60}'),
    ('a span with no kind does', $$span(1, NULL, 'a: op', 100) || span(2, 1, 'a: op', 90) || span(3, 2, 'b: op', 60)$$, '{10,30,90}'),
    ('two callees share none', $$span(1, NULL, 'a: op', 100, kind => 'client') || calls(2, 2, 1, 'b: op', 30)$$, '{40,30,30}')
) v(what, trace, expected), LATERAL (SELECT array_agg(duration ORDER BY span_id) FROM gputrace_own_time(traces(1, trace))) o(actual)
WHERE actual IS DISTINCT FROM expected::real[];

-- A consumer leaves its parent all 100 ms however it is spelt, and any other kind leaves 70.
SELECT duration, string_agg(kind, ' ' ORDER BY place)
FROM unnest(ARRAY[$$'consumer'$$, $$'CONSUMER'::varchar$$, $$'SPAN_KIND_CONSUMER'$$, $$'SpanKind.CONSUMER'$$, '5', '5::smallint',
                  $$'consumers'$$, $$''$$, '55', 'true', 'point(1,2)', 'ARRAY[5]', 'NULL']) WITH ORDINALITY u(kind, place),
     gputrace_own_time(format('SELECT *, %s AS kind FROM (%s) s', kind, traces(1, $$span(1, NULL, 'a: op', 100) || span(2, 1, 'a: op', 30)$$)))
WHERE span_id = '1' GROUP BY 1 ORDER BY 1;

-- A WHERE that keeps the server spans alone leaves half of them without parents. One such side is no cause for a warning.
CREATE TABLE spans AS SELECT n AS trace_id, 'op' AS operation, timestamptz '2024-05-01' AS start_time, s.*
FROM generate_series(1, 50) n, unnest(span(1, NULL, '', 30, kind => 'server') || span(2, 1, '', 20) || span(3, 2, '', 10, kind => 'server')) s;
CREATE VIEW servers AS SELECT * FROM spans WHERE kind = 'server';
SELECT count(*) FROM gputrace_regressions('servers', 'servers');
SELECT count(*) FROM gputrace_regressions('servers', 'spans');
