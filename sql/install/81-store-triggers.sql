
-- Stores: the triggers on a store's table. Users' dumps name the first three functions, so those must stay as they are.

-- Whether a span that is being written starts in the time that a store has packed, or is packing.
CREATE FUNCTION gputrace_internal.is_late(store_id bigint, start_time timestamptz) RETURNS boolean
AS 'MODULE_PATHNAME', 'gputrace_is_late' LANGUAGE c;

-- The settings make each value's text exact, and the same to any reader.
CREATE FUNCTION gputrace_internal.copy_late_span() RETURNS trigger
AS 'MODULE_PATHNAME', 'gputrace_copy_late_span' LANGUAGE c
SET datestyle = 'ISO' SET intervalstyle = 'iso_8601' SET extra_float_digits = 3;

-- A span that moved into the packed time would be lost. One that moved out of it would count twice, and so would one
-- that moved to another partition, since PostgreSQL inserts it there.
CREATE FUNCTION gputrace_internal.refuse_move() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE object_not_in_prerequisite_state
        USING MESSAGE = format('cannot move a span of table "%s" within, into or out of the time that a store has packed', TG_TABLE_NAME),
              DETAIL = 'A packed span keeps its start_time, and any other column that the table is partitioned by.';
END $$;

-- What copy_late_span would keep of a row.
CREATE FUNCTION gputrace_internal.span_fields(span record) RETURNS jsonb
AS 'MODULE_PATHNAME', 'gputrace_span_fields' LANGUAGE c STABLE STRICT PARALLEL SAFE
SET datestyle = 'ISO' SET intervalstyle = 'iso_8601' SET extra_float_digits = 3;

-- Has writers copy the spans that start before a time, and waits for those that began too early to know. False if they
-- took too long.
CREATE FUNCTION gputrace_internal.claim_spans(store_id bigint, until timestamptz) RETURNS boolean
AS 'MODULE_PATHNAME', 'gputrace_claim_spans' LANGUAGE c STRICT;

-- The oldest of the transactions that claim_spans would wait for, in words.
CREATE FUNCTION gputrace_internal.name_writers(store gputrace_internal.stores) RETURNS text
LANGUAGE sql
RETURN coalesce((SELECT coalesce('the transaction of process ' || l.pid, 'a prepared transaction')
                 FROM pg_locks l
                 LEFT JOIN pg_stat_activity a ON a.pid = l.pid
                 WHERE l.locktype = 'advisory' AND l.objsubid = x'6701'::integer AND l.classid::bigint = store.id
                   AND l.database = (SELECT d.oid FROM pg_database d WHERE d.datname = current_database())
                   AND l.pid IS DISTINCT FROM pg_backend_pid()
                 ORDER BY age(a.backend_xid) DESC LIMIT 1), 'a transaction');

-- A table's column, found as a source's are: in any letter case, and the last of two.
CREATE FUNCTION gputrace_internal.span_column(spans regclass, wanted text) RETURNS pg_attribute
LANGUAGE sql STABLE
RETURN (SELECT a FROM pg_attribute a
        WHERE a.attrelid = spans AND a.attnum > 0 AND NOT a.attisdropped AND lower(a.attname) = wanted
        ORDER BY a.attnum DESC LIMIT 1);

CREATE FUNCTION gputrace_internal.trigger_name(store gputrace_internal.stores) RETURNS name
LANGUAGE sql STABLE
RETURN format('gputrace_store_%s', store.id);

CREATE FUNCTION gputrace_internal.trigger_id(trigger oid) RETURNS bigint
AS 'MODULE_PATHNAME', 'gputrace_trigger_id' LANGUAGE c STABLE STRICT PARALLEL SAFE;

-- A number that no restored copy of the store's trigger has. NULL if the trigger is missing.
CREATE FUNCTION gputrace_internal.trigger_id(store gputrace_internal.stores) RETURNS bigint
LANGUAGE sql STABLE
RETURN (SELECT gputrace_internal.trigger_id(t.oid)
        FROM pg_trigger t WHERE t.tgrelid = store.spans AND t.tgname = gputrace_internal.trigger_name(store));

