-- gputrace_explain names the attributes of the spans that got slower or began to fail.
\i test/regress/setup.sql
\i test/regress/shop.sql

CREATE FUNCTION causes(current text, baseline text = shop(), service text = NULL)
RETURNS TABLE (rank integer, symptom text, attributes jsonb, same_spans jsonb) LANGUAGE sql
AS 'SELECT rank, symptom, attributes, same_spans FROM gputrace_explain(current, baseline, service)';

-- One pod of 7 has 120 of the 840 calls, and all of the slow ones, of which a seventh would be its due. So the score
-- is 120 ln 7 = 233.5, less the error of counting traces. Its slowest call is that of trace 836.
SELECT rank, symptom, attributes, same_spans, span_count, bad_count, near(expected_count, 120 / 7.0, 1e-6), share,
       near(score, 120 * ln(7), 0.1), example_trace_id, explanation
FROM gputrace_explain(shop('CASE WHEN n = 836 THEN 90 WHEN pod = 3 THEN 40 ELSE 10 END'), shop());

-- A call inherits its request's tenant. The filter counts the row's spans: 84 requests and their calls.
SELECT attributes, span_count, bad_count, (
           SELECT sum(span_count) FROM gputrace_aggregate(gputrace_filter(slow, attributes => e.attributes, inherit => true)))
FROM shop('CASE WHEN tenant = 4 THEN 40 ELSE 10 END') slow, gputrace_explain(slow, shop()) e;

-- Two values that matter only together. A request that fails because its call did is not counted, and the status
-- code only restates the symptom. The flag is on for 210 calls, of which 70 are in the zone.
SELECT symptom, attributes, span_count, bad_count FROM gputrace_explain(shop(fails => 'flag AND zone = 1'), shop());

-- Two causes are two rows, the greater first, whether they have one symptom or two.
SELECT * FROM causes(shop('CASE WHEN pod = 3 OR tenant = 4 THEN 40 ELSE 10 END'));
SELECT * FROM causes(shop('CASE WHEN pod = 3 THEN 40 ELSE 10 END', 'tenant = 4'));
SELECT count(*) FROM unnest('{0, 1, NULL}'::int[]) top,
    gputrace_explain(shop('CASE WHEN pod = 3 THEN 40 ELSE 10 END', 'tenant = 4'), shop(), top => top) GROUP BY top ORDER BY top;

-- No row: for no change, an even one, a tenant that was always slow, four traces, and an improvement.
SELECT name, (SELECT count(*) FROM causes(current, baseline))
FROM (VALUES ('same', shop(), shop()), ('even', shop('40', 'n % 11 = 0'), shop()),
             ('always', shop('CASE WHEN tenant = 4 AND flag THEN 40 ELSE 10 END'), shop('CASE WHEN tenant = 4 AND flag THEN 40 ELSE 10 END')),
             ('few', shop('CASE WHEN n % 210 = 0 THEN 40 ELSE 10 END'), shop()),
             ('better', shop(), shop('CASE WHEN pod = 3 THEN 40 ELSE 10 END'))) c (name, current, baseline);

-- What is new comes last, and only for a named service.
SELECT rank, symptom, attributes, span_count, bad_count, score IS NULL, explanation
FROM gputrace_explain(shop('CASE WHEN pod = 3 THEN 40 ELSE 10 END', version => 2), shop(), 'cart');
SELECT count(*) FROM causes(shop(version => 2));

-- A scope leaves out other spans, and "attributes" other keys. It may name a column, or a key that restates the symptom.
CREATE TABLE before AS SELECT * FROM gputrace_spans(format('SELECT * FROM gputrace_pack(%L)', shop()));
SELECT service, operation, attributes, (
           SELECT string_agg(e.attributes::text, ', ')
           FROM gputrace_explain(shop(fails => 'tenant = 4'), shop(), service, operation, c.attributes) e)
FROM (VALUES ('cart', 'load', NULL::text[]), (NULL, 'load', NULL), ('front', NULL, NULL), ('cart', 'GET /cart', NULL),
             (NULL, NULL, '{zone, nowhere}'), (NULL, NULL, '{}'), (NULL, NULL, '{zone, tenant_column}'),
             (NULL, NULL, '{http.status_code}')) c (service, operation, attributes);

-- No attributes, or no spans, are no error.
SELECT count(*) FROM causes(format('SELECT operation, duration, is_error FROM (%s) s', shop('CASE WHEN pod = 3 THEN 40 ELSE 10 END')));
SELECT count(*) FROM causes(shop(traces => 0));
SELECT count(*) FROM causes(shop(), shop(traces => 0), 'cart');

-- Without ids it goes by durations, and by the attributes of each span itself.
SELECT * FROM causes(format('SELECT operation, duration, is_error, attributes FROM (%s) s', shop('CASE WHEN tenant = 4 THEN 40 ELSE 10 END')),
                     format('SELECT operation, duration, is_error, attributes FROM (%s) s', shop()));

-- Keys and values stay text. A sentence cuts a long one between characters.
SELECT attributes = jsonb_build_object(word, word), strpos(explanation, left(word, 40)) > 0, length(explanation) < 400
FROM unnest(ARRAY['%s%n', $$'); DROP TABLE before; --$$, '"}\', E'two\nlines', '', repeat('☃', 80)]) word,
     format($$SELECT operation, duration, is_error, CASE WHEN tenant_column = 4 THEN jsonb_build_object(%1$L, %1$L) END AS attributes
              FROM (%s) s$$, word, shop('CASE WHEN tenant = 4 THEN 40 ELSE 10 END')) slow,
     gputrace_explain(slow, format('SELECT operation, duration, is_error FROM (%s) s', shop()));

-- Bad input.
SELECT attributes, bad_count FROM gputrace_explain(shop('CASE WHEN n = 3 THEN -1 WHEN pod = 3 THEN 40 ELSE 10 END'), shop());
SELECT refusal('SELECT gputrace_explain' || arguments)
FROM unnest(ARRAY[$$(NULL, 'before')$$, $$('before', NULL)$$, $$('before', 'before', top => -1)$$,
                  $$('before', 'before', attributes => '{NULL}')$$,
                  $$('before', 'before', attributes => ARRAY(SELECT generate_series(1, 65)::text))$$,
                  $$('before', 'SELECT * FROM gputrace_profile(''before'')')$$,
                  $$('before', 'SELECT * FROM gputrace_aggregate(''before'')')$$,
                  $$('before', 'SELECT * FROM gputrace_pack(''before'', ''{zone}'')', attributes => '{tenant}')$$]) arguments;
