
-- Stores: creating, altering and dropping one.

-- Refuses now what would fail every run.
CREATE FUNCTION gputrace_internal.check_store(store gputrace_internal.stores) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM gputrace_internal.require(store.every BETWEEN interval '1 second' AND interval '28 days', 'every must be from 1 second to 28 days');
    PERFORM gputrace_internal.require(store.delay BETWEEN interval '0' AND interval '101 years', 'delay must be from 0 to 100 years');
    PERFORM gputrace_internal.require(coalesce(store.keep_rows BETWEEN interval '0' AND interval '101 years', true),
                                      'keep_rows must be from 0 to 100 years');
    PERFORM gputrace_internal.require(coalesce(store.keep_chunks BETWEEN interval '0' AND interval '101 years', true),
                                      'keep_chunks must be from 0 to 100 years');
    PERFORM gputrace_internal.check_access(store);
    IF store.keep_rows IS NOT NULL AND NOT has_table_privilege(store.spans, 'DELETE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('keep_rows needs the privilege DELETE on table %s', store.spans);
    END IF;

    -- Packing nothing checks the table's columns, and the attributes.
    PERFORM FROM @extschema@.gputrace_pack(format('SELECT * FROM %s WHERE false', store.spans), store.attributes);
END $$;

CREATE FUNCTION gputrace_internal.check_table(spans regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    relation CONSTANT pg_class := (SELECT c FROM pg_class c WHERE c.oid = spans);
    start_time CONSTANT pg_attribute := gputrace_internal.span_column(spans, 'start_time');
BEGIN
    PERFORM gputrace_internal.require(relation.oid IS NOT NULL, 'spans must be a table');
    IF relation.relkind NOT IN ('r', 'p') OR relation.relpersistence = 't' OR relation.relispartition THEN
        RAISE wrong_object_type USING MESSAGE = format('%s cannot have a store', spans),
            DETAIL = 'A store needs a plain or a partitioned table, which is not temporary and is no partition itself.';
    END IF;
    IF start_time.attname IS NULL OR 'timestamptz'::regtype NOT IN (
        start_time.atttypid, (SELECT t.typbasetype FROM pg_type t WHERE t.oid = start_time.atttypid))
    THEN
        RAISE datatype_mismatch USING MESSAGE = format('a store needs a column "start_time" of type timestamptz in table %s', spans),
            DETAIL = coalesce('It is of type ' || format_type(start_time.atttypid, NULL) || '.', 'There is no such column.');
    END IF;
    IF start_time.attgenerated = 'v' THEN
        RAISE wrong_object_type USING MESSAGE = format('%s cannot have a store', spans),
            DETAIL = 'Its column "start_time" is virtual, and must be stored.';
    END IF;
    IF (gputrace_internal.span_column(spans, 'chunk')).attname IS NOT NULL THEN
        RAISE wrong_object_type USING MESSAGE = format('%s cannot have a store', spans),
            DETAIL = 'A source that has a column "chunk" is taken for packed spans.';
    END IF;
    IF relation.relkind = 'r' AND NOT EXISTS (SELECT FROM pg_index i WHERE i.indrelid = spans AND i.indkey[0] = start_time.attnum) THEN
        RAISE NOTICE 'each use of the store will scan all of table %, which has no index on start_time', spans
            USING HINT = format('CREATE INDEX CONCURRENTLY ON %s (%I)', spans, start_time.attname);
    END IF;
END $$;

CREATE FUNCTION gputrace_internal.schedule_store(store gputrace_internal.stores, wanted text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    wanted := gputrace_internal.replace_job('store', store.id, store.name, gputrace_internal.store_command(store), store.every,
                                            store.schedule, wanted);
    UPDATE gputrace_internal.stores s SET schedule = wanted WHERE s.id = store.id;
END $$;

CREATE FUNCTION gputrace_internal.create_store(store gputrace_internal.stores, is_relation boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted_schedule CONSTANT text := coalesce(store.schedule, 'none');
BEGIN
    PERFORM gputrace_internal.require(
        octet_length(store.name) <= 63 AND store.name ~ E'^([A-Za-z_]|[^\\x01-\\x7F])([A-Za-z0-9_-]|[^\\x01-\\x7F])*$',
        'name must have from 1 to 63 bytes of letters, digits, "_" and "-", and start with a letter or "_"');
    IF EXISTS (SELECT FROM gputrace_internal.stores s WHERE s.owner = gputrace_internal.caller() AND s.name = store.name) THEN
        RAISE duplicate_object USING MESSAGE = format('store "%s" already exists', store.name),
            HINT = 'Change it with gputrace_alter_store, or remove it with gputrace_drop_store.';
    ELSIF is_relation THEN
        RAISE duplicate_table USING MESSAGE = format('"%s" is already the name of a relation', store.name),
            HINT = 'A source of that name would mean the relation. Give the store another.';
    END IF;
    PERFORM gputrace_internal.check_table(store.spans), gputrace_internal.check_store(store);

    INSERT INTO gputrace_internal.stores AS s (name, spans, every, delay, keep_rows, keep_chunks, attributes)
    VALUES (store.name, store.spans, gputrace_internal.in_seconds(store.every), gputrace_internal.in_seconds(store.delay),
            gputrace_internal.in_seconds(store.keep_rows), gputrace_internal.in_seconds(store.keep_chunks), store.attributes)
    RETURNING s.* INTO store;
    PERFORM gputrace_internal.create_triggers(store), gputrace_internal.check_triggers(store);
    PERFORM gputrace_internal.schedule_store(store, wanted_schedule);
END $$;

-- Its names are bound now, so it can do without a search path of its own, and look for relations on the caller's.
CREATE FUNCTION @extschema@.gputrace_create_store(
    name text, spans regclass, every interval DEFAULT '10 minutes', delay interval DEFAULT '5 minutes',
    keep_rows interval DEFAULT NULL, keep_chunks interval DEFAULT NULL, attributes text[] DEFAULT NULL, schedule text DEFAULT 'auto')
RETURNS void
LANGUAGE sql
RETURN gputrace_internal.create_store(
    ROW(NULL, NULL, name, spans, every, delay, keep_rows, keep_chunks, attributes, schedule, NULL, NULL, NULL, NULL, NULL),
    EXISTS (SELECT FROM pg_class c WHERE c.relname = lower(name)::name AND pg_table_is_visible(c.oid)));

-- NULL leaves a setting as it is, so "reset" names those that are to become NULL.
CREATE FUNCTION @extschema@.gputrace_alter_store(
    name text, every interval DEFAULT NULL, delay interval DEFAULT NULL, keep_rows interval DEFAULT NULL,
    keep_chunks interval DEFAULT NULL, attributes text[] DEFAULT NULL, schedule text DEFAULT NULL, reset text[] DEFAULT '{}')
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    store gputrace_internal.stores := gputrace_internal.lock_store(name);
BEGIN
    PERFORM gputrace_internal.require(reset <@ '{keep_rows, keep_chunks, attributes}',
                                      'reset can name only keep_rows, keep_chunks and attributes');
    UPDATE gputrace_internal.stores s
    SET every = coalesce(gputrace_internal.in_seconds(every), s.every),
        delay = coalesce(gputrace_internal.in_seconds(delay), s.delay),
        keep_rows = coalesce(gputrace_internal.in_seconds(keep_rows), CASE WHEN 'keep_rows' <> ALL (reset) THEN s.keep_rows END),
        keep_chunks = coalesce(gputrace_internal.in_seconds(keep_chunks), CASE WHEN 'keep_chunks' <> ALL (reset) THEN s.keep_chunks END),
        attributes = coalesce(attributes, CASE WHEN 'attributes' <> ALL (reset) THEN s.attributes END)
    WHERE s.id = store.id
    RETURNING s.* INTO store;

    -- A store whose table is broken can still be taken off its schedule.
    IF schedule IS NULL OR num_nonnulls(every, delay, keep_rows, keep_chunks, attributes) > 0 THEN
        PERFORM gputrace_internal.check_store(store);
        IF EXISTS (SELECT FROM gputrace_internal.watched_tables(store) w WHERE NOT w.is_watched) THEN
            PERFORM gputrace_internal.create_triggers(store);
            UPDATE gputrace_internal.stores s SET trigger_id = gputrace_internal.trigger_id(store), trigger_marks = '{}'
            WHERE s.id = store.id;
        END IF;
    END IF;
    IF schedule IS NOT NULL THEN
        PERFORM gputrace_internal.schedule_store(store, schedule);
    END IF;
END $$;

CREATE FUNCTION @extschema@.gputrace_drop_store(name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    store CONSTANT gputrace_internal.stores := gputrace_internal.lock_store(name);
BEGIN
    PERFORM gputrace_internal.schedule_store(store, 'none');
    PERFORM gputrace_internal.prune_command_log(gputrace_internal.store_command(store), 'infinity', 'infinity');
    PERFORM gputrace_internal.drop_triggers(store);
    DELETE FROM gputrace_internal.stores s WHERE s.id = store.id;
END $$;

COMMENT ON FUNCTION @extschema@.gputrace_create_store IS 'makes a source that keeps a table''s spans packed as they arrive';
COMMENT ON FUNCTION @extschema@.gputrace_alter_store IS 'changes a store, and keeps its chunks';
COMMENT ON FUNCTION @extschema@.gputrace_drop_store IS 'removes a store, its chunks and its job, and leaves its table''s rows';

SET LOCAL search_path = @extschema@, pg_temp;
