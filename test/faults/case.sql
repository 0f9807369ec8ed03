-- One case: the window $CURRENT against the windows $BASELINE, all in $FOLDER. Prints a verdict a line.
\ir ../regress/setup.sql
\ir ../regress/properties.sql

CREATE TABLE earlier (id integer GENERATED ALWAYS AS IDENTITY, trace_id text, span_id text, parent_span_id text,
                      service text, operation text, start_time timestamptz, duration float8, is_error boolean);
CREATE TABLE spans (LIKE earlier INCLUDING IDENTITY);
\copy earlier (trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error) FROM PROGRAM 'cd "$FOLDER" && xz -dc $BASELINE | grep -v ^trace_id,' (FORMAT csv)
\copy spans (trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error) FROM PROGRAM 'xz -dc "$FOLDER/$CURRENT"' (FORMAT csv, HEADER)

CREATE TABLE baseline AS SELECT * FROM gputrace_aggregate('earlier');
CREATE TABLE current AS SELECT * FROM gputrace_aggregate('spans');
CREATE TABLE packed AS SELECT * FROM gputrace_pack('SELECT * FROM spans ORDER BY id');
CREATE TABLE scores AS SELECT * FROM plain_score('spans', 'baseline');

SELECT 'baseline', aggregates_agree('TABLE baseline', $$SELECT * FROM plain_aggregate('earlier')$$);
SELECT 'current', aggregates_agree('TABLE current', $$SELECT * FROM plain_aggregate('spans')$$);
SELECT 'rows scored', scores, anomalies, top_7, summary FROM scoring_agrees('SELECT * FROM spans ORDER BY id');
SELECT 'chunks scored', scores, anomalies, top_7, summary FROM scoring_agrees('packed');
SELECT 'compared', groups, summary FROM comparing_agrees();
SELECT 'timeline', timeline_agrees('packed', '5 seconds'), 'analysis', analysis_agrees('packed');
SELECT 'device', device FROM gputrace_last_run();
