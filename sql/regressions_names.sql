-- Operations whose names hold ids, or have changed, are still judged.
\i test/regress/setup.sql
\i test/regress/traces.sql

-- Lists the names that fold wrongly, so there must be no row.
SELECT name, gputrace_fold_name(name) FROM (VALUES
    ('GET /users/1234', 'GET /users/{id}'), ('/a/7/b/8', '/a/{id}/b/{id}'), ('/list?page=7', '/list?page={id}'),
    ('job 123', 'job {id}'), ('/o/0af76519-16cd-43dd-8448-EB211C80319C/x', '/o/{id}/x'), ('commit 28fd08a1', 'commit {id}'),
    ('run 01ARZ3NDEKTSV4RRFFQ69G5FAV', 'run {id}'), ('/café/12', '/café/{id}'), ('/users/{id}', '/users/{id}'),
    ('phase 2', 'phase 2'), ('HTTP/1.1', 'HTTP/1.1'), ('/api/v2/s3', '/api/v2/s3'), ('deadbeef', 'deadbeef'), ('', ''), (NULL, NULL),
    (repeat('/1', 50000), repeat('/{id}', 50000))) v(name, folded)
WHERE gputrace_fold_name(name) IS DISTINCT FROM folded;

-- Each window has 100 names of one span each, and none of the other's.
SELECT * FROM changes(100, $$span(1, NULL, 'web: GET /users/' || n + 100 * now, 10 + 20 * now)$$);

-- Groups that are large enough are judged alone.
SELECT operation, verdict FROM changes(200, $$span(1, NULL, 'web: GET /shard/' || n % 2, 10 + 20 * now * (n % 2))$$);

-- A caller's added calls are seen through the callees' ids.
SELECT * FROM changes(100, $$span(1, NULL, 'web: page', 12 + 14 * now) ||
    ARRAY(SELECT unnest(span(2 + i, 1, 'web: GET /items/' || 10 * n + i, 2, 2 * i)) FROM generate_series(0, 7 * now) i)$$);

-- A renamed callee is judged against its old name, and is no new dependency of its caller.
SELECT * FROM changes(100, $$span(1, NULL, 'web: page', 20 + 20 * now) ||
                             span(2, 1, CASE now WHEN 1 THEN 'web: fetch' ELSE 'web: load' END, 10 + 20 * now)$$);

-- A caller and its callee are both renamed.
SELECT operation, verdict FROM changes(100, $$span(1, NULL, CASE now WHEN 1 THEN 'web: GET /cart' ELSE 'web: /cart' END, 20 + 20 * now) ||
    span(2, 1, CASE now WHEN 1 THEN 'web: fetch' ELSE 'web: load' END, 10 + 20 * now)$$) ORDER BY 1;

-- These are not renamed, and are new and gone: endpoints with nothing in common, another kind, and a quarter of the calls.
SELECT why, string_agg(verdict, ', ' ORDER BY verdict) FROM (VALUES
    ('unrelated', $$span(1, NULL, CASE now WHEN 1 THEN 'web: export' ELSE 'web: ping' END, 10 + 90 * now)$$),
    ('kind', $$span(1, NULL, 'web: page' || repeat(' view', now), 10 + 90 * now, kind => CASE now WHEN 1 THEN 'client' ELSE 'server' END)$$),
    ('rate', $$span(1, NULL, 'web: page', 50) || calls(4 - 3 * now, 2, 1, 'web: load' || repeat(' all', now), 10 + 30 * now)$$)) v(why, trace),
    changes(100, trace) WHERE operation <> 'page' OR why = 'kind' GROUP BY 1 ORDER BY 1;
