-- Traces with attributes, in place of the bare spans of spans.sql.
ALTER TABLE spans ADD span_id text, ADD parent_span_id text, ADD attributes jsonb;

-- Replaces some hours with requests at even intervals. One spends about 5 ms in the shop, and 10 in a lookup on one of
-- the catalog's pods, which take turns. Only its root names the tenant.
CREATE FUNCTION plant_pods(first int, last int, pods int DEFAULT 4, requests int DEFAULT 360) RETURNS void
BEGIN ATOMIC
    DELETE FROM spans WHERE start_time >= hour(first) AND start_time < hour(last + 1);
    INSERT INTO spans (trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error, attributes)
    SELECT format('t%s-%s', h, n), depth, nullif(depth - 1, 0), (ARRAY['shop', 'catalog'])[depth], (ARRAY['GET /item', 'lookup'])[depth],
           hour(h + n::float8 / requests) + depth * interval '1 ms', (20 - 5 * depth) * (0.8 + (hashint4(h * requests + n) & 1023) / 2560.0), false,
           CASE depth WHEN 1 THEN jsonb_build_object('tenant', 'tenant-' || n % 7)
                      ELSE jsonb_build_object('pod', 'pod-' || n % pods, 'address', '10.0.0.' || n % pods, 'version', '1') END
    FROM generate_series(first, last) h, generate_series(0, requests - 1) n, generate_series(1, 2) depth;
END;

-- From one hour to another, the traces in which some span has these attributes wait longer for their lookups, or fail.
CREATE FUNCTION harm(since float8, until float8, place jsonb, added_ms float8, fails boolean DEFAULT false) RETURNS void
SET enable_nestloop = off -- the table was just filled again, and its statistics may be of other rows
BEGIN ATOMIC
    UPDATE spans SET duration = duration + added_ms, is_error = fails
    WHERE trace_id IN (SELECT trace_id FROM spans WHERE start_time >= hour(since) AND start_time < hour(until) AND attributes @> place);
END;

CREATE FUNCTION release(since float8, version text) RETURNS void
BEGIN ATOMIC
    UPDATE spans SET attributes = attributes || jsonb_build_object('version', version) WHERE service = 'catalog' AND start_time >= hour(since);
END;

CREATE FUNCTION hours(since float8, until float8) RETURNS text RETURN gputrace_window('spans', hour(since), hour(until));

-- From one hour to another, the requests with these attributes make three more lookups, one after another.
CREATE FUNCTION repeat_lookups(since float8, until float8, place jsonb) RETURNS void SET enable_nestloop = off
BEGIN ATOMIC
    WITH roots AS (
        UPDATE spans SET duration = duration * 3
        WHERE start_time >= hour(since) AND start_time < hour(until) AND parent_span_id IS NULL AND attributes @> place
        RETURNING trace_id)
    INSERT INTO spans (trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error, attributes)
    SELECT trace_id, 2 + n, 1, service, operation, start_time + n * duration * interval '1 ms', duration, false, attributes
    FROM spans JOIN roots USING (trace_id), generate_series(1, 3) n WHERE span_id = '2';
END;
