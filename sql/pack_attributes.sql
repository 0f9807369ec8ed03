-- What chunks keep besides the columns of gputrace_unpack: kinds, weights and attributes.
\i test/regress/setup.sql

-- The number of so many bytes at an offset, and from that a chunk's directory, as docs/formats.md has it.
CREATE FUNCTION number_at(bytes bytea, place bigint, width integer) RETURNS bigint
RETURN (SELECT sum(get_byte(bytes, place::int + i)::bigint << 8 * i)::bigint FROM generate_series(0, width - 1) i);
CREATE FUNCTION sections(bytes bytea) RETURNS TABLE (type bigint, start bigint, count bigint)
BEGIN ATOMIC
    SELECT number_at(bytes, entry, 1), number_at(bytes, entry + 4, 4), number_at(bytes, entry + 12, 4)
    FROM (SELECT length(bytes) - number_at(bytes, 60, 4) AS directory) d,
         generate_series(directory + 4, directory + 16 * number_at(bytes, directory, 4), 16) entry;
END;
CREATE FUNCTION list(bytes bytea, wanted integer) RETURNS text[]
RETURN ARRAY(SELECT convert_from(substr(bytes, (start + 4 * count + 5 + first)::int, (last - first)::int), 'UTF8') COLLATE "C"
             FROM sections(bytes), generate_series(0, count - 1) i,
                  number_at(bytes, start + 4 * i, 4) first, number_at(bytes, start + 4 * i + 4, 4) last
             WHERE type = wanted ORDER BY 1);

-- The keys that a source's chunk keeps, those that it names as left out, and whether it left out others too.
CREATE FUNCTION keys(source text, attributes text[] DEFAULT NULL) RETURNS TABLE (kept text[], left_out text[], others boolean)
BEGIN ATOMIC
    SELECT list(bytes, 6), list(bytes, 7), EXISTS (SELECT FROM sections(bytes) WHERE type = 10)
    FROM (SELECT chunk::text::bytea AS bytes FROM gputrace_pack(source, attributes) OFFSET 0) c;
END;
CREATE FUNCTION packing(source text, attributes text[] DEFAULT NULL) RETURNS text
RETURN format('SELECT * FROM gputrace_pack(%L, %L)', source, attributes);

CREATE TABLE spans (trace_id text, span_id text, parent_span_id text, operation text, start_time timestamptz, duration real,
                    is_error boolean, kind text, sample_weight real, region text, attributes jsonb);
INSERT INTO spans VALUES
    ('t', '1', NULL, 'order', '2024-05-01', 10, false, 'SPAN_KIND_SERVER', 2.5, 'north', '{"pod": "a", "naïve": "☃", "tags": [1]}'),
    ('t', '2', '1', 'pay', '2024-05-01', 4, false, 'client', NULL, NULL, '{"pod": "", "code": 200, "ratio": 1.50, "cached": true}'),
    ('t', '3', '1', 'log', '2024-05-01', 1, false, 'other', -1, 'south', '{"pod": null, "code": {"deep": 1}, "region": "key"}'),
    ('t', '4', '1', 'mail', '2024-05-01', 1, false, NULL, 1, 'south', '["no object"]');

-- Values come back as ->> gives them. A null, an array and an object count as absent, and a bad weight is NaN.
SELECT span_id, kind, attributes, sample_weight FROM gputrace_spans(packing('spans')) ORDER BY 1;
SELECT * FROM keys('spans');
SELECT * FROM keys('SELECT operation, duration, is_error, region FROM spans');

-- A name is a column, else a key. A key that no span has is kept too, so a filter knows that none has it.
SELECT span_id, attributes FROM gputrace_spans(packing('spans', '{region, code, code}')) ORDER BY 1;
SELECT span_id, attributes FROM gputrace_spans(packing('spans', '{code, tenant}')) ORDER BY 1;
SELECT * FROM keys('spans', '{code, tenant}');
SELECT * FROM keys('spans', '{}');
SELECT count(attributes) AS attributes, count(kind) AS kinds FROM gputrace_spans(packing('spans', '{}'));

