
-- Stores: the steps of a run that make chunks.

-- Packs the spans that start before a time and are in no chunk, and returns the new chunks' ids. A trace that goes on
-- after that time would be cut in two, so its last hour's spans stay loose for a later run. It is one statement, since
-- writers go on adding rows and copies, and all three parts must see the same ones.
CREATE FUNCTION gputrace_internal.pack_due(store gputrace_internal.stores, until timestamptz) RETURNS bigint[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET jit = off SET enable_nestloop = off AS $$
DECLARE
    start_time CONSTANT text := format('s.%I', (gputrace_internal.span_column(store.spans, 'start_time')).attname);
    due CONSTANT text := gputrace_internal.unpacked_rows(store, NULL, until);
    goes_on CONSTANT text := format(
        'EXISTS (SELECT FROM (%s) later WHERE %s = %s AND %s >= %L)',
        gputrace_internal.table_rows(store, until, until + interval '1 hour'), gputrace_internal.trace_id_of(store, 'later'),
        gputrace_internal.trace_id_of(store, 's'), start_time, until - interval '1 hour');
    added bigint[];
BEGIN
    EXECUTE format($query$
        WITH passed AS (
            DELETE FROM gputrace_internal.loose_spans l WHERE l.store_id = $1 AND %1$s
        ), waiting AS (
            INSERT INTO gputrace_internal.loose_spans
            SELECT $1, %2$s, gputrace_internal.span_fields(s.*) FROM (%3$s) s WHERE %4$s
        ), added AS (
            INSERT INTO gputrace_internal.chunks (store_id, first_start, last_start, span_count, traces, chunk)
            SELECT $1, p.first_start, p.last_start, p.span_count, gputrace_internal.chunk_traces(p.chunk), p.chunk
            FROM %5$s($2, $3) p
            RETURNING id
        )
        SELECT coalesce(array_agg(id), '{}') FROM added
        $query$, gputrace_internal.lies_between('l.start_time', NULL, until), start_time, due, goes_on, '@extschema@.gputrace_pack')
    INTO added USING store.id, gputrace_internal.within_limits(store, format('SELECT * FROM (%s) s WHERE NOT %s', due, goes_on)),
                     store.attributes;
    RETURN added;
END $$;

-- Packs some chunks again as few, in which each trace is whole. Returns how many they were.
CREATE FUNCTION gputrace_internal.join_chunks(store gputrace_internal.stores, ids bigint[]) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF cardinality(ids) < 2 THEN
        RETURN 0;
    END IF;
    INSERT INTO gputrace_internal.chunks (store_id, first_start, last_start, span_count, traces, chunk)
    SELECT store.id, p.first_start, p.last_start, p.span_count, gputrace_internal.chunk_traces(p.chunk), p.chunk
    FROM @extschema@.gputrace_pack(gputrace_internal.chunk_source(ids) || ' ORDER BY first_start, id') p;
    DELETE FROM gputrace_internal.chunks c WHERE c.id = ANY (ids);
    RETURN cardinality(ids);
END $$;

-- Joins new chunks with those that hold the rest of their traces, and lie within a day of them.
CREATE FUNCTION gputrace_internal.join_split_traces(store gputrace_internal.stores, added bigint[]) RETURNS integer
LANGUAGE sql SET jit = off
RETURN gputrace_internal.join_chunks(store, ARRAY(
    SELECT DISTINCT unnest(ARRAY[late.id, early.id])
    FROM gputrace_internal.chunks late, gputrace_internal.chunks early
    WHERE late.id = ANY (added) AND early.store_id = store.id AND early.id <> ALL (added)
      AND (gputrace_internal.hours(late.first_start) > gputrace_internal.hours(early.last_start) + 24
           OR gputrace_internal.hours(early.first_start) > gputrace_internal.hours(late.last_start) + 24) IS NOT TRUE
      AND gputrace_internal.share_a_trace(late.traces, early.traces)));

-- Joins neighbours that are under half of a chunk's full size. A chunk joins the later ones only once they are half as
-- large as it is, so a span is written a few times and not at every run.
CREATE FUNCTION gputrace_internal.join_small_chunks(store gputrace_internal.stores) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    full_spans CONSTANT integer := 1000000;
    full_bytes CONSTANT integer := 48 << 20; -- safely less than packing aims for
    trifling_spans CONSTANT integer := 10000;
    small record;
    ids bigint[] := '{}';
    spans bigint := 0;
    bytes bigint := 0;
    joined integer := 0;
BEGIN
    FOR small IN SELECT c.id, c.span_count, pg_column_size(c.chunk) AS size FROM gputrace_internal.chunks c
                 WHERE c.store_id = store.id AND c.span_count <= full_spans / 2 AND pg_column_size(c.chunk) <= full_bytes / 2
                 ORDER BY c.last_start DESC, c.id DESC
    LOOP
        IF small.span_count > greatest(2 * spans, trifling_spans) OR spans + small.span_count > full_spans
           OR bytes + small.size > full_bytes
        THEN
            joined := joined + gputrace_internal.join_chunks(store, ids);
            SELECT '{}', 0, 0 INTO ids, spans, bytes;
        END IF;
        SELECT ids || small.id, spans + small.span_count, bytes + small.size INTO ids, spans, bytes;
    END LOOP;
    RETURN joined + gputrace_internal.join_chunks(store, ids);
END $$;

-- Rows can get into the packed time unseen: in a table that is attached as a partition, or while the trigger is disabled.
-- Either gives the trigger a new mark. This compares such a table's times and ids with the store's, and makes the spans
-- that are missing loose. After a restore every mark is new, but so is the trigger's id, and then only a new name counts.
CREATE FUNCTION gputrace_internal.adopt_strays(store gputrace_internal.stores) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET bytea_output = 'hex' SET jit = off SET enable_nestloop = off AS $$
DECLARE
    start_time CONSTANT text := format('s.%I', (gputrace_internal.span_column(store.spans, 'start_time')).attname);
    span_id CONSTANT text := coalesce('s.' || quote_ident((gputrace_internal.span_column(store.spans, 'span_id')).attname), 'NULL');
    key CONSTANT text := format('ARRAY[%s::text, %s, %s::text]', start_time, gputrace_internal.trace_id_of(store, 's'), span_id);
    current_id CONSTANT bigint := gputrace_internal.trigger_id(store);
    marks text[];
    names text[];
    changed oid[];
    since timestamptz;
    until timestamptz;
    has_timeless boolean;
BEGIN
    SELECT coalesce(array_agg(w.mark), '{}'), coalesce(array_agg(w.part::text), '{}'),
           array_agg(w.part) FILTER (WHERE CASE WHEN store.trigger_id = current_id THEN w.mark <> ALL (store.trigger_marks)
                                                ELSE w.part::text <> ALL (store.table_names) END)
    INTO marks, names, changed FROM gputrace_internal.watched_tables(store) w;
    UPDATE gputrace_internal.stores s SET trigger_id = current_id, trigger_marks = marks, table_names = names WHERE s.id = store.id;
    IF changed IS NULL OR store.packed_until IS NULL THEN
        RETURN;
    END IF;

    EXECUTE format('SELECT min(%1$s), max(%1$s) + ''1 microsecond'', bool_or(%1$s IS NULL) FROM %2$s s WHERE s.tableoid = ANY ($1) AND %3$s',
                   start_time, store.spans, gputrace_internal.lies_between(start_time, NULL, store.packed_until))
    INTO since, until, has_timeless USING changed;
    IF has_timeless IS NULL THEN
        RETURN;
    ELSIF has_timeless OR NOT isfinite(since) THEN
        SELECT NULL, store.packed_until INTO since, until;
    END IF;
    EXECUTE format($query$
        INSERT INTO gputrace_internal.loose_spans
        SELECT $1, r.start_time, r.fields
        FROM (SELECT %1$s AS start_time, gputrace_internal.span_fields(s.*) AS fields,
                     %2$s AS key, row_number() OVER (PARTITION BY %2$s) AS copy FROM (%3$s) s) r
        LEFT JOIN (SELECT key, count(*) AS copies
                   FROM (SELECT ARRAY[start_time::text, trace_id, span_id] FROM %4$s($2) WHERE %6$s
                         UNION ALL
                         SELECT %2$s FROM (%5$s) s) held (key)
                   GROUP BY key) h USING (key)
        WHERE r.copy > coalesce(h.copies, 0)
        $query$, start_time, key, gputrace_internal.within_limits(store, gputrace_internal.table_rows(store, since, until)),
        '@extschema@.gputrace_unpack', gputrace_internal.within_limits(store, gputrace_internal.unpacked_rows(store, since, until)),
        gputrace_internal.lies_between('start_time', since, until))
    USING store.id, gputrace_internal.chunk_source(gputrace_internal.chunks_between(store, since, until));
END $$;
