-- Reports that the release ran, over traces whose own times it measured very differently. reports-after.sql goes on.
SET timezone = 'UTC';
CREATE EXTENSION gputrace;
CREATE FUNCTION hour(n int) RETURNS timestamptz RETURN to_timestamp(1714953600 + 3600 * n);

-- By the release, and now:   root  0 and 170 ms: it does not wait for "audit", which outlives it, or for the consumer
--                            call  10 and 20 ms: a remote call kept half of its gap
--                            query 5 or 50 ms, of which the slow half now stands for nine times as many spans
-- "pay" takes 40 ms in place of 10 in hours 3 to 5, and "serve" 100 ms more in hour 7.
CREATE TABLE spans AS
SELECT format('t%s-%s', h, n) AS trace_id, operation AS span_id, parent AS parent_span_id, service, operation, kind,
       hour(h) + n * interval '1 s' + delay * interval '1 ms' AS start_time, ms * (0.9 + 0.05 * (n % 5))::float8 AS duration,
       false AS is_error, CASE WHEN operation = 'query' AND n % 2 = 1 THEN 9 ELSE 1 END AS sample_weight
FROM (SELECT generate_series(-168, -160) UNION ALL SELECT generate_series(0, 12) UNION ALL SELECT 172) hours (h),
     generate_series(0, 99) n, LATERAL (SELECT CASE h WHEN 7 THEN 100 ELSE 0 END) fault (added),
     LATERAL (VALUES ('front', 'root', NULL, 'server', 0, 200 + added), ('front', 'audit', 'root', 'internal', 0, 900),
                     ('mail', 'send', 'root', 'consumer', 1, 150), ('front', 'call', 'root', 'client', 1, 30 + added),
                     ('back', 'serve', 'call', 'server', 5, 10 + added), ('db', 'query', NULL, 'server', 0, 5 + 45 * (n % 2)),
                     ('bank', 'pay', NULL, 'server', 0, CASE WHEN h BETWEEN 3 AND 5 THEN 40 ELSE 10 END))
         AS s (service, operation, parent, kind, delay, ms);

SELECT gputrace_create_report('trailing', 'spans', baseline_length => '3 hours', schedule => 'none');
SELECT gputrace_create_report('weekly', 'spans', baseline => 'last week', schedule => 'none');
SELECT gputrace_create_report('pinned', 'spans', baseline => 'pinned', pinned => gputrace_window('spans', hour(0), hour(3)),
                              schedule => 'none');
SELECT FROM generate_series(-168, -160) h, gputrace_run_report('weekly', hour(h));
SELECT FROM gputrace_reports r, gputrace_run_report(r.name, hour(3));

CREATE TABLE old_means AS SELECT operation, mean FROM gputrace_profile(gputrace_window('spans', hour(0), hour(1))), gputrace_profile_summary(profile);
DELETE FROM spans WHERE start_time < hour(4);