SELECT refusal($$SELECT gputrace_pack('SELECT operation, duration, is_error FROM spans', '{pod}')$$);
SELECT refusal($$SELECT gputrace_pack('spans', '{pod, NULL}')$$);
SELECT refusal($$SELECT gputrace_pack('spans', ARRAY(SELECT generate_series(1, 65)::text))$$);
SELECT refusal($$SELECT gputrace_pack('spans', ARRAY[repeat('k', 1025)])$$);
SELECT * FROM keys('spans', ARRAY['region', $$it's "odd" \$$]);

-- An id for each span or for each trace is left out. A pod is not, nor a path, by which profiles tell requests apart.
CREATE VIEW many AS
SELECT n / 2 AS trace_id, n AS span_id, 1 AS operation, 1 AS duration, false AS is_error,
       jsonb_build_object('id', n, 'request', n / 2, 'pod', n % 1001, 'url.path', '/' || n) AS attributes
FROM generate_series(1, 3000) n;
SELECT * FROM keys('many');
SELECT count(*) FROM gputrace_spans(packing('many', '{id}')) WHERE attributes ->> 'id' = span_id;

-- Of 5,000 keys, the 64 kept are the one that profiles need and the commonest. 4,096 are named in all, besides that one.
CREATE VIEW wide AS
SELECT 1 AS operation, 1 AS duration, false AS is_error, attributes FROM (
    SELECT jsonb_object_agg('k' || n, n) FROM generate_series(1001, 6000) n
    UNION ALL SELECT jsonb_object_agg('k' || n, n) FROM generate_series(1101, 1163) n
    UNION ALL SELECT '{"rpc.method": "Get"}') a (attributes);
SELECT cardinality(kept), kept[1], kept[63], kept[64], cardinality(left_out), others FROM keys('wide');
SELECT count(*) FROM gputrace_spans(packing('wide')), generate_series(1101, 1163) n WHERE attributes ->> ('k' || n) = n::text;

-- A value has at most 64 kB. Profiles need the start of a statement, so that much stays, though it cannot be filtered on.
CREATE VIEW long AS
SELECT 1 AS operation, 1 AS duration, false AS is_error,
       jsonb_build_object('fits', repeat('x', 65536), 'stack', repeat('x', 65537), 'db.statement', repeat('☃', 30000)) AS attributes;
SELECT * FROM keys('long');
SELECT key, octet_length(value) FROM gputrace_spans(packing('long')), jsonb_each_text(attributes) ORDER BY 1;

-- Joining chunks loses nothing: not a nearly unique key, nor the record of what was left out.
CREATE TABLE packed AS
SELECT 1 AS part, * FROM gputrace_pack('spans') UNION ALL SELECT 2, * FROM gputrace_pack('many', '{id, pod}')
UNION ALL SELECT 3, * FROM gputrace_pack('many');
SELECT agree($$SELECT * FROM gputrace_spans(packing('packed')) s ORDER BY s::text$$,
             $$SELECT * FROM gputrace_spans('packed') s ORDER BY s::text$$);
SELECT * FROM keys('SELECT * FROM packed WHERE part IN (1, 3)');

-- Part 2 may have had any key, so only the one that both parts keep is whole.
SELECT * FROM keys('SELECT * FROM packed WHERE part IN (2, 3)');
SELECT * FROM keys('SELECT * FROM packed WHERE part = 3', '{pod, id}');

-- Kinds reach own time from chunks as they do from rows.
SELECT agree($$SELECT * FROM gputrace_own_time(packing('spans')) ORDER BY span_id$$,
             $$SELECT * FROM gputrace_own_time('spans') ORDER BY span_id$$);

-- A role packs nothing that it may not read, and the second form does not get round a revocation on the first.
BEGIN;
CREATE ROLE regress_packer;
DO $$BEGIN EXECUTE format('GRANT USAGE ON SCHEMA %I TO regress_packer', current_schema); END$$;
GRANT SELECT (operation, duration, is_error, kind) ON spans TO regress_packer;
SET ROLE regress_packer;
SELECT kept, others FROM keys('spans');
SELECT count(kind) AS kinds, count(attributes) AS attributes, count(sample_weight) AS weights FROM gputrace_spans(packing('spans'));
SELECT refusal($$SELECT gputrace_pack('spans', '{region}')$$);
SELECT refusal($$SELECT gputrace_pack('spans', '{pod}')$$);
RESET ROLE;
REVOKE EXECUTE ON FUNCTION gputrace_pack(text) FROM PUBLIC;
SET ROLE regress_packer;
SELECT refusal($$SELECT gputrace_pack('spans', '{}')$$);
ROLLBACK;
