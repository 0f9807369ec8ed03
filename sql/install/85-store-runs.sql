
-- Stores: running one.

-- Runs of one store take turns on this lock. Writers and readers do not wait for it.
CREATE FUNCTION gputrace_internal.lock_store(store_name text) RETURNS gputrace_internal.stores
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    store gputrace_internal.stores;
BEGIN
    SELECT * INTO store FROM gputrace_internal.stores s
    WHERE s.owner = gputrace_internal.caller() AND s.name = store_name
    FOR UPDATE;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('role "%s" has no store "%s"', current_user, store_name),
            HINT = 'The view gputrace_stores lists them. Only a store''s owner can run or change it.';
    END IF;
    RETURN store;
END $$;

-- Refuses a table that could gain rows unseen.
CREATE FUNCTION gputrace_internal.check_triggers(store gputrace_internal.stores) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    unwatched CONSTANT regclass := (SELECT w.part FROM gputrace_internal.watched_tables(store) w WHERE NOT w.is_watched LIMIT 1);
BEGIN
    IF unwatched IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state
            USING MESSAGE = format('store "%s" cannot run, because trigger "%s" on table %s is disabled or missing',
                                   store.name, gputrace_internal.trigger_name(store), unwatched),
                  HINT = format('gputrace_alter_store(%L) restores it.', store.name);
    END IF;
    IF EXISTS (SELECT FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid WHERE i.inhparent = store.spans AND NOT c.relispartition) THEN
        RAISE feature_not_supported USING MESSAGE = format('table %s cannot have a store, because other tables inherit from it', store.spans),
            HINT = 'A store serves plain tables, and those made with PARTITION BY.';
    END IF;
    IF EXISTS (SELECT FROM pg_partition_tree(store.spans) p JOIN pg_foreign_table f ON f.ftrelid = p.relid) THEN
        RAISE feature_not_supported USING MESSAGE = format('table %s cannot have a store, because a partition is foreign', store.spans),
            HINT = 'Create a store on each server.';
    END IF;
END $$;

-- What a store's job runs. Rows of pg_cron's log are recognised by this text.
CREATE FUNCTION gputrace_internal.store_command(store gputrace_internal.stores) RETURNS text
LANGUAGE sql STABLE
RETURN format('SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SELECT gputrace_internal.run_store_if_due(%L::pg_catalog.text)', store.name);

CREATE FUNCTION @extschema@.gputrace_run_store(name text)
RETURNS TABLE (packed_until timestamptz, packed_spans bigint, joined_chunks bigint, dropped_rows bigint, dropped_chunks bigint,
               held_back text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    store gputrace_internal.stores := gputrace_internal.lock_store(name);
    began CONSTANT timestamptz := clock_timestamp();
    until timestamptz := greatest(gputrace_internal.due_until(store, began), store.packed_until);
    unread_until timestamptz;
    added bigint[] := '{}';
BEGIN
    IF current_setting('transaction_isolation') NOT IN ('read committed', 'read uncommitted') THEN
        RAISE invalid_transaction_state USING MESSAGE = 'a store can be run only in a READ COMMITTED transaction',
            DETAIL = 'A run must see the spans that are committed while it waits for the table''s writers.',
            HINT = 'Start with BEGIN ISOLATION LEVEL READ COMMITTED.';
    END IF;
    PERFORM gputrace_internal.check_access(store), gputrace_internal.check_triggers(store);
    IF store.keep_rows IS NOT NULL THEN
        unread_until := gputrace_internal.unread_until(store.spans);
    END IF;
    PERFORM gputrace_internal.adopt_strays(store);

    IF until IS DISTINCT FROM store.packed_until AND NOT gputrace_internal.claim_spans(store.id, until) THEN
        held_back := format('Newer spans stay unpacked until %s ends, which has written to table %s.',
                            gputrace_internal.name_writers(store), store.spans);
        until := store.packed_until;
    END IF;
    IF until IS NOT NULL THEN
        added := gputrace_internal.pack_due(store, until);
    END IF;
    UPDATE gputrace_internal.stores s SET packed_until = until, last_run = began WHERE s.id = store.id RETURNING s.* INTO store;
    packed_until := until;
    packed_spans := (SELECT coalesce(sum(c.span_count), 0) FROM gputrace_internal.chunks c WHERE c.id = ANY (added));

    dropped_chunks := gputrace_internal.expire_chunks(store, began);
    joined_chunks := gputrace_internal.join_split_traces(store, added);
    joined_chunks := joined_chunks + gputrace_internal.join_small_chunks(store);
    dropped_rows := gputrace_internal.expire_rows(store, began);
    PERFORM gputrace_internal.prune_command_log(gputrace_internal.store_command(store), began - interval '1 day', began - interval '30 days');
    IF unread_until IS NOT NULL THEN
        PERFORM gputrace_internal.drop_empty_partitions(store, least(unread_until, began - store.keep_rows));
    END IF;
    RETURN NEXT;
END $$;

-- A job ticks every minute, and a run that finds one late span may write a whole chunk again.
CREATE FUNCTION gputrace_internal.run_store_if_due(name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF gputrace_internal.next_due(gputrace_internal.lock_store(name)) <= clock_timestamp() THEN
        PERFORM @extschema@.gputrace_run_store(name);
    END IF;
END $$;

COMMENT ON FUNCTION @extschema@.gputrace_run_store IS 'packs a store''s due spans, joins its small chunks, and drops what has expired';
