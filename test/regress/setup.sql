\set echo_before :ECHO \set ECHO none
-- Every pg_regress file starts here, with an empty schema and the helpers, and so can run alone.
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS gputrace SCHEMA public;
DROP SCHEMA IF EXISTS tour CASCADE;
CREATE SCHEMA tour;
GRANT USAGE ON SCHEMA tour TO PUBLIC;
SET search_path = tour, public;
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET jit = off;
\ir checks.sql
\ir reference.sql
\ir random.sql
RESET client_min_messages;
\set SHOW_CONTEXT never
\pset null '(null)'
\set ECHO :echo_before
