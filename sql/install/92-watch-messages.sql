
-- What "gputrace watch" has sent, and what it still owes.
--
-- Each destination has a queue of messages. The latest message about an alert is what the destination will believe, so
-- queue_messages compares that with the alert and adds what is missing. It makes no difference who ran the report, or
-- whether a watcher was up. A message is marked as sent only after the destination has taken it.

CREATE TABLE gputrace_internal.destinations (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner regrole NOT NULL DEFAULT gputrace_internal.caller(),
    kind text NOT NULL,
    url_digest text NOT NULL, -- the URL may be a secret
    used_on date NOT NULL DEFAULT current_date,
    UNIQUE (owner, kind, url_digest)
);

CREATE TABLE gputrace_internal.messages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    destination_id bigint NOT NULL,
    subject text NOT NULL, -- this and the next two are the alert's, and outlast it
    since timestamptz NOT NULL,
    content jsonb NOT NULL,
    resolved_at timestamptz, -- NULL in the message that opens the alert
    sent_at timestamptz -- '-infinity' for a resolution that is passed over in silence
);
CREATE INDEX ON gputrace_internal.messages (destination_id, subject, id);
CREATE INDEX ON gputrace_internal.messages (destination_id, id) WHERE sent_at IS NULL;

ALTER TABLE gputrace_internal.destinations ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON gputrace_internal.destinations USING (owner = gputrace_internal.caller());
ALTER TABLE gputrace_internal.messages ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON gputrace_internal.messages USING (destination_id IN (SELECT id FROM gputrace_internal.destinations));

GRANT SELECT, DELETE, INSERT (kind, url_digest), UPDATE (used_on) ON gputrace_internal.destinations TO PUBLIC;
GRANT SELECT, DELETE, INSERT (destination_id, subject, since, content, resolved_at, sent_at), UPDATE (content, sent_at)
    ON gputrace_internal.messages TO PUBLIC;
GRANT SELECT ON gputrace_internal.destinations_id_seq, gputrace_internal.messages_id_seq TO PUBLIC; -- for pg_dump

SELECT pg_extension_config_dump('gputrace_internal.destinations', 'WHERE owner IN (SELECT oid FROM pg_catalog.pg_roles)');
SELECT pg_extension_config_dump('gputrace_internal.messages',
    'WHERE destination_id IN (SELECT id FROM gputrace_internal.destinations WHERE owner IN (SELECT oid FROM pg_catalog.pg_roles))');
SELECT pg_extension_config_dump('gputrace_internal.destinations_id_seq', '');
SELECT pg_extension_config_dump('gputrace_internal.messages_id_seq', '');

CREATE FUNCTION gputrace_internal.latest_messages(destination bigint) RETURNS SETOF gputrace_internal.messages
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT DISTINCT ON (m.subject) m.* FROM gputrace_internal.messages m
    WHERE m.destination_id = destination ORDER BY m.subject, m.id DESC;
END;

-- A new destination hears nothing of findings that are over, unless another of its kind is still owed a message about
-- them: its URL may be the replacement for one that stopped working.
CREATE FUNCTION gputrace_internal.pass_over_history(destination gputrace_internal.destinations) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO gputrace_internal.messages (destination_id, subject, since, content, resolved_at, sent_at)
    SELECT destination.id, a.subject, a.since, '{}', now(), '-infinity'
    FROM gputrace_internal.alerts() a
    WHERE NOT a.is_open AND a.subject NOT IN (
        SELECT m.subject FROM gputrace_internal.destinations d, gputrace_internal.latest_messages(d.id) m
        WHERE (d.owner, d.kind) = (destination.owner, destination.kind) AND (m.sent_at IS NULL OR m.resolved_at IS NULL));
END;

CREATE FUNCTION gputrace_internal.forget_unused_destinations() RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    WITH unused AS (
        SELECT d.id FROM gputrace_internal.destinations d
        WHERE d.owner = gputrace_internal.caller() AND d.used_on < current_date - 90
        FOR UPDATE SKIP LOCKED
    ), their_messages AS (
        DELETE FROM gputrace_internal.messages m WHERE m.destination_id IN (SELECT id FROM unused)
    )
    DELETE FROM gputrace_internal.destinations d WHERE d.id IN (SELECT id FROM unused);
END;

-- Returns a destination's id, after adding it if it is new. The lock makes two watchers take turns.
CREATE FUNCTION gputrace_internal.lock_destination(its_kind text, its_digest text) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    destination gputrace_internal.destinations;
BEGIN
    LOOP
        SELECT * INTO destination FROM gputrace_internal.destinations d
        WHERE (d.owner, d.kind, d.url_digest) = (gputrace_internal.caller(), its_kind, its_digest)
        FOR UPDATE;
        EXIT WHEN FOUND;

        INSERT INTO gputrace_internal.destinations AS d (kind, url_digest) VALUES (its_kind, its_digest)
        ON CONFLICT DO NOTHING RETURNING d.* INTO destination;
        IF FOUND THEN
            PERFORM gputrace_internal.pass_over_history(destination);
        END IF;
    END LOOP;

    IF destination.used_on < current_date THEN
        UPDATE gputrace_internal.destinations d SET used_on = current_date WHERE d.id = destination.id;
        PERFORM gputrace_internal.forget_unused_destinations();
    END IF;
    RETURN destination.id;
