CREATE FUNCTION gputrace_devices()
RETURNS TABLE (name text, kind text, driver text, memory bigint, usable boolean, problem text, executor text)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED ROWS 2;
COMMENT ON FUNCTION gputrace_devices IS 'the devices that the engine sees, and why any is not usable';

CREATE FUNCTION gputrace_last_run()
RETURNS TABLE (
    executor text, device text, span_count bigint, passes bigint, chunks_uploaded bigint, chunks_resident bigint,
    read_ms float8, engine_ms float8)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED ROWS 1;
COMMENT ON FUNCTION gputrace_last_run IS 'how this connection''s last analysis ran';

CREATE FUNCTION gputrace_status()
RETURNS TABLE (
    engine_pid integer, host_memory bigint, host_memory_limit bigint, device_memory bigint,
    device_memory_limit bigint, resident_chunks bigint, resident_bytes bigint, cache_hits bigint,
    cache_misses bigint, cache_evictions bigint, jobs bigint, connections bigint, restarts bigint)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED ROWS 1;
COMMENT ON FUNCTION gputrace_status IS 'the engine''s process, memory and cache';

CREATE FUNCTION gputrace_jobs()
RETURNS TABLE (
    pid integer, datid oid, usesysid oid, kind text, executor text, phase text, spans_read bigint,
    spans_done bigint, passes bigint, elapsed_ms float8)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION gputrace_jobs IS 'the analyses that are running, and how far each has come';