CREATE FUNCTION gputrace_internal.owns_table(spans regclass) RETURNS boolean
LANGUAGE sql STABLE
RETURN (SELECT pg_has_role(c.relowner, 'USAGE') FROM pg_class c WHERE c.oid = spans);

-- The columns that say where a span lies: start_time, and those in the partition key of any level.
CREATE FUNCTION gputrace_internal.placing_columns(spans regclass) RETURNS SETOF name
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT (gputrace_internal.span_column(spans, 'start_time')).attname
    UNION
    SELECT a.attname FROM pg_partition_tree(spans) p
    JOIN pg_depend d ON (d.classid, d.objid, d.refobjid, d.deptype) = ('pg_class'::regclass, p.relid, p.relid, 'i')
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.objid, d.objsubid);
END;

-- They are row triggers, since only those reach every partition, and leave COPY its speed.
CREATE FUNCTION gputrace_internal.create_triggers(store gputrace_internal.stores) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    start_time CONSTANT name := (gputrace_internal.span_column(store.spans, 'start_time')).attname;
    trigger CONSTANT name := gputrace_internal.trigger_name(store);
    -- A move between partitions fires no AFTER UPDATE trigger, and a BEFORE trigger cannot see a generated start_time.
    timing CONSTANT text := (SELECT CASE c.relkind WHEN 'p' THEN 'BEFORE' ELSE 'AFTER' END FROM pg_class c WHERE c.oid = store.spans);
    columns text;
    has_moved text;
BEGIN
    -- As text, since a column's own "=" may be off this search path.
    SELECT string_agg(quote_ident(c), ', '), string_agg(format('OLD.%1$I::text IS DISTINCT FROM NEW.%1$I::text', c), ' OR ')
    INTO columns, has_moved FROM gputrace_internal.placing_columns(store.spans) c;
    EXECUTE format('CREATE OR REPLACE TRIGGER %1$I AFTER INSERT ON %2$s FOR EACH ROW'
                   ' WHEN (gputrace_internal.is_late(%3$s, NEW.%4$I)) EXECUTE FUNCTION gputrace_internal.copy_late_span(%3$s, %4$L)',
                   trigger, store.spans, store.id, start_time);
    EXECUTE format('CREATE OR REPLACE TRIGGER %1$I %7$s UPDATE OF %5$s ON %2$s FOR EACH ROW'
                   ' WHEN ((%6$s) AND (gputrace_internal.is_late(%3$s, OLD.%4$I) OR gputrace_internal.is_late(%3$s, NEW.%4$I)))'
                   ' EXECUTE FUNCTION gputrace_internal.refuse_move()',
                   trigger || '_move', store.spans, store.id, start_time, columns, has_moved, timing);

    -- Logical replication fires only such triggers.
    IF gputrace_internal.owns_table(store.spans) THEN
        EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I, ENABLE ALWAYS TRIGGER %I', store.spans, trigger, trigger || '_move');
    END IF;
END $$;

CREATE FUNCTION gputrace_internal.drop_triggers(store gputrace_internal.stores) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    trigger name;
BEGIN
    FOR trigger IN SELECT t.tgname FROM pg_trigger t
                   WHERE t.tgrelid = store.spans AND t.tgname ~ format('^%s(_move)?$', gputrace_internal.trigger_name(store))
    LOOP
        IF gputrace_internal.owns_table(store.spans) THEN
            EXECUTE format('DROP TRIGGER %I ON %s', trigger, store.spans);
        ELSE
            RAISE WARNING 'trigger "%" now does nothing, but only the owner of table % can drop it', trigger, store.spans;
        END IF;
    END LOOP;
END $$;

-- The table, or each of its partitions, with the state of its trigger. The mark changes whenever the trigger does.
CREATE FUNCTION gputrace_internal.watched_tables(store gputrace_internal.stores)
RETURNS TABLE (part regclass, is_watched boolean, mark text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.oid::regclass, coalesce(t.tgenabled IN ('O', 'A'), false), format('%s/%s', t.oid, t.xmin)
    FROM pg_class c
    LEFT JOIN pg_trigger t ON t.tgrelid = c.oid AND t.tgname = gputrace_internal.trigger_name(store)
    WHERE c.relkind <> 'p' AND c.oid = ANY (ARRAY(SELECT p.relid FROM pg_partition_tree(store.spans) p) || store.spans);
END;
