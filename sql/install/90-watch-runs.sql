
-- What "gputrace watch" runs. It needs no pg_cron, and runs only what its role owns.

-- Until the watcher's last file, as for reports.
SET LOCAL search_path = pg_catalog, pg_temp;

-- The calls that last ended in an error, and so could not record it themselves.
CREATE TABLE gputrace_internal.failed_calls (
    owner regrole NOT NULL DEFAULT gputrace_internal.caller(),
    kind text NOT NULL, -- 'store' or 'report'
    name text NOT NULL,
    error text NOT NULL,
    since timestamptz NOT NULL DEFAULT now(),
    tried_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (owner, kind, name)
);
ALTER TABLE gputrace_internal.failed_calls ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON gputrace_internal.failed_calls USING (owner = gputrace_internal.caller());
GRANT SELECT, INSERT, UPDATE, DELETE ON gputrace_internal.failed_calls TO PUBLIC;
SELECT pg_extension_config_dump('gputrace_internal.failed_calls', 'WHERE owner IN (SELECT oid FROM pg_catalog.pg_roles)');

-- All that the caller has to run.
CREATE FUNCTION gputrace_internal.runnables() RETURNS TABLE (kind text, name text, is_due boolean)
LANGUAGE sql STABLE SET jit = off
BEGIN ATOMIC
    SELECT 'store', s.name, gputrace_internal.next_due(s) <= statement_timestamp()
    FROM gputrace_internal.stores s WHERE s.owner = gputrace_internal.caller()
    UNION ALL
    SELECT 'report', r.name, EXISTS (SELECT FROM gputrace_internal.pending_windows(r, statement_timestamp()))
    FROM gputrace_internal.reports r WHERE r.owner = gputrace_internal.caller();
END;

-- What to run now, stores first. A call that failed is tried again, due or not, since only that ends its alert.
-- It waits as long as it has been failing, up to five minutes.
CREATE FUNCTION gputrace_internal.due_calls() RETURNS TABLE (kind text, name text)
LANGUAGE sql
BEGIN ATOMIC
    WITH runnables AS (
        SELECT * FROM gputrace_internal.runnables()
    ), dropped AS (
        DELETE FROM gputrace_internal.failed_calls c
        WHERE c.owner = gputrace_internal.caller() AND (c.kind, c.name) NOT IN (SELECT r.kind, r.name FROM runnables r)
    )
    SELECT r.kind, r.name
    FROM runnables r
    LEFT JOIN gputrace_internal.failed_calls c ON (c.owner, c.kind, c.name) = (gputrace_internal.caller(), r.kind, r.name)
    WHERE coalesce(now() >= c.tried_at + least(c.tried_at - c.since, '5 minutes'), r.is_due)
    ORDER BY r.kind DESC, r.name;
END;

-- Makes one of those calls. Returns false if it has recorded a failure, and warned of it.
CREATE FUNCTION gputrace_internal.make_call(kind text, name text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    succeeded boolean := true;
BEGIN
    IF kind = 'store' THEN
        -- One that a long transaction holds back has not failed: it stays due, and still gives every span.
        PERFORM @extschema@.gputrace_run_store(name);
    ELSE
        SELECT coalesce(bool_and(u.status <> 'failed'), true) INTO succeeded FROM @extschema@.gputrace_run_report(name) u;
    END IF;
    DELETE FROM gputrace_internal.failed_calls c WHERE (c.owner, c.kind, c.name) = (gputrace_internal.caller(), kind, name);
    RETURN succeeded;
END $$;

CREATE FUNCTION gputrace_internal.note_failed_call(kind text, name text, error text) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO gputrace_internal.failed_calls (kind, name, error) VALUES (kind, name, error)
    ON CONFLICT ON CONSTRAINT failed_calls_pkey DO UPDATE SET error = excluded.error, tried_at = now();
END;
