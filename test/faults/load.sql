-- Loads the cases in $FOLDER, and their spans.
CREATE TABLE cases (name text, system text, baseline text, current text, faulty_service text, fault_kind text,
                    visible text, faulty_service_spans text, inject_time text);
\copy cases FROM PROGRAM 'cat "$FOLDER/CASES.tsv"' (FORMAT csv, DELIMITER E'\t', HEADER)

CREATE UNLOGGED TABLE spans (file text, trace_id text, span_id text, parent_span_id text, service text, operation text,
                             start_time timestamptz, duration float8, is_error boolean);
\copy spans FROM PROGRAM 'cd "$FOLDER" && for file in *.csv.xz; do xz -dc "$file" | sed "1d; s/^/$file,/"; done' (FORMAT csv)
CREATE INDEX ON spans (file);
ANALYZE spans;

-- A source for the rows of a table that came from some files.
CREATE FUNCTION of_files(relation text, files text, condition text = 'true') RETURNS text LANGUAGE sql
RETURN format('SELECT * FROM %s WHERE file = ANY (%L) AND %s', relation, string_to_array(files, ','), condition);
