\echo Use "CREATE EXTENSION gputrace" to load this file. \quit

CREATE SCHEMA gputrace_internal;
GRANT USAGE ON SCHEMA gputrace_internal TO PUBLIC;
COMMENT ON SCHEMA gputrace_internal IS 'gputrace''s own parts, which any release may change';
