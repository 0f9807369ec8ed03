
-- Stores: what is kept, and who may see it.
--
-- Each of a table's spans is in exactly one of three places, and a run moves spans between them in one transaction:
--   * From packed_until on it is "fresh", and is read from the table.
--   * Before that it is in "chunks", or waits in "loose_spans", because it came late or its trace was still going on.
-- Nothing here is a transaction id or a place on disk, so a dump keeps all of it true. src/pg/stores/frontier.c tells
-- how a run and the table's writers keep out of each other's way.

-- Until the stores' last file, as for reports.
SET LOCAL search_path = pg_catalog, pg_temp;

-- The library knows the names of these tables, and that the first column of each is the store's id.
CREATE TABLE gputrace_internal.stores (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner regrole NOT NULL DEFAULT gputrace_internal.caller(),
    name text NOT NULL,
    spans regclass NOT NULL,
    every interval NOT NULL,
    delay interval NOT NULL,
    keep_rows interval,
    keep_chunks interval,
    attributes text[],
    schedule text,
    packed_until timestamptz, -- NULL until the first run: all spans are fresh, also those with no start_time
    last_run timestamptz,
    trigger_id bigint, -- this and the next two are as at the last run: see adopt_strays
    trigger_marks text[] NOT NULL DEFAULT '{}',
    table_names text[] NOT NULL DEFAULT '{}',
    UNIQUE (owner, name)
);

CREATE TABLE gputrace_internal.chunks (
    store_id bigint NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    first_start timestamptz,
    last_start timestamptz,
    span_count integer NOT NULL,
    kept tstzrange, -- once its first spans have expired, the time of the others
    traces bigint[] NOT NULL, -- see src/pg/stores/trace_sets.c
    chunk @extschema@.gputrace_chunk NOT NULL
);
ALTER TABLE gputrace_internal.chunks ALTER traces SET STORAGE external;
CREATE INDEX ON gputrace_internal.chunks (store_id, last_start);

-- A copy counts only while its span starts before packed_until, or has no start.
CREATE TABLE gputrace_internal.loose_spans (
    store_id bigint NOT NULL,
    start_time timestamptz,
    fields jsonb NOT NULL -- the text of each of the row's columns
);
CREATE INDEX ON gputrace_internal.loose_spans (store_id, start_time);

-- A chunk cannot be shown in part, so its readers are those who see all of the table. NULL if that was dropped.
CREATE FUNCTION gputrace_internal.sees_all_of(spans regclass) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN has_table_privilege(spans, 'SELECT') AND NOT row_security_active(spans);

ALTER TABLE gputrace_internal.stores ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON gputrace_internal.stores USING (owner = gputrace_internal.caller());
CREATE POLICY readers ON gputrace_internal.stores FOR SELECT USING (gputrace_internal.sees_all_of(spans));

GRANT SELECT, DELETE, INSERT (name, spans, every, delay, keep_rows, keep_chunks, attributes),
    UPDATE (every, delay, keep_rows, keep_chunks, attributes, schedule, packed_until, last_run, trigger_id, trigger_marks,
            table_names)
    ON gputrace_internal.stores TO PUBLIC;
GRANT SELECT, DELETE, INSERT (store_id, first_start, last_start, span_count, traces, chunk), UPDATE (kept)
    ON gputrace_internal.chunks TO PUBLIC;
GRANT SELECT, INSERT, DELETE ON gputrace_internal.loose_spans TO PUBLIC;
GRANT SELECT ON gputrace_internal.stores_id_seq, gputrace_internal.chunks_id_seq TO PUBLIC; -- for pg_dump

DO $$
DECLARE
    -- A dropped owner or table would be dumped as a number, which in another database is something else's.
    is_whole CONSTANT text :=
        'WHERE owner IN (SELECT oid FROM pg_catalog.pg_roles) AND spans IN (SELECT oid FROM pg_catalog.pg_class)';
    readable CONSTANT text := 'SELECT id FROM gputrace_internal.stores WHERE gputrace_internal.sees_all_of(spans)';
    part text;
BEGIN
    PERFORM pg_extension_config_dump('gputrace_internal.stores', is_whole);
    PERFORM pg_extension_config_dump('gputrace_internal.stores_id_seq', '');
    PERFORM pg_extension_config_dump('gputrace_internal.chunks_id_seq', '');

    FOREACH part IN ARRAY '{gputrace_internal.chunks, gputrace_internal.loose_spans}'::text[] LOOP
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', part);
        EXECUTE format('CREATE POLICY own ON %s USING (store_id IN (%s AND owner = gputrace_internal.caller()))', part, readable);
        EXECUTE format('CREATE POLICY readers ON %s FOR SELECT USING (store_id IN (%s))', part, readable);
        PERFORM pg_extension_config_dump(
            part::regclass, format('WHERE store_id IN (SELECT id FROM gputrace_internal.stores %s)', is_whole));
    END LOOP;
END $$;

CREATE FUNCTION gputrace_internal.delete_stored_spans() RETURNS trigger
AS 'MODULE_PATHNAME', 'gputrace_delete_stored_spans' LANGUAGE c;
CREATE TRIGGER delete_stored_spans AFTER DELETE ON gputrace_internal.stores
FOR EACH ROW EXECUTE FUNCTION gputrace_internal.delete_stored_spans();

-- The time that a run would pack until.
CREATE FUNCTION gputrace_internal.due_until(store gputrace_internal.stores, moment timestamptz) RETURNS timestamptz
LANGUAGE sql STABLE
RETURN date_bin(store.every, moment - store.delay, '2000-01-03 00:00+00');

CREATE FUNCTION gputrace_internal.next_due(store gputrace_internal.stores) RETURNS timestamptz
LANGUAGE sql STABLE
RETURN coalesce(gputrace_internal.due_until(store, store.packed_until + store.delay) + store.every + store.delay, now());

-- As for reports, a role sees its own, and one that row security does not bind sees all.
CREATE VIEW @extschema@.gputrace_stores WITH (security_invoker) AS
SELECT s.owner, s.name, s.spans, justify_hours(s.every) AS every, justify_hours(s.delay) AS delay,
       justify_hours(s.keep_rows) AS keep_rows, justify_hours(s.keep_chunks) AS keep_chunks, s.attributes, s.schedule,
       s.packed_until, gputrace_internal.next_due(s) AS next_due, s.last_run, c.chunk_count, c.packed_spans, c.chunk_bytes,
       (SELECT count(*) FROM gputrace_internal.loose_spans l
        WHERE l.store_id = s.id AND coalesce(l.start_time, '-infinity') < s.packed_until) AS loose_spans
FROM gputrace_internal.stores s,
     LATERAL (SELECT count(*) AS chunk_count, coalesce(sum(c.span_count), 0) AS packed_spans,
                     coalesce(sum(pg_column_size(c.chunk)), 0) AS chunk_bytes
              FROM gputrace_internal.chunks c WHERE c.store_id = s.id) c
WHERE s.owner = gputrace_internal.caller() OR NOT row_security_active('gputrace_internal.stores'::regclass);
GRANT SELECT ON @extschema@.gputrace_stores TO PUBLIC;
