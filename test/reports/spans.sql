-- Spans whose verdicts are known. Hour 0 began on Monday, 6 May 2024, in UTC.
CREATE TABLE spans (trace_id text, service text, operation text, start_time timestamptz, duration float8, is_error boolean);
CREATE INDEX ON spans (start_time);

CREATE FUNCTION hour(n float8) RETURNS timestamptz RETURN to_timestamp(1714953600 + 3600 * n);
CREATE FUNCTION hour_of(moment timestamptz) RETURNS float8 RETURN (extract(epoch FROM moment) - 1714953600) / 3600;

-- Replaces an operation's spans in some hours. They take from 0.8 to 1.2 times "ms", which is their mean if there
-- are five or a multiple. The first "errors" of each hour fail.
CREATE FUNCTION plant(first int, last int, service text, operation text, ms float8, count int DEFAULT 100, errors int DEFAULT 0)
RETURNS void
BEGIN ATOMIC
    DELETE FROM spans s WHERE s.operation = plant.operation AND start_time >= hour(first) AND start_time < hour(last + 1);
    INSERT INTO spans
    SELECT format('t%s-%s', h, lpad(n::text, 3, '0')), service, operation, hour(h) + n * interval '1 s',
           ms * (0.8 + 0.1 * (n % 5)), n < errors
    FROM generate_series(first, last) h, generate_series(0, count - 1) n;
END;
