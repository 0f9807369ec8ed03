
-- Stores: reading one. Each function is STABLE, so that chunks, loose spans and rows are all read in the caller's snapshot.

CREATE FUNCTION gputrace_internal.trace_hash(trace_id text) RETURNS bigint
AS 'MODULE_PATHNAME', 'gputrace_trace_hash' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.chunk_traces(chunk @extschema@.gputrace_chunk) RETURNS bigint[]
AS 'MODULE_PATHNAME', 'gputrace_chunk_traces' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.share_a_trace(bigint[], bigint[]) RETURNS boolean
AS 'MODULE_PATHNAME', 'gputrace_share_a_trace' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10000;

-- The store that a source's name means: the caller's own, or else that of a table which is on its search path and
-- which it can read. Any role can insert a store's row, so another's counts only if its owner could create the triggers.
CREATE FUNCTION gputrace_internal.find_store(given text) RETURNS bigint
LANGUAGE sql STABLE
RETURN (SELECT s.id FROM gputrace_internal.stores s, btrim(given, E' \t\r\n') word
        WHERE s.name IN (word, lower(word), btrim(word, '"'))
          AND (s.owner = gputrace_internal.caller()
               OR pg_table_is_visible(s.spans) AND gputrace_internal.sees_all_of(s.spans)
                  AND has_table_privilege(s.owner, s.spans, 'TRIGGER'))
        ORDER BY s.owner <> gputrace_internal.caller(), s.name <> word, s.id
        LIMIT 1);

CREATE FUNCTION gputrace_internal.check_access(store gputrace_internal.stores) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class c WHERE c.oid = store.spans) THEN
        RAISE undefined_table USING MESSAGE = format('the table of store "%s" has been dropped', store.name),
            HINT = 'Remove the store with gputrace_drop_store.';
    ELSIF NOT gputrace_internal.sees_all_of(store.spans) THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied for store "%s"', store.name),
            DETAIL = format('A store needs SELECT on all of table %s, with no row security in force.', store.spans);
    END IF;
END $$;

-- An expression for the trace id of a row with some alias, as chunks spell it.
CREATE FUNCTION gputrace_internal.trace_id_of(store gputrace_internal.stores, alias text) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT CASE WHEN c.attname IS NULL THEN 'NULL::text'
                    WHEN c.atttypid = 'bytea'::regtype THEN format('(E''\\x'' || encode(%s.%I, ''hex''))', alias, c.attname)
                    ELSE format('%s.%I::text', alias, c.attname) END
        FROM gputrace_internal.span_column(store.spans, 'trace_id') c);

-- A condition that a time lies from one moment until before another. With no lower bound it may be NULL.
CREATE FUNCTION gputrace_internal.lies_between(expression text, since timestamptz, until timestamptz) RETURNS text
LANGUAGE sql STABLE SET datestyle = 'ISO'
RETURN CASE WHEN since IS NULL AND until IS NULL THEN 'true'
            WHEN since IS NULL THEN format('(%1$s < %2$L OR %1$s IS NULL)', expression, until)
            WHEN until IS NULL THEN format('%s >= %L', expression, since)
            ELSE format('%1$s >= %2$L AND %1$s < %3$L', expression, since, until) END;

-- A query for the table's rows between two moments, fresh or not.
CREATE FUNCTION gputrace_internal.table_rows(store gputrace_internal.stores, since timestamptz, until timestamptz) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    start_time CONSTANT name := (gputrace_internal.span_column(store.spans, 'start_time')).attname;
BEGIN
    RETURN format('SELECT * FROM %s s WHERE %s', store.spans,
                  gputrace_internal.lies_between(format('s.%I', coalesce(start_time, 'start_time')), since, until));
END $$;

-- A query for the spans between two moments that are in no chunk, with the table's columns.
CREATE FUNCTION gputrace_internal.unpacked_rows(store gputrace_internal.stores, since timestamptz, until timestamptz) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fresh CONSTANT text := gputrace_internal.table_rows(store, greatest(since, store.packed_until), until);
    fields text;
    columns text;
