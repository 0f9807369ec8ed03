-- Version 1 profiles pool and compare with version 2, and a profile's size has a cap.
\i test/regress/setup.sql
\i test/regress/traces.sql

-- Release 0.1.0 made these from the view below. A root spends 8 to 12 ms itself, and 30 more in hour 3.
CREATE TABLE old (hour integer, service text, operation text, profile gputrace_group_profile);
INSERT INTO old VALUES
    (0, 'shop', 'child', '\x01023200010100008080808080c03e8080808080c03efcbc9618c8ee9dd69bd80b050000a04074302d30050000a0c074302d30010000a0400000a04000d04032'),
    (0, 'shop', 'root', '\x01023200000000328080808080807d8080808080c0bb01d4a6f119b49bc7ccaeb30d060000404174302d3134000100000041000040410080410a00070a00070a00070a00070a'),
    (3, 'shop', 'child', '\x01023200010100008080808080c03e8080808080c03efcbc9618c8ee9dd69bd80b050000a04074332d30050000a0c074332d30010000a0400000a04000d04032'),
    (3, 'shop', 'root', '\x0102320000000032808080808080f4038080808080c0b20488e9cd1be088a4ca9e9f0f060000284274332d313400010000184200002842008c420a00010a00010a00010a00010a');
CREATE VIEW spans AS
SELECT hour, format('t%s-%s', hour, n) AS trace_id, depth AS span_id, nullif(depth - 1, 0) AS parent_span_id, 'shop' AS service,
       CASE depth WHEN 1 THEN 'root' ELSE 'child' END AS operation,
       timestamptz '2024-05-06 00:00+00' + hour * interval '1 hour' + n * interval '1 s' + depth * interval '1 ms' AS start_time,
       CASE depth WHEN 1 THEN 13 + n % 5 + 30 * (hour >= 3)::int ELSE 5 END AS duration, depth = 2 AND n = 0 AS is_error
FROM generate_series(0, 3) hour, generate_series(0, 49) n, generate_series(1, 2) depth;
CREATE TABLE new AS SELECT hour, p.* FROM generate_series(0, 3, 3) hour, gputrace_profile('SELECT * FROM spans WHERE hour = ' || hour) p;

-- The two versions pool into version 1, with all that version 1 alone gives.
CREATE TABLE mixed AS SELECT * FROM gputrace_profile('SELECT * FROM old WHERE hour = 0 UNION ALL SELECT * FROM new WHERE hour = 3');
SELECT agree('SELECT operation, get_byte(profile::text::bytea, 0), s.* FROM mixed, gputrace_profile_summary(profile) s',
             $$SELECT operation, 1, s.* FROM gputrace_profile('old'), gputrace_profile_summary(profile) s$$);

-- In any pairing, the root is slower by 30 ms and the child unchanged.
SELECT current, baseline, operation, verdict, cost FROM unnest('{old,new}'::text[]) current, unnest('{old,new}'::text[]) baseline,
    gputrace_regressions(format('SELECT * FROM %s WHERE hour = 3', current), format('SELECT * FROM %s WHERE hour = 0', baseline))
ORDER BY 1, 2, 3;

-- Version 1 let a consumer cover its parent. With that kind the root's own time is now 15 ms, not 10, but like meets like.
SELECT baseline, current_mean, is_regression FROM unnest('{old,new}'::text[]) baseline, gputrace_regressions(
    $$SELECT *, CASE span_id WHEN 2 THEN 'consumer' END AS kind FROM spans WHERE hour = 0$$,
    format('SELECT * FROM %s WHERE hour = 0', baseline)) WHERE operation = 'root';

-- 3,000 spans with so many statements, peers and messages. Past the caps, more values make a profile no larger.
CREATE TABLE varied AS
SELECT count, n AS trace_id, 'op' AS operation, timestamptz '2024-05-01' + n * interval '1 s' AS start_time, s.*
FROM unnest('{100,3000}'::int[]) count, generate_series(1, 3000) n, translate((n % count)::text, '0123456789', 'ghijklmnop') word,
     unnest(span(1, NULL, '', 10 + n % 3, fails => n % 7 = 0, weight => 1 + n % 2 * 0.5, attributes => tag('http.route', n % 2 = 0)) ||
            span(2, 1, '', 5, fails => n % 7 = 0, attributes => tag('db.statement', word) || tag('exception.message', word))) s;
CREATE TABLE whole AS
SELECT count, p.* FROM unnest('{100,3000}'::int[]) count, gputrace_profile('SELECT * FROM varied WHERE count = ' || count) p;
SELECT (SELECT length(profile::text) FROM whole WHERE count = 3000) <= (SELECT length(profile::text) FROM whole WHERE count = 100);

-- Parts that are all over the caps, all under them, or some of each, pool to the bytes of the whole.
CREATE TABLE parts AS
SELECT split, part, p.*
FROM (VALUES ('trace_id % 2', 2), ('trace_id % 100', 100), ('least(trace_id / 10, 3)', 4)) v(split, parts), generate_series(0, parts - 1) part,
     gputrace_profile(format('SELECT * FROM varied WHERE count = 3000 AND %s = %s', split, part)) p;
SELECT split, agree(format('SELECT profile FROM gputrace_profile(%L)', format('SELECT * FROM parts WHERE split = %L ORDER BY part %s', split, way)),
                    'SELECT profile FROM whole WHERE count = 3000')
FROM (SELECT DISTINCT split FROM parts) s, unnest('{ASC,DESC}'::text[]) way ORDER BY 1;

-- Spans, chunks and profiles with the same facts give the same rows: a page gains calls, and its callee slows and fails.
SELECT $$span(1, NULL, 'web: page', 40 + 60 * now + n % 7, fails => n % 5 < now) || calls(1 + 7 * now, 3, 1, 'web: SELECT', 4) ||
         span(2, 1, 'stock: count', 10 + 30 * now, 5 + 30 * now, fails => n % 5 < now)$$ AS trace \gset
SELECT traces(200, :'trace', 1) AS current, traces(200, :'trace', 0) AS baseline \gset
CREATE TABLE current_spans AS :current;
CREATE TABLE baseline_spans AS :baseline;
CREATE TABLE current_chunks AS SELECT * FROM gputrace_pack('current_spans');
CREATE TABLE baseline_chunks AS SELECT * FROM gputrace_pack('baseline_spans');
CREATE TABLE current_profiles AS SELECT * FROM gputrace_profile('current_spans');
CREATE TABLE baseline_profiles AS SELECT * FROM gputrace_profile('baseline_chunks');
SELECT operation, verdict FROM gputrace_regressions('current_spans', 'baseline_spans') ORDER BY 1;
SELECT name, agree(format($$SELECT * FROM gputrace_%s('current_%s', 'baseline_%s')$$, name, current, baseline),
                   format($$SELECT * FROM gputrace_%s('current_spans', 'baseline_spans')$$, name)), count(*)
FROM unnest('{regressions,calls,entry_points}'::text[]) name, unnest('{spans,chunks,profiles}'::text[]) current,
     unnest('{spans,chunks,profiles}'::text[]) baseline GROUP BY 1, 2 ORDER BY 1;
