-- A tally that would pass its limit on rows loses the fewest fields that make it fit, in whatever parts its spans come.
\i test/regress/setup.sql
\pset format unaligned
\pset tuples_only on

-- Each case is a group of 2,000 calls, with so many peers, routes and statements. With failures, each context has two rows.
CREATE TABLE cases (operation text, peers integer, routes integer, statements integer, fails boolean);
INSERT INTO cases VALUES
    ('all fit', 2, 4, 96, false), ('one statement too many', 2, 4, 97, false),
    ('all fit with failures', 2, 4, 48, true), ('too many with failures', 2, 4, 52, true),
    ('routes fit', 2, 96, 960, false), ('one route too many', 1, 97, 970, false), ('too many peers', 97, 97, 97, false);
CREATE FUNCTION word(number integer) RETURNS text RETURN translate(number::text, '0123456789', 'ghijklmnop');
CREATE TABLE spans AS
SELECT operation, 'client' AS kind, operation || n AS trace_id, 'a' AS span_id, NULL::text AS parent_span_id,
       timestamptz '2026-01-05 00:00+00' AS start_time, 1 + n % 10 AS duration, fails AND n > 1000 AS is_error, n,
       jsonb_build_object('server.address', 'peer_' || word(n % peers), 'http.route', '/route_' || word(n % routes),
                          'db.statement', 'SELECT column_' || word(n % statements)) AS attributes
FROM cases, generate_series(1, 2000) n;
CREATE TABLE whole AS SELECT * FROM gputrace_profile('spans');

CREATE FUNCTION names(profile gputrace_group_profile, prefix text) RETURNS boolean
RETURN position(convert_to(prefix, 'UTF8') IN profile::text::bytea) > 0;
SELECT operation, names(profile, 'peer_') AS peers, names(profile, '/route_') AS routes, names(profile, 'column_') AS statements
FROM whole ORDER BY 1;

-- Each of 100 parts fits, and their pool may not. Two parts have lost fields by themselves.
CREATE TABLE parts AS
SELECT count, p.* FROM unnest('{2, 100}'::integer[]) count, generate_series(0, count - 1) part,
    gputrace_profile(format('SELECT * FROM spans WHERE (n - 1) * %s / 2000 = %s', count, part)) p;
SELECT count, agree(format($$SELECT operation, md5(profile::text) FROM gputrace_profile('SELECT * FROM parts WHERE count = %s')$$, count),
                    'SELECT operation, md5(profile::text) FROM whole')
FROM unnest('{2, 100}'::integer[]) count;
