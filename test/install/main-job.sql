-- What a new user does first, once the spans are loaded. Each "-->" gives a line of the output.
CREATE TEMPORARY TABLE baseline AS SELECT * FROM gputrace_aggregate($$SELECT * FROM spans WHERE label = 'before'$$);
CREATE TEMPORARY VIEW release AS SELECT * FROM spans WHERE label = 'after';
CREATE TEMPORARY TABLE packed AS SELECT * FROM gputrace_pack('release');

-- Durations of 8 and 12 have a mean of 10 and a deviation of 2.
--> pay|200|10|2
SELECT operation, span_count, duration_mean, duration_stddev FROM baseline;

-- They become 18 and 22: (22 - 10) / 2 for a span, and 20 / 10 - 1 for the group.
--> 22|6
SELECT duration, score FROM gputrace_anomalies('packed', 'baseline', top => 1);
--> pay|1|t
SELECT operation, score, is_regression FROM gputrace_compare('release', 'baseline');
--> pay|t
SELECT operation, is_regression FROM gputrace_regressions('release', $$SELECT * FROM spans WHERE label = 'before'$$);
