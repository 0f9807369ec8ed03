-- Scheduled reports: profiles are compressed with lz4 where the server has it, which is several times as quick as pglz.

DO $$
DECLARE
    stored record;
BEGIN
    FOR stored IN
        SELECT c.relname, a.attname
        FROM pg_catalog.pg_class c JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid, pg_catalog.pg_settings s
        WHERE c.relnamespace = 'gputrace_internal'::regnamespace AND c.relkind = 'r'
          AND a.atttypid = '@extschema@.gputrace_group_profile'::regtype
          AND s.name = 'default_toast_compression' AND 'lz4' = ANY (s.enumvals)
    LOOP
        EXECUTE pg_catalog.format('ALTER TABLE gputrace_internal.%I ALTER %I SET COMPRESSION lz4', stored.relname, stored.attname);
    END LOOP;
END $$;
