-- Spans with a daily cycle, for the table of spans.sql. One starts every two minutes. By the session's clocks it takes
-- 30 ms from 09:00 to 18:00, and 10 ms at other times.
CREATE FUNCTION plant_days(operation text, first date, days int) RETURNS void
BEGIN ATOMIC
    INSERT INTO spans
    SELECT NULL, 'shop', operation, t, CASE WHEN extract(hour FROM t) BETWEEN 9 AND 17 THEN 30 ELSE 10 END, false
    FROM generate_series(first::timestamptz, (first + days)::timestamptz - interval '1 s', '2 minutes') t;
END;

-- Multiplies an operation's durations for a while.
CREATE FUNCTION scale(operation text, since timestamptz, length interval, factor float8) RETURNS void
BEGIN ATOMIC
    UPDATE spans s SET duration = duration * factor
    WHERE s.operation = scale.operation AND start_time >= since AND start_time < since + length;
END;
