
-- Changes to the reports' tables since 0.1.0.
SET LOCAL search_path = pg_catalog, pg_temp;

-- 0.1.0 also kept the baseline of each report's latest window, which is not read again.
DELETE FROM gputrace_internal.baselines
WHERE report_id IN (SELECT id FROM gputrace_internal.reports WHERE baseline <> 'pinned');
ALTER TABLE gputrace_internal.baselines ADD window_start timestamptz NOT NULL DEFAULT '-infinity';
DROP INDEX gputrace_internal.baselines_report_id_idx;
CREATE INDEX ON gputrace_internal.baselines (report_id, window_start);

ALTER TABLE gputrace_internal.results ADD judged_apart text[], ADD former_operation text;
ALTER TABLE gputrace_internal.findings ADD judged_apart text[], ADD former_operation text;
GRANT INSERT (judged_apart, former_operation) ON gputrace_internal.findings TO PUBLIC;

ALTER TABLE gputrace_internal.results
    ADD whereabouts text, ADD places jsonb, ADD began timestamptz, ADD example_trace jsonb, ADD missing_clues text, ADD part jsonb;
ALTER TABLE gputrace_internal.findings
    ADD whereabouts text, ADD places jsonb, ADD began timestamptz, ADD example_trace jsonb, ADD part jsonb;
GRANT UPDATE (whereabouts, places, began, example_trace, part) ON gputrace_internal.findings TO PUBLIC;
