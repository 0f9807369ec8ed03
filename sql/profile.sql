-- Profiles: what they hold, how they pool, and their stored form.
\i test/regress/setup.sql

-- In trace t, the root fails because its child does, and keeps 70 ms. Trace u has an orphan, and v no duration.
CREATE TABLE few AS
SELECT *, timestamptz '2024-05-01' AS start_time, 'op' AS operation, 'not ours' AS profile
FROM (VALUES ('t', 1, NULL, 100, true), ('t', 2, 1, 30, true), ('u', 1, 9, 80, false), ('v', 1, NULL, NULL, true),
             ('w', 1, NULL, 40, true)) v(trace_id, span_id, parent_span_id, duration, is_error);

-- The example of a failure is the longest that has none below it.
SELECT measure, span_count, invalid_count, error_count, orphan_count, mean, gputrace_percentile(sketch, 0) AS least,
       gputrace_percentile(sketch, 1) AS greatest, slowest_trace_id, failed_trace_id
FROM unnest('{auto,own time,duration}'::text[]) asked, gputrace_profile('few', asked) p, gputrace_profile_summary(p.profile);
SELECT span_count, invalid_count, mean, gputrace_percentile(sketch, 0.5), slowest_trace_id
FROM gputrace_profile($$SELECT * FROM few WHERE trace_id = 'v'$$), gputrace_profile_summary(profile);

-- Spans without ids give durations, but a window of roots alone is still measured by own time.
SELECT source, measure FROM unnest(ARRAY['SELECT operation, duration, is_error FROM few', 'SELECT *, NULL::text AS span_id FROM few',
                                         'SELECT * FROM few WHERE parent_span_id IS NULL']) source,
     gputrace_profile(source), gputrace_profile_summary(profile);

-- Its sketch is that of the own times.
CREATE TABLE spans AS SELECT * FROM random_spans(20000, 30, 600);
CREATE TABLE whole AS SELECT * FROM gputrace_profile('spans');
SELECT agree('SELECT service, operation, span_count, invalid_count, sketch, mean::real FROM whole, gputrace_profile_summary(profile)',
             $$SELECT service, operation, span_count, invalid_count, duration_sketch, duration_mean::real
               FROM gputrace_aggregate('SELECT * FROM gputrace_own_time(''spans'')')$$);

-- Any split by trace, pooled in any order and in any steps, gives the very bytes of the whole.
CREATE TABLE parts AS
SELECT part, p.* FROM generate_series(0, 39) part,
     gputrace_profile(format('SELECT * FROM spans WHERE abs(hashtext(trace_id) %% 40) = %s', part)) p;
CREATE TABLE halves AS
SELECT p.* FROM generate_series(0, 1) half, gputrace_profile(format('SELECT * FROM parts WHERE part / 20 = %s', half)) p;
CREATE TABLE packed AS SELECT * FROM gputrace_pack('spans');
SELECT source, agree(format('SELECT * FROM gputrace_profile(%L)', source), 'TABLE whole')
FROM unnest(ARRAY['parts', 'SELECT * FROM parts ORDER BY part DESC', 'halves', 'whole', 'packed',
                  'SELECT * FROM spans ORDER BY duration']) source;

SELECT count(*) FROM gputrace_profile($$TABLE whole UNION ALL SELECT 'lost', 'row', NULL$$);
\set SHOW_CONTEXT never
SELECT FROM gputrace_profile($$TABLE whole UNION ALL SELECT * FROM gputrace_profile('spans', 'duration')$$);
SELECT refusal(statement) FROM unnest(ARRAY[
    $$SELECT FROM gputrace_profile('whole', 'duration')$$, $$SELECT FROM gputrace_profile('SELECT profile FROM whole')$$,
    $$SELECT FROM gputrace_aggregate('whole')$$, $$SELECT FROM gputrace_own_time('whole')$$]) statement;

-- It is a stored format. These are the bytes that docs/profiles.md gives for one failed span of 2 ms in trace t, first in
-- version 1.
CREATE FUNCTION stored(version text = '01', measure text = '02', counts text = '010001010000', ms numeric = 2,
                       slowest text = '020000004074', sketch text = '01000000400000004000804001')
RETURNS text LANGUAGE sql
RETURN (SELECT '\x' || version || measure || counts || varint(ms * 1099511627776) || varint(ms * 1099511627776) ||
               varint(logarithm) || varint(logarithm * logarithm) || slowest || '02000000c074' || sketch
        FROM floor(ln(1 + 2.0 ^ 21) * 65536) logarithm);

