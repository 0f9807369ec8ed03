-- Changes in how an operation calls others are the caller's.
\i test/regress/setup.sql
\i test/regress/traces.sql

CREATE FUNCTION callees(trace text) RETURNS TABLE (callee text, calls float8[], added float8, verdict text, is_regression boolean)
LANGUAGE sql AS $$
    SELECT callee_operation, ARRAY[baseline_calls, current_calls], added_per_call, verdict, is_regression
    FROM gputrace_calls(traces(400, trace, 1), traces(400, trace, 0)) ORDER BY 1
$$;

-- More calls: 7 more queries of 2 ms add 14 ms. Their statements differ only in a number.
SELECT $$span(1, NULL, 'web: page', 12 + 14 * now) ||
         calls(1 + 7 * now, 2, 1, 'web: SELECT', 2, attributes => tag('db.query.text', 'SELECT * FROM items WHERE id = ' || n))$$
       AS trace \gset
SELECT * FROM changes(100, :'trace');
SELECT * FROM callees(:'trace');

-- A callee that also got slower answers for that itself, so the added calls still cost 14 ms.
SELECT * FROM changes(100, $$span(1, NULL, 'web: page', 12 + 78 * now) || calls(1 + 7 * now, 2, 1, 'web: SELECT', 2 + 8 * now)$$);

-- Serial calls: four of 10 ms took 10 ms together, and now take 40.
SELECT $$span(1, NULL, 'web: page', 15 + 30 * now) || calls(4, 2, 1, 'stock: count', 10, every => 10 * now)$$ AS trace \gset
SELECT * FROM changes(100, :'trace');
SELECT * FROM callees(:'trace');

-- Two calls that drift apart, but still overlap, are not serial.
SELECT * FROM changes(100, $$span(1, NULL, 'web: page', 15 + 8 * now) || calls(2, 2, 1, 'stock: count', 10, every => 8 * now)$$);

-- A statement that was rewritten into a loop replaces the old one, and is no new dependency.
SELECT * FROM changes(100, $$span(1, NULL, 'web: page', 12 + 14 * now) ||
    calls(1 + 7 * now, 2, 1, 'web: SELECT', 2, attributes => tag('db.statement', CASE now WHEN 1 THEN 'one item' ELSE 'all items' END))$$);

-- A new dependency of 30 ms. The caller, whose only child was remote, keeps its own 20 ms and is not slower.
SELECT $$span(1, NULL, 'web: page', 30 + 30 * now) || span(2, 1, 'stock: count', 10, 40 * now) ||
         calls(now, 3, 1, 'fraud: check', 30)$$ AS trace \gset
SELECT * FROM changes(100, :'trace');
SELECT * FROM callees(:'trace');

-- Nor is a caller slower that gains a call of no cost, be it a root, a server, or a span with no kind below a root.
SELECT caller, operation, verdict FROM (VALUES
    ('root', $$span(1, NULL, 'web: page', 50)$$),
    ('server', $$span(9, NULL, 'web: root', 50) || span(1, 9, 'web: page', 50, kind => 'server')$$),
    ('no kind', $$span(9, NULL, 'web: root', 50) || span(1, 9, 'web: page', 50)$$)) v(caller, spans),
    changes(100, spans || $$ || span(2, 1, 'stock: count', 10, 20) || calls(now, 3, 1, 'cache: get', 0.1)$$) ORDER BY 1, 2;

-- These give no row: added calls that cost a twentieth of the caller, that run beside each other, or that only show
-- work which the caller always did.
SELECT * FROM changes(100, $$span(1, NULL, 'web: page', 1000 + 50 * now) || calls(1 + 5 * now, 2, 1, 'web: SELECT', 10)$$);
SELECT * FROM changes(100, $$span(1, NULL, 'web: page', 30) || calls(1 + 7 * now, 2, 1, 'web: SELECT', 10, every => 0)$$);
SELECT * FROM changes(100, $$span(1, NULL, 'web: page', 50) || calls(1 + 7 * now, 2, 1, 'web: SELECT', 5)$$) WHERE verdict <> 'faster';

-- Calls that vanish are shown, and are no regression.
SELECT $$span(1, NULL, 'web: page', 26 - 14 * now) || calls(8 - 7 * now, 2, 1, 'web: SELECT', 2)$$ AS trace \gset
SELECT * FROM changes(100, :'trace');
SELECT * FROM callees(:'trace');

-- When the spans go and the work stays, own time rises from 10 to 45 ms, and the caller is no slower for it.
SELECT * FROM changes(100, $$span(1, NULL, 'web: page', 50) || calls(8 - 7 * now, 2, 1, 'web: SELECT', 5)$$);

-- Half of the callers retry a call that fails three times. Only the callee is blamed.
SELECT operation, verdict FROM changes(100, $$
    span(1, NULL, 'web: page', 20 + 60 * now * (n % 2)) || span(2, 1, 'stock: count', 10) ||
    ARRAY(SELECT unnest(span(2 + i, 1, 'stock: count', 10, 20 * i, fails => true)) FROM generate_series(1, 3 * now * (n % 2)) i)$$);

-- One handler serves two routes. The rare one gains 7 queries, which the other's 200 ms would hide.
SELECT $$CASE WHEN n % 8 = 0
    THEN span(1, NULL, 'web: GET', 12 + 14 * now, attributes => tag('http.route', '/cart'::text)) || calls(1 + 7 * now, 2, 1, 'web: SELECT', 2)
    ELSE span(1, NULL, 'web: GET', 200, attributes => tag('http.route', '/search'::text)) || calls(1, 2, 1, 'web: SELECT', 2) END$$
    AS trace \gset
SELECT * FROM changes(400, :'trace');
SELECT * FROM callees(:'trace');
