\echo Use "ALTER EXTENSION gputrace_cluster UPDATE" to load this file. \quit

-- Changes to the types that cross the network since 0.1.0.
SET LOCAL search_path = pg_catalog, pg_temp;
