-- Errors are found at small rates, and blamed where they begin.
\i test/regress/setup.sql
\i test/regress/traces.sql

-- From none to 1.5% of 2,000 spans. The most common failure is quoted, with its ids folded.
SELECT * FROM changes(2000, $$span(1, NULL, 'files: read', 10, fails => now = 1 AND n % 200 < 3, attributes => CASE n % 200
    WHEN 0 THEN '{"exception.type": "Timeout"}'
    ELSE tag('otel.status_description', 'bucket ' || 1000 + n || ' not found') || '{"exception.type": "NoSuchBucket"}' END)$$);

-- A caller fails whenever its callee does, in 30% of the traces. Only the callee is failing.
SELECT * FROM changes(200, $$span(1, NULL, 'web: page', 20, fails => n % 10 < 3 * now) || span(2, 1, 'stock: count', 10, fails => n % 10 < 3 * now)$$);

-- The caller gains failures of its own, 10%, beside the 40% that it always had from its callee.
SELECT * FROM changes(400, $$span(1, NULL, 'web: page', 20, fails => n % 10 < 4 + now) || span(2, 1, 'stock: count', 10, fails => n % 10 < 4)$$);

-- A consumer's failures are no excuse for its producer's, since nobody waited for it.
SELECT operation, verdict FROM changes(200, $$span(1, NULL, 'web: send', 20, kind => 'producer', fails => n % 10 < 3 * now) ||
                                              span(2, 1, 'mail: process', 10, kind => 'consumer', fails => n % 10 < 3 * now)$$) ORDER BY 1;

-- Ten errors in 500 spans pass no test of rates. They are an alarm if the baseline never had their kind, and else not.
SELECT old_type, verdict, explanation FROM unnest('{Timeout,NullPointer}'::text[]) old_type LEFT JOIN LATERAL changes(500, format($$
    span(1, NULL, 'web: page', 10, fails => n = 1 OR now = 1 AND n %% 50 = 0,
         attributes => tag('error.type', CASE n WHEN 1 THEN %L ELSE 'NullPointer' END))$$, old_type)) ON true;

-- Errors that merely gain a type give no row.
SELECT * FROM changes(500, $$span(1, NULL, 'web: page', 10, fails => n % 25 = 0, attributes => tag('error.type', CASE now WHEN 1 THEN 'Timeout' END))$$);

-- Quick failures were mended, so the mean doubles. The clean spans are as before, so there is no row.
SELECT * FROM changes(200, $$CASE WHEN n % 2 > now THEN span(1, NULL, 'web: page', 1, fails => true) ELSE span(1, NULL, 'web: page', 100) END$$);

-- Nor is there one when only failures are still kept at the old rate, or a route that always failed half the time grows.
SELECT * FROM changes(1000, $$CASE WHEN n % 20 = 0 OR now = 0 OR n % 10 = 1 THEN span(1, NULL, 'web: page', 10, fails => n % 20 = 0) END$$);
SELECT * FROM changes(400, $$span(1, NULL, 'web: GET', 10, fails => n % 10 < 1 + 7 * now AND n / 10 % 2 = 0,
                                  attributes => tag('http.route', n % 10 < 1 + 7 * now))$$);

-- A rare route begins to fail, within a group of which 30% always did.
SELECT * FROM changes(1000, $$span(1, NULL, 'web: GET', 10, fails => CASE n % 25 WHEN 0 THEN now = 1 AND n % 2 = 0 ELSE n % 10 < 3 END,
                                   attributes => tag('http.route', CASE n % 25 WHEN 0 THEN '/pay' ELSE '/search' END))$$);

-- A baseline with 30 rare kinds of error has probably not met them all, so ten of a new kind are then no alarm.
SELECT rare_kinds, verdict FROM unnest('{0,30}'::int[]) rare_kinds LEFT JOIN LATERAL changes(500, format($$
    span(1, NULL, 'web: page', 10, fails => now = 1 AND n %% 50 = 0, attributes => '{"error.type": "NullPointer"}') ||
    span(2, NULL, 'web: other', 10, fails => n <= %s, attributes => tag('error.type', n))$$, rare_kinds)) ON true;
