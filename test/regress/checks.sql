-- Ways to state an expectation in one line of output.

-- Whether two queries give the same rows in the same order. Rows are compared as text, in which two
-- floats are equal only if all their bits are. Warnings about bad data have tests of their own.
CREATE FUNCTION agree(actual text, expected text) RETURNS text
LANGUAGE plpgsql SET extra_float_digits = 1 SET client_min_messages = error AS $$
DECLARE
    verdict text;
BEGIN
    EXECUTE format($query$
        SELECT CASE WHEN count(*) FILTER (WHERE a IS DISTINCT FROM e) = 0 THEN format('%%s rows agree', count(*))
                    ELSE format('%%s of %%s rows DIFFER, as %%s', count(*) FILTER (WHERE a IS DISTINCT FROM e), count(*),
                                min(format('row %%s: %%s, not %%s', n, a, e)) FILTER (WHERE a IS DISTINCT FROM e)) END
        FROM (SELECT row_number() OVER () AS n, q::text AS a FROM (%s) q) actual
        FULL JOIN (SELECT row_number() OVER () AS n, q::text AS e FROM (%s) q) expected USING (n)
        $query$, actual, expected) INTO verdict;
    RETURN verdict;
END $$;

-- The SQLSTATE and message of the error that a statement raises.
CREATE FUNCTION refusal(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statement;
    RETURN 'ACCEPTED';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ': ' || SQLERRM;
END $$;

-- Within a relative tolerance, so that 0 is near 0 alone, and NULL near NULL alone.
CREATE FUNCTION near(actual float8, expected float8, tolerance float8) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN coalesce(abs(actual - expected) <= tolerance * abs(expected), actual IS NULL AND expected IS NULL);

-- A number as stored formats spell it, in hex.
CREATE FUNCTION varint(n numeric) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN n < 128 THEN lpad(to_hex(n::int), 2, '0') ELSE to_hex((n % 128 + 128)::int) || varint(div(n, 128)) END;
END $$;