BEGIN
    IF store.packed_until IS NULL THEN
        RETURN fresh;
    END IF;

    -- A trigger does not see the value of a virtual column.
    SELECT string_agg(format('(l.fields ->> %1$L)::%2$s AS %1$I', a.attname, type), ', '),
           string_agg(coalesce('(' || pg_get_expr(d.adbin, d.adrelid) || ')::' || type, quote_ident(a.attname)), ', ' ORDER BY a.attnum)
    INTO fields, columns
    FROM pg_attribute a
    LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum) AND a.attgenerated = 'v',
         format_type(a.atttypid, a.atttypmod) AS type
    WHERE a.attrelid = store.spans AND a.attnum > 0 AND NOT a.attisdropped;
    RETURN format('%s UNION ALL SELECT %s FROM (SELECT %s FROM gputrace_internal.loose_spans l WHERE l.store_id = %s AND %s) s',
                  fresh, columns, fields, store.id,
                  gputrace_internal.lies_between('l.start_time', since, least(until, store.packed_until)));
END $$;

-- A query for some of the table's rows that gputrace_pack cannot refuse. One overlong name would else stop every run.
CREATE FUNCTION gputrace_internal.within_limits(store gputrace_internal.stores, rows text) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT format('SELECT %s FROM (%s) s', string_agg(format(
                   CASE WHEN lower(a.attname) IN ('service', 'operation', 'trace_id', 'span_id', 'parent_span_id')
                             AND coalesce(nullif(t.typbasetype, 0), t.oid) IN ('text'::regtype, 'varchar'::regtype)
                        THEN 'CASE WHEN octet_length(s.%1$I) > %2$s THEN left(s.%1$I, 16384) ELSE s.%1$I END AS %1$I'
                        ELSE 's.%1$I' END, a.attname, safe_bytes), ', ' ORDER BY a.attnum), rows)
        FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid,
             (SELECT CASE getdatabaseencoding() WHEN 'UTF8' THEN 65536 ELSE 16384 END) e (safe_bytes) -- chunks are in UTF-8
        WHERE a.attrelid = store.spans AND a.attnum > 0);

-- The chunks that may hold spans between two moments.
CREATE FUNCTION gputrace_internal.chunks_between(store gputrace_internal.stores, since timestamptz, until timestamptz) RETURNS bigint[]
LANGUAGE sql STABLE
RETURN ARRAY(SELECT c.id FROM gputrace_internal.chunks c
             WHERE c.store_id = store.id AND (c.last_start < since OR c.first_start >= until) IS NOT TRUE);

-- A source for some chunks' spans that have not expired.
CREATE FUNCTION gputrace_internal.chunk_source(ids bigint[]) RETURNS text
LANGUAGE sql STABLE
RETURN format('SELECT chunk, kept AS during FROM gputrace_internal.chunks WHERE id = ANY (%L)', ids);

-- Times are compared as numbers, to which anything can be added.
CREATE FUNCTION gputrace_internal.hours(moment timestamptz) RETURNS double precision
LANGUAGE sql STABLE PARALLEL SAFE
RETURN date_part('epoch', moment) / 3600;

-- The chunks that hold a part of some rows' traces, and lie within an hour of those rows.
CREATE FUNCTION gputrace_internal.chunks_sharing_traces(store gputrace_internal.stores, rows text) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ids bigint[];
BEGIN
    EXECUTE format($query$
        WITH by_hour AS (
            SELECT hour, array_agg(trace ORDER BY trace) AS traces
            FROM (SELECT DISTINCT floor(gputrace_internal.hours(s.%I)), gputrace_internal.trace_hash(%s) FROM (%s) s) t (hour, trace)
            WHERE trace IS NOT NULL GROUP BY hour
        )
        SELECT array_agg(DISTINCT c.id) FROM by_hour h, gputrace_internal.chunks c
        WHERE c.store_id = $1
          AND (h.hour BETWEEN gputrace_internal.hours(c.first_start) - 2 AND gputrace_internal.hours(c.last_start) + 1) IS NOT FALSE
          AND gputrace_internal.share_a_trace(h.traces, c.traces)
        $query$, (gputrace_internal.span_column(store.spans, 'start_time')).attname, gputrace_internal.trace_id_of(store, 's'), rows)
    INTO ids USING store.id;
    RETURN ids;