END $$;

-- Alertmanager keeps nothing across a restart, so it asks to be told of a resolution for five minutes.
CREATE FUNCTION gputrace_internal.is_still_repeated(message gputrace_internal.messages) RETURNS boolean
LANGUAGE sql STABLE
RETURN message.resolved_at IS NULL OR message.sent_at > now() - interval '5 minutes';

-- Brings a locked destination's queue up to date with the alerts. With ends_muted, muting an alert that was sent
-- resolves it, for a destination that would otherwise go on paging.
CREATE FUNCTION gputrace_internal.queue_messages(destination bigint, ends_muted boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_nestloop = off SET jit = off AS $$
BEGIN
    DELETE FROM gputrace_internal.messages m USING gputrace_internal.alerts() a
    WHERE m.destination_id = destination AND m.sent_at IS NULL AND m.subject = a.subject AND a.is_muted
      AND NOT (ends_muted AND m.content ->> 'resolution' IS NOT DISTINCT FROM 'muted');

    WITH pairs AS (
        SELECT subject, m.id AS latest_id, m.sent_at, m.id IS NOT NULL AND m.resolved_at IS NULL AS is_believed_open,
               a.is_open IS NULL AS is_gone, a.is_open IS TRUE AS is_open, a.is_muted IS TRUE AS is_muted,
               coalesce(CASE WHEN m.resolved_at IS NULL THEN m.since END, a.since) AS since,
               coalesce(a.content, m.content) AS content, gputrace_internal.is_still_repeated(m) AS is_repeated
        FROM gputrace_internal.alerts() a FULL JOIN gputrace_internal.latest_messages(destination) m USING (subject)
    ), refreshed AS (
        UPDATE gputrace_internal.messages m SET content = p.content
        FROM pairs p WHERE m.id = p.latest_id AND p.is_believed_open AND p.is_open AND m.content <> p.content
    ), outlived AS (
        DELETE FROM gputrace_internal.messages m USING pairs p
        WHERE m.destination_id = destination AND m.subject = p.subject AND p.sent_at IS NOT NULL
          AND (m.id < p.latest_id OR p.is_gone AND NOT p.is_repeated)
    )
    INSERT INTO gputrace_internal.messages (destination_id, subject, since, content, resolved_at, sent_at)
    SELECT destination, p.subject, p.since, new.content, new.resolved_at, new.sent_at
    FROM pairs p, LATERAL (VALUES
        -- A finding that came and went unseen gets both its opening and its resolution.
        (NOT p.is_muted AND (p.latest_id IS NULL OR p.is_open AND NOT p.is_believed_open),
         p.content || '{"resolution": null}', NULL, NULL),
        (NOT p.is_muted AND NOT p.is_open AND (p.latest_id IS NULL OR p.is_believed_open),
         p.content, now(), NULL),
        (p.is_muted AND ends_muted AND p.is_believed_open,
         p.content || '{"resolution": "muted"}', now(), NULL),
        -- So that the end of the mute does not bring old news.
        (p.is_muted AND NOT p.is_open AND (p.latest_id IS NULL OR p.is_believed_open AND NOT ends_muted),
         '{}', now(), '-infinity'::timestamptz)
    ) AS new (is_needed, content, resolved_at, sent_at)
    WHERE new.is_needed
    ORDER BY p.since, p.content -> 'finding_id', p.subject, new.resolved_at NULLS FIRST;
END $$;

-- A message as a webhook gets it.
CREATE FUNCTION gputrace_internal.message_json(message gputrace_internal.messages) RETURNS jsonb
LANGUAGE sql STABLE SET timezone = 'UTC'
RETURN message.content || jsonb_build_object(
    'id', message.id, 'status', CASE WHEN message.resolved_at IS NULL THEN 'firing' ELSE 'resolved' END,
    'database', current_database(), 'role', current_user, 'since', message.since, 'resolved_at', message.resolved_at);

-- The first unsent message after a given one. It waits for earlier ones about its own alert, and for no others.
CREATE FUNCTION gputrace_internal.next_message(destination bigint, after bigint) RETURNS SETOF jsonb
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT gputrace_internal.message_json(m) FROM gputrace_internal.messages m
    WHERE m.destination_id = destination AND m.sent_at IS NULL AND m.id > after AND NOT EXISTS (
        SELECT FROM gputrace_internal.messages e
        WHERE (e.destination_id, e.subject) = (m.destination_id, m.subject) AND e.id < m.id AND e.sent_at IS NULL)
    ORDER BY m.id LIMIT 1;
END;

CREATE FUNCTION gputrace_internal.mark_sent(message_id bigint) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    UPDATE gputrace_internal.messages m SET sent_at = clock_timestamp() WHERE m.id = message_id;
END;

-- The messages that Alertmanager has had, and must hear again.
CREATE FUNCTION gputrace_internal.repeated_messages(destination bigint) RETURNS SETOF jsonb
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT gputrace_internal.message_json(m) FROM gputrace_internal.latest_messages(destination) m
    WHERE m.sent_at IS NOT NULL AND gputrace_internal.is_still_repeated(m);
END;

SET LOCAL search_path = @extschema@, pg_temp;
