-- What users feel, and the findings that account for it.
\i test/regress/setup.sql
\i test/regress/traces.sql

CREATE FUNCTION felt(count integer, trace text)
RETURNS TABLE (operation text, verdict text, is_worse boolean, findings jsonb, explanation text) LANGUAGE sql AS $$
    SELECT operation, verdict, is_worse, findings, explanation FROM gputrace_entry_points(traces(count, trace, 1), traces(count, trace, 0))
$$;

-- Two endpoints share a query's name, and the statement that only the cart runs gains 40 ms.
SELECT * FROM felt(200, $$CASE n % 2
    WHEN 0 THEN span(1, NULL, 'web: cart', 20 + 40 * now) || span(2, 1, 'web: SELECT', 10 + 40 * now)
    ELSE span(1, NULL, 'web: search', 20) || span(2, 1, 'web: SELECT', 10) END$$);

-- Causes come costliest first: 2 calls that gain 30 ms each, then failures in a quarter of the calls.
SELECT * FROM felt(200, $$span(1, NULL, 'web: pay', 40 + 60 * now, fails => n % 4 < now) || calls(2, 2, 1, 'web: SELECT', 10 + 30 * now) ||
                          span(4, 1, 'bank: charge', 10, 25 + 60 * now, fails => n % 4 < now)$$);

-- A consumer is an entry point of its own, and its sender does not feel it. So is a server whose caller is not traced.
SELECT operation, verdict FROM felt(100, $$span(1, NULL, 'web: order', 20) || span(2, 1, 'mail: process', 5 + 10 * now, kind => 'consumer')$$);
SET client_min_messages = error;
SELECT operation, verdict FROM felt(100, $$span(1, 9, 'web: order', 20 + 40 * now, kind => 'server') || span(2, 9, 'web: stray', 10)$$);
RESET client_min_messages;

-- Forty steps take no time in half of the traces, and else 30 ms instead of 20, which passes no test.
-- Together they add 200 ms to 400.
SELECT $$span(1, NULL, 'web: page', 400 + 200 * now) || ARRAY(
    SELECT unnest(span(2 + i, 1, 'web: step ' || i, (20 + 10 * now) * ((n + i) % 2), i / 2 * (20 + 10 * now)))
    FROM generate_series(0, 39) i)$$ AS trace \gset
SELECT * FROM changes(100, :'trace');
SELECT * FROM felt(100, :'trace');

-- A change of mix further down makes the entry point slower, and is nobody's regression.
SELECT $$CASE WHEN n % 10 < 2 + 6 * now
    THEN span(1, NULL, 'web: page', 110) || span(2, 1, 'web: SELECT', 100, attributes => '{"db.statement": "costly"}')
    ELSE span(1, NULL, 'web: page', 20) || span(2, 1, 'web: SELECT', 10, attributes => '{"db.statement": "cheap"}') END$$ AS trace \gset
SELECT operation, verdict FROM changes(200, :'trace');
SELECT operation, verdict, findings FROM felt(200, :'trace');

-- Quick failures were mended, which doubles the mean and makes nothing worse.
SELECT operation, verdict FROM felt(200, $$span(1, NULL, 'web: page', CASE WHEN n % 2 > now THEN 1 ELSE 100 END, fails => n % 2 > now) ||
                                            span(2, 1, 'web: log', 0.5)$$);
