-- Puts wrong functions, operators and types before the built-in ones, for every later session.
CREATE SCHEMA hostile;
SET LOCAL search_path = pg_catalog;
DO $$
DECLARE
    signature text;
    name text;
BEGIN
    FOREACH signature IN ARRAY ARRAY[
        'abs(int)', 'concat(text)', 'current_setting(text)', 'set_config(text, text, boolean)', 'format(text, text, text)',
        'unnest(anyarray)', 'cardinality(anyarray)', 'num_nonnulls(text, text)', 'gen_random_uuid()', 'generate_series(int, int)']
    LOOP
        EXECUTE format('CREATE FUNCTION hostile.%s RETURNS date LANGUAGE sql AS $f$SELECT current_date$f$', signature);
    END LOOP;
    FOREACH signature IN ARRAY ARRAY['int, int', 'text, text', 'jsonb, text', 'bigint, int'] LOOP
        EXECUTE format('CREATE FUNCTION hostile.wrong(%s) RETURNS date RETURN current_date', signature);
        FOREACH name IN ARRAY ARRAY['=', '<>', '>', '&', '||', '->>'] LOOP
            EXECUTE format('CREATE OPERATOR hostile.%s (FUNCTION = hostile.wrong, LEFTARG = %s)',
                           name, replace(signature, ', ', ', RIGHTARG = '));
        END LOOP;
    END LOOP;
    FOREACH name IN ARRAY ARRAY['text', 'jsonb', 'int4', 'float8', 'timestamptz', 'gputrace_sketch', 'gputrace_group_profile'] LOOP
        EXECUTE format('CREATE TYPE hostile.%I AS ()', name);
    END LOOP;
END $$;

ALTER ROLE postgres SET search_path = hostile, public, pg_catalog;
ALTER ROLE postgres SET extra_float_digits = -10;
ALTER ROLE postgres SET datestyle = 'SQL, DMY';
ALTER ROLE postgres SET timezone = 'Asia/Kolkata';
ALTER ROLE postgres SET standard_conforming_strings = off;
ALTER ROLE postgres SET bytea_output = escape;