-- Version 2 adds the sketch's size, four tallies and the slices. The span is an entry point of no kind, calls nothing, has
-- no attributes, and starts at PostgreSQL's epoch. A weight of 1 is 256.
-- The slice has ln(129) by fixed_log(): in units of 2^-16, an exponent of 7, a mantissa of 512 and a correction of 221.
CREATE FUNCTION sums(VARIADIC terms numeric[]) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(varint(term), '' ORDER BY n) FROM unnest(terms) WITH ORDINALITY u(term, n));
CREATE FUNCTION tally(fields integer, rows text) RETURNS text LANGUAGE sql
RETURN lpad(to_hex(length(rows) / 2), 2, '0') || '000000' || varint(fields) || rows;
CREATE FUNCTION stored_now(seen numeric = 1, errors numeric = 256, role text = '3065', entry_fields integer = 3, slices text = '01')
RETURNS text LANGUAGE sql
RETURN (SELECT stored(version => '02', sketch => sized_sketch) ||
               tally(7, '01' || role || repeat('00', 7) ||
                        sums(seen, 256, 65536, errors, 256, 0, 0, 0, 0, 0, 256, ms, ms, 0, 0, 256 * whole, 256 * whole * whole) ||
                        '03' || sized_sketch) ||
               tally(12, '') || tally(entry_fields, '00' || '016f7000' || '00' || sums(256, 256, ms)) || tally(3, '') ||
               slices || repeat('00', 16) || sums(1, 256, 256, 256 * own, 256 * own * own)
        FROM (VALUES ('0d01000000400000004000804001', 2 * 256 * 1099511627776::numeric, floor(ln(1 + 2.0 ^ 21) * 65536),
                      floor((7 * 65536 + 512 + 221) * ln(2.0)))) v(sized_sketch, ms, whole, own));
SELECT profile, profile::text = stored_now() AS as_documented, gputrace_internal.profile_send(profile) = stored_now()::bytea AS binary_too
FROM gputrace_profile($$SELECT *, 2 AS duration, timestamptz '2000-01-01' AS start_time FROM few WHERE (trace_id, span_id) = ('t', 1)$$);
SELECT bool_and(profile::text::gputrace_group_profile::text = profile::text) AS round_trip FROM whole;
CREATE TABLE received (LIKE whole);
\copy whole TO PROGRAM 'cat >"$PG_ABS_BUILDDIR/results/profiles.bin"' (FORMAT binary)
\copy received FROM PROGRAM 'cat "$PG_ABS_BUILDDIR/results/profiles.bin"' (FORMAT binary)
SELECT agree('TABLE received', 'TABLE whole');

-- A sum may need more than 64 bits: 2^40 ms is 2^80 units.
SELECT mean = 2.0 ^ 40 AS wide FROM gputrace_profile_summary(stored(ms => 1099511627776)::gputrace_group_profile);

-- Beyond 126 bits, the sketch gives the mean.
SELECT near(mean, 2e38, 0.01) AS vast FROM gputrace_profile_summary(
    (SELECT profile FROM gputrace_profile('SELECT 1 AS operation, n * 1e38 AS duration, false AS is_error FROM generate_series(1, 3) n')));

CREATE FUNCTION fault_of(input text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    PERFORM input::gputrace_group_profile;
    RETURN 'ACCEPTED';
EXCEPTION WHEN invalid_text_representation THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN detail;
END $$;
SELECT what, fault_of(input) FROM (VALUES
    ('no hex', 'profile'), ('empty', '\x'), ('version', stored(version => '03')), ('measure', stored(measure => '00')),
    ('padded number', stored(counts => '81000001010000')), ('two spans, one in the sketch', stored(counts => '020001010000')),
    ('more errors than spans', stored(counts => '010002010000')), ('2^63 children', stored(counts => '0100010100' || varint(9223372036854775808))),
    ('id beyond the end', stored(slowest => '7f0000004074')), ('id not UTF-8', stored(slowest => '0200000040ff')),
    ('bytes after the sketch', stored() || '00'), ('bytes after the slices', stored_now() || '00'),
    ('two spans in a context', stored_now(seen => 2)), ('more errors than weight', stored_now(errors => 257)),
    ('label not UTF-8', stored_now(role => '30ff')), ('too many fields', stored_now(entry_fields => 4)),
    ('too many slices', stored_now(slices => '02'))) v(what, input);
SELECT fault_of(bytes) AS whole, count(*) FILTER (WHERE fault_of(left(bytes, 2 * n)) = 'ACCEPTED') AS cut_short_and_accepted
FROM unnest(ARRAY[stored(), stored_now()]) bytes, generate_series(0, length(bytes) / 2 - 1) n GROUP BY bytes;

-- Counts are refused before they overflow: each of these two has 2^62 invalid spans.
SELECT refusal(format('SELECT FROM gputrace_profile(%L)', format(
    'SELECT 1 AS operation, %L::gputrace_group_profile AS profile FROM generate_series(1, 2)',
    stored(counts => '01' || varint(4611686018427387904) || '01010000'))));
