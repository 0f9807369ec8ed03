-- Follows each demo's analyses in the same connection, since gputrace_last_run() is a connection's own.

\set ECHO none
\echo '== What ran the last query\n'
\set ECHO queries
SELECT executor, device, span_count, round(read_ms::numeric, 1) AS read_ms, round(engine_ms::numeric, 1) AS engine_ms
FROM gputrace_last_run();
\set ECHO none
\echo 'A score shows how far something is from its baseline, not why.'
