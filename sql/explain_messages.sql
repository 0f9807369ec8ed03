-- Any role may put a question to the engine, and hand the search an answer. A damaged one is an error at worst.
\i test/regress/setup.sql
\i test/regress/shop.sql

CREATE TABLE slow AS SELECT * FROM gputrace_pack(shop('CASE WHEN pod = 3 THEN 40 ELSE 10 END', 'tenant = 4', traces => 420));
CREATE TABLE usual AS SELECT * FROM gputrace_pack(shop(traces => 420));

-- Passes a message on. One in "every" has a byte changed, or is cut short.
CREATE SEQUENCE messages;
CREATE FUNCTION damaged(message bytea, every integer) RETURNS bytea LANGUAGE sql AS $$
    SELECT CASE WHEN draw(n, 1) * every >= 1 OR message = '' THEN message WHEN draw(n, 2) < 0.2 THEN substr(message, 1, at)
                ELSE set_byte(message, at, floor(256 * draw(n, 4) ^ 2)::int) END
    FROM (SELECT currval('messages') * 1000000 + hashtext(message::text) % 1000000) m (n),
         LATERAL (SELECT floor(draw(n, 3) ^ 2 * length(message))::int) p (at)
$$;
CREATE FUNCTION relay(source text, questions integer, answers integer) RETURNS text LANGUAGE sql
RETURN format('SELECT damaged(answer, %s) FROM gputrace_internal.answer(%L, NULL, damaged($1, %s)) answer', answers, source, questions);

-- With no damage, asking by queries is the same as asking the engine.
SELECT nextval('messages');
SELECT agree($$SELECT * FROM gputrace_internal.explain_by_queries(relay('slow', 1e9::int, 1e9::int), relay('usual', 1e9::int, 1e9::int), NULL, NULL, NULL, 5)$$,
             $$SELECT * FROM gputrace_explain('slow', 'usual')$$);

SET client_min_messages = error;
SELECT restarts AS restarts_before FROM gputrace_status() \gset
SELECT count(*) FILTER (WHERE outcome = '08P01: a question is malformed') > 0,
       count(*) FILTER (WHERE outcome = '54000: an answer about some spans is malformed') > 0,
       string_agg(DISTINCT outcome, ', ') FILTER (WHERE outcome !~ '^(ACCEPTED|08P01: a question|54000|22021)') AS others
FROM (SELECT refusal(format(call, relay('slow', questions, answers), relay('usual', questions, answers)) || left(nextval('messages')::text, 0))
      FROM (VALUES (5, 1e9::int), (1e9::int, 5)) d (questions, answers), generate_series(1, 40),
           unnest(ARRAY[$$SELECT * FROM gputrace_internal.explain_by_queries(%L, %L, 'cart', NULL, NULL, 5)$$,
                        'SELECT * FROM gputrace_internal.partial_by_queries(%L, %L, 0.05, 5, NULL, NULL)']) call
      OFFSET 0) tries (outcome);
SELECT restarts = :restarts_before FROM gputrace_status();
SELECT refusal(format('SELECT gputrace_internal.explain_by_queries(%L, %1$L, NULL, NULL, NULL, 5)', query))
FROM unnest(ARRAY['SELECT 1', 'SELECT', 'SELECT NULL::bytea', 'DELETE FROM slow RETURNING $1']) query;
