-- With ids, parents and start times, the service that answers for a change is the one that is named.
\i test/regress/setup.sql

-- 200 requests. web's page calls api, whose handler runs two queries, one after the other. Healthy, the own times are:
-- page 10, call 4 (the gap), handler 24 (20 and the gap of 4), and each query 15.
CREATE FUNCTION requests(page float8 = 10, gap float8 = 4, handler float8 = 20, query float8 = 15, failing text[] = '{}')
RETURNS TABLE (trace_id integer, span_id integer, parent_span_id integer, service text, operation text,
               start_time timestamptz, duration float8, is_error boolean)
LANGUAGE sql AS $$
    SELECT n, id, parent, service, operation, timestamptz '2024-05-01' + start * interval '1 ms', duration,
           operation = ANY (failing) AND n > 100
    FROM generate_series(1, 200) n, (VALUES
        (1, NULL, 'web', 'page', 0, page + gap + handler + 2 * query),
        (2, 1, 'web', 'call', page, gap + handler + 2 * query),
        (3, 2, 'api', 'handler', page + gap / 2, handler + 2 * query),
        (4, 3, 'db', 'query', page + gap / 2, query),
        (5, 3, 'db', 'query', page + gap / 2 + query, query)) v(id, parent, service, operation, start, duration)
$$;
CREATE TABLE healthy AS SELECT * FROM requests();
CREATE FUNCTION changes(current text, measure text = 'auto', baseline text = 'healthy')
RETURNS TABLE (operation text, verdict text, cost float8, measure text, explanation text) LANGUAGE sql AS $$
    SELECT operation, verdict, cost, measure, explanation FROM gputrace_regressions(current, baseline, measure => $2)
    WHERE verdict <> 'unchanged' OR explanation LIKE '%, but %'
$$;

SELECT operation, verdict, measure, current_mean FROM gputrace_regressions('healthy', 'healthy');

-- Slow queries make every span slow, and only they are named.
SELECT * FROM changes('SELECT * FROM requests(query => 115)');
SELECT operation, cost, measure FROM changes('SELECT * FROM requests(query => 115)', 'duration');

-- A slow network is charged to both ends. It costs the caller half, so that the callee comes first.
SELECT * FROM changes('SELECT * FROM requests(gap => 104)');

-- Errors that travel up are charged to the deepest span, and its example is a trace in which it failed.
SELECT * FROM changes($$SELECT * FROM requests(failing => '{page,call,handler}')$$);
SELECT operation, example_trace_id FROM gputrace_regressions($$SELECT * FROM requests(failing => '{page,call,handler}')$$, 'healthy')
WHERE is_regression;

-- If the deepest span is new, its callers must answer.
SELECT operation, verdict, cost FROM changes($$SELECT * FROM requests(failing => '{handler,query}')$$,
                                             baseline => $$SELECT * FROM healthy WHERE service <> 'db'$$);

-- Spans that are missing become their parent's own time, which is no regression.
SELECT * FROM changes($$SELECT * FROM healthy WHERE service <> 'db'$$);
SELECT operation, verdict FROM changes($$SELECT * FROM healthy WHERE operation <> 'handler' OR trace_id % 2 = 0$$);

-- A real change shows all the same: 200 ms more, and the 30 of the missing queries.
SELECT operation, verdict, cost FROM changes($$SELECT * FROM requests(handler => 220) WHERE service <> 'db'$$);

-- Durations serve when either side lacks a column, or has nothing in it.
SELECT columns, array(SELECT DISTINCT measure FROM gputrace_regressions(source, 'healthy')) AS in_current,
       array(SELECT DISTINCT measure FROM gputrace_regressions('healthy', source)) AS in_baseline
FROM unnest(ARRAY['*', 'trace_id, span_id, start_time', 'trace_id, span_id, parent_span_id', '*, NULL::text AS trace_id',
                  '*, NULL::text AS parent_span_id', '*, NULL::timestamptz AS start_time']) columns,
     format('SELECT %s, service, operation, duration, is_error FROM healthy', columns) source;

-- Profiles decide the measure, and two measures are never compared.
CREATE TABLE by_own_time AS SELECT * FROM gputrace_profile('healthy');
CREATE TABLE by_duration AS SELECT * FROM gputrace_profile('healthy', 'duration');
SELECT DISTINCT baseline, measure
FROM unnest('{by_own_time,by_duration}'::text[]) baseline, gputrace_regressions('healthy', baseline) ORDER BY 1;
SELECT FROM gputrace_regressions('by_own_time', 'by_duration');
SELECT FROM gputrace_regressions('healthy', 'by_duration', measure => 'own time');
SELECT FROM gputrace_regressions('SELECT service, operation, duration, is_error FROM healthy', 'by_own_time');
SELECT FROM gputrace_regressions('SELECT *, NULL::text AS span_id FROM healthy', 'by_own_time');
