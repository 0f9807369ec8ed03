-- Columns of another meaning fail no call, and text from attributes stays text.
\i test/regress/setup.sql
\i test/regress/traces.sql

CREATE TABLE spans AS
SELECT n AS trace_id, 1 AS span_id, NULL::int AS parent_span_id, 'op' AS operation, timestamptz '2024-05-01' AS start_time,
       n AS duration, false AS is_error FROM generate_series(1, 5) n;
CREATE TYPE mood AS ENUM ('calm');

-- Each of 8 values in each of 3 columns leaves the answers of 8 functions as they are without it.
SELECT agree(format(call, format('SELECT *, %s AS %s FROM spans', value, name)), format(call, 'spans')) LIKE '_ rows agree' AS same, count(*)
FROM unnest('{kind,attributes,sample_weight}'::text[]) name,
     unnest(ARRAY[$$'heavy'::text$$, 'true', 'now()', $$'calm'::mood$$, 'ARRAY[1, 2]', $$'\xff'::bytea$$, $$'[1]'::jsonb$$, $$'"x"'::json$$]) value,
     unnest(ARRAY['SELECT * FROM gputrace_score(%L)', 'SELECT * FROM gputrace_aggregate(%L)', 'SELECT * FROM gputrace_own_time(%L) ORDER BY 1',
                  'SELECT * FROM gputrace_profile(%L)', 'SELECT span_count FROM gputrace_pack(%L)',
                  $$SELECT * FROM gputrace_regressions(%L, 'spans')$$, $$SELECT * FROM gputrace_calls(%L, 'spans')$$,
                  $$SELECT * FROM gputrace_entry_points(%L, 'spans')$$]) call
GROUP BY 1;

-- json is read as jsonb is, and counts as absent where jsonb would refuse it.
SELECT attributes, agree(format($$SELECT * FROM gputrace_profile(%L)$$, format('SELECT *, %L::json AS attributes FROM spans', attributes)),
                         format($$SELECT * FROM gputrace_profile(%L)$$, format('SELECT *, %L::jsonb AS attributes FROM spans', means)))
FROM (VALUES ('{"http.route": "/a", "http.route": "/b"}', '{"http.route": "/b"}'), ('{"http.route": {"a": 1}}', NULL),
             ('{"http.route": "\u0000"}', NULL), ('{"http.route": "\ud800"}', NULL), ('{"http.route": 1e999999}', NULL)) v(attributes, means);

CREATE FUNCTION quoting(message text) RETURNS text LANGUAGE sql
RETURN (SELECT substring(explanation FROM 'failure is "(.*)"') FROM changes(50, format(
    $$span(1, NULL, 'a: op', 10, fails => now = 1, attributes => tag('exception.message', %L::text))$$, message)));
SELECT quoting(message) = message FROM unnest(ARRAY['%s%n%x', $$'); DROP TABLE spans; --$$, '<b>"&\', E'two\nlines', '☃']) message;

-- Long text is cut between characters, whichever byte the limit falls on.
SELECT quoting(repeat('x', pad) || repeat('☃', 30000)) ~ '^x*☃{10,200}\.\.\.☃{10,200}$' FROM generate_series(0, 2) pad;

-- A name is text in an entry point's findings too.
SELECT findings -> 0 ->> 'operation' FROM format($$span(1, NULL, 'a: root', 20 + 40 * now) || span(2, 1, %L, 10 + 40 * now)$$, 'a: "}]\ %s') trace,
    gputrace_entry_points(traces(50, trace, 1), traces(50, trace, 0));