END $$;

-- The chunks for a window of a store, or for all of it. Spans that are in no chunk are packed on the way. If traces
-- must be whole, the chunks that hold the rest of those spans' traces are packed along with them. If trace_ids is given,
-- only those traces are needed, whatever their time, and they may come in parts.
CREATE FUNCTION gputrace_internal.read_store(name text, store_id bigint, wanted tstzrange, whole_traces boolean, trace_ids text[])
RETURNS TABLE (chunk @extschema@.gputrace_chunk, during tstzrange)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    store CONSTANT gputrace_internal.stores := (SELECT s FROM gputrace_internal.stores s WHERE s.id = store_id);
    since CONSTANT timestamptz := lower(wanted);
    until CONSTANT timestamptz := CASE WHEN NOT upper_inc(wanted) THEN upper(wanted) END;
    reach CONSTANT interval := '1 hour';
    hashes bigint[];
    stored bigint[];
    shared bigint[];
    rows text;
    has_rows boolean;
BEGIN
    IF store.id IS NULL THEN
        RAISE undefined_object USING MESSAGE = format('store "%s" does not exist', name);
    END IF;
    PERFORM gputrace_internal.check_access(store);
    IF isempty(wanted) THEN
        RETURN;
    END IF;

    stored := gputrace_internal.chunks_between(store, since, until);
    IF trace_ids IS NULL THEN
        rows := gputrace_internal.unpacked_rows(store, since, until);
    ELSE
        hashes := ARRAY(SELECT gputrace_internal.trace_hash(t) FROM unnest(trace_ids) t ORDER BY 1);
        stored := ARRAY(SELECT c.id FROM gputrace_internal.chunks c
                        WHERE c.id = ANY (stored) AND gputrace_internal.share_a_trace(hashes, c.traces));
        rows := format('SELECT * FROM (%s) s WHERE %s = ANY (%L)', gputrace_internal.unpacked_rows(store, NULL, NULL),
                       gputrace_internal.trace_id_of(store, 's'), trace_ids);
    END IF;
    EXECUTE format('SELECT EXISTS (%s)', rows) INTO has_rows;

    IF whole_traces AND trace_ids IS NULL THEN
        rows := gputrace_internal.unpacked_rows(store, CASE WHEN since > '4000-01-01 BC' THEN since - reach END,
                                                CASE WHEN until < '200000-01-01' THEN until + reach END);
        shared := gputrace_internal.chunks_sharing_traces(store, rows);
        has_rows := has_rows OR coalesce(shared && stored, false);
    END IF;

    RETURN QUERY
    SELECT c.chunk, coalesce(c.kept * wanted, c.kept, wanted) FROM gputrace_internal.chunks c
    WHERE c.id = ANY (stored) AND (c.id = ANY (shared)) IS NOT TRUE
    ORDER BY c.first_start, c.id;
    rows := gputrace_internal.within_limits(store, rows);
    IF has_rows AND shared IS NULL THEN
        RETURN QUERY SELECT p.chunk, wanted FROM @extschema@.gputrace_pack(rows, store.attributes) p;
    ELSIF has_rows THEN
        RETURN QUERY
        SELECT p.chunk, wanted
        FROM @extschema@.gputrace_pack(format('%s UNION ALL SELECT chunk, NULL FROM %s(%L::text, %L::text[])',
                                              gputrace_internal.chunk_source(shared), '@extschema@.gputrace_pack', rows,
                                              store.attributes)) p;
    END IF;
END $$;
