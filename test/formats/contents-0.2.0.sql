-- What the dumps from release 0.2.0 on hold besides contents.sql: a chunk with every section of version 2.
-- Span 2 is there twice, span 3 has lost its parent, and span 4 has no trace.
CREATE TABLE detailed (trace_id text, span_id text, parent_span_id text, service text, operation text, start_time timestamptz,
                       duration real, is_error boolean, kind text, attributes jsonb, sample_weight real);
INSERT INTO detailed VALUES
    ('b', '2', '1', 'shop', 'query', '2024-05-01 00:00:00.001', 4, true, 'client', '{"db.statement": "SELECT 1", "pod": ""}', NULL),
    ('b', '1', NULL, 'shop', 'order', '2024-05-01', 10, false, 'server', jsonb_build_object('pod', U&'caf\00E9'), NULL),
    ('b', '2', '1', 'shop', 'query', '2024-05-01 00:00:00.001', 4, true, 'client', '{"db.statement": "SELECT 1", "pod": ""}', NULL),
    ('a', '3', '9', 'shop', 'mail', '2024-05-01', 1, false, 'consumer', '{"pod": "b", "user": "x"}', 2.5),
    (NULL, '4', NULL, 'shop', 'tick', NULL, 1, false, NULL, NULL, NULL);
CREATE TABLE packed_detailed AS SELECT * FROM gputrace_pack('detailed', '{pod, db.statement}');
