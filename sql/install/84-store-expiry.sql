
-- Stores: the steps of a run that drop what has expired.

-- A chunk goes when its last span has expired. Until then a window hides those that have.
CREATE FUNCTION gputrace_internal.expire_chunks(store gputrace_internal.stores, moment timestamptz) RETURNS bigint
LANGUAGE sql
BEGIN ATOMIC
    WITH dropped AS (
        DELETE FROM gputrace_internal.chunks c WHERE c.store_id = store.id AND c.last_start < moment - store.keep_chunks
        RETURNING c.id
    ), trimmed AS (
        UPDATE gputrace_internal.chunks c SET kept = tstzrange(greatest(lower(c.kept), moment - store.keep_chunks), NULL)
        WHERE c.store_id = store.id AND c.first_start < moment - store.keep_chunks AND c.last_start >= moment - store.keep_chunks
    )
    SELECT count(*) FROM dropped;
END;

-- All stores of a table, whoever owns them, with the age in transactions of each one's last run.
CREATE FUNCTION gputrace_internal.stores_of(spans regclass) RETURNS TABLE (store gputrace_internal.stores, run_age integer)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s, age(s.xmin) FROM gputrace_internal.stores s
    WHERE s.spans = stores_of.spans AND gputrace_internal.trigger_id(s) IS NOT NULL;
END;

-- The time before which every store of a table has every row in a chunk. A store that has yet to look at a new
-- partition, or at a trigger that was disabled, cannot say.
CREATE FUNCTION gputrace_internal.all_packed_until(spans regclass) RETURNS timestamptz
LANGUAGE sql STABLE
RETURN (SELECT min(CASE WHEN (o.store).packed_until IS NULL
                          OR EXISTS (SELECT FROM gputrace_internal.watched_tables(o.store) w
                                     WHERE w.mark <> ALL ((o.store).trigger_marks))
                        THEN '-infinity'
                        ELSE least((o.store).packed_until,
                                   (SELECT min(l.start_time) FROM gputrace_internal.loose_spans l WHERE l.store_id = (o.store).id))
                   END)
        FROM gputrace_internal.stores_of(spans) o);

-- The bound is found in the statement's own snapshot, so a late span that commits meanwhile is spared.
CREATE FUNCTION gputrace_internal.expire_rows(store gputrace_internal.stores, moment timestamptz) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    dropped bigint := 0;
BEGIN
    IF store.keep_rows IS NOT NULL THEN
        EXECUTE format('DELETE FROM %1$s s WHERE s.%2$I < $1 AND s.%2$I < (SELECT gputrace_internal.all_packed_until($2))',
                       store.spans, (gputrace_internal.span_column(store.spans, 'start_time')).attname)
        USING least(moment - store.keep_rows, store.packed_until), store.spans;
        GET DIAGNOSTICS dropped = ROW_COUNT;
    END IF;
    RETURN dropped;
END $$;

-- The time before which no snapshot that is in use takes a span for fresh, or NULL if one is too old to tell.
-- A dropped partition is gone for every snapshot, unlike a deleted row.
CREATE FUNCTION gputrace_internal.unread_until(spans regclass) RETURNS timestamptz
LANGUAGE sql
RETURN (SELECT min(coalesce((o.store).packed_until, '-infinity')) FROM gputrace_internal.stores_of(spans) o
        HAVING min(o.run_age) > ALL (SELECT age(a.backend_xmin) FROM pg_stat_get_activity(NULL) a
                                     WHERE a.backend_xmin IS NOT NULL AND a.pid <> pg_backend_pid()
                                       AND coalesce(a.datid = (SELECT d.oid FROM pg_database d WHERE d.datname = current_database()), true)));

-- Drops the empty partitions that end by some time, since VACUUM does not shrink their indexes. That needs a default
-- partition, for spans that come later still, and a lock that stops all use of the table until the run commits. If the
-- lock is not soon free, a later run will try again.
CREATE FUNCTION gputrace_internal.drop_empty_partitions(store gputrace_internal.stores, until timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET lock_timeout = '250ms' AS $$
DECLARE
    start_time CONSTANT smallint := (gputrace_internal.span_column(store.spans, 'start_time')).attnum;
    part regclass;
    is_empty boolean;
BEGIN
    IF until IS NULL OR NOT gputrace_internal.owns_table(store.spans) OR NOT EXISTS (
        SELECT FROM pg_partitioned_table p
        WHERE p.partrelid = store.spans AND p.partstrat = 'r' AND p.partnatts = 1 AND p.partattrs[0] = start_time AND p.partdefid <> 0)
    THEN
        RETURN;
    END IF;
    FOR part IN SELECT c.oid FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid
                WHERE i.inhparent = store.spans
                  AND substring(pg_get_expr(c.relpartbound, c.oid) FROM 'TO [(]''(.*)''[)]$')::timestamptz <= until
    LOOP
        BEGIN
            FOR look IN 1..2 LOOP
                EXECUTE format('SELECT NOT EXISTS (TABLE %s)', part) INTO is_empty;
                EXIT WHEN NOT is_empty;
                EXECUTE CASE look WHEN 1 THEN format('LOCK TABLE ONLY %s, %s', store.spans, part) ELSE format('DROP TABLE %s', part) END;
            END LOOP;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            RETURN;
        WHEN dependent_objects_still_exist OR insufficient_privilege THEN
            CONTINUE;
        END;
    END LOOP;
END $$;
