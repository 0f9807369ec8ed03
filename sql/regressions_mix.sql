-- A change in what is asked for is told from a change of speed.
\i test/regress/setup.sql
\i test/regress/traces.sql

CREATE FUNCTION query(statement text, duration float8) RETURNS planned_span[] LANGUAGE sql
RETURN span(1, NULL, 'db: SELECT', duration, attributes => tag('db.query.text', statement));

-- The costly statement goes from 20% of the spans to 80%, and the mean from 28 to 82 ms. Neither statement changed.
SELECT * FROM changes(200, $$CASE WHEN n % 10 < 2 + 6 * now THEN query('costly', 100) ELSE query('cheap', 10) END$$);

-- Each of these tells requests apart in the same way. An attribute of no known meaning does not.
SELECT key, verdict FROM unnest('{service.namespace,deployment.environment.name,http.route,rpc.method,server.address,url.path,color}'::text[]) key,
    changes(200, format($$CASE WHEN n %% 10 < 2 + 6 * now THEN span(1, NULL, 'a: op', 100, attributes => tag(%1$L, 'x'::text))
                               ELSE span(1, NULL, 'a: op', 10, attributes => tag(%1$L, 'y'::text)) END$$, key));

-- So do the span's kind, and the operation at which the trace entered its service.
SELECT verdict FROM changes(200, $$CASE WHEN n % 10 < 2 + 6 * now THEN span(1, NULL, 'a: GET', 100, kind => 'client')
                                        ELSE span(1, NULL, 'a: GET', 10, kind => 'server') END$$);
SELECT operation, verdict FROM changes(200, $$CASE WHEN n % 10 < 2 + 6 * now
    THEN span(1, NULL, 'a: report', 101) || span(2, 1, 'a: SELECT', 100) ELSE span(1, NULL, 'a: page', 11) || span(2, 1, 'a: SELECT', 10) END$$);

-- The mirror: both statements take twice as long, while the mean falls from 82 to 56 ms.
SELECT * FROM changes(200, $$CASE WHEN n % 10 < 8 - 6 * now THEN query('costly', 100 + 100 * now) ELSE query('cheap', 10 + 10 * now) END$$);

-- A statement that is a twentieth of its group triples, and is named.
SELECT * FROM changes(1000, $$CASE WHEN n % 20 = 0 THEN query('rare', 10 + 20 * now) ELSE query('usual', 100) END$$);

-- A statement that was rewritten is compared with the one that went: slower at 40 ms, and no row at 10.
SELECT ms, verdict FROM unnest('{40,10}'::int[]) ms, changes(200, format($$CASE WHEN n %% 4 = 0 THEN query('other', 10)
    WHEN now = 1 THEN query('with a join', %s) ELSE query('with a subquery', 10) END$$, ms));

-- A costly statement that replaces none is no slowdown of the others.
SELECT verdict FROM changes(200, $$CASE WHEN n % 2 < now THEN query('added', 100) ELSE query('usual', 10) END$$);

-- Thinned traffic: health checks of 1 ms are no longer traced. If the rest also triples, it is slower.
SELECT * FROM changes(500, $$CASE WHEN n % 5 = 0 THEN span(1, NULL, 'web: GET', 50) WHEN now = 0 THEN span(1, NULL, 'web: GET', 1) END$$);
SELECT verdict FROM changes(500, $$CASE WHEN n % 5 = 0 THEN span(1, NULL, 'web: GET', 50 + 100 * now) WHEN now = 0 THEN span(1, NULL, 'web: GET', 1) END$$);

-- Batches grow from 10 to 40 items. At 2 ms for each that is harmless, for the write below too, and at 6 ms it is not.
SELECT ms, operation, verdict, explanation FROM unnest('{2,6}'::int[]) ms, changes(100, format($$
    span(1, NULL, 'mail: process', 30 + now * (40 * %s + 10), kind => 'consumer', attributes => tag('messaging.batch.message_count', 10 + 30 * now)) ||
    span(2, 1, 'mail: write', 10 + 30 * now)$$, ms)) ORDER BY 1, 2;
