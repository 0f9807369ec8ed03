
-- Scheduled reports: deleting what is old, and what belongs to something that is deleted.

-- Foreign keys would do this, but a parallel pg_restore fills an extension's tables in any order and would lose rows
-- to them. It is done before the deletion, while row security still shows a report's parts.
CREATE FUNCTION gputrace_internal.delete_parts() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF TG_TABLE_NAME = 'reports' THEN
        DELETE FROM gputrace_internal.runs WHERE report_id = OLD.id;
        DELETE FROM gputrace_internal.baselines WHERE report_id = OLD.id;
        DELETE FROM gputrace_internal.shifted_profiles WHERE report_id = OLD.id;
        DELETE FROM gputrace_internal.stretches WHERE report_id = OLD.id;
        DELETE FROM gputrace_internal.findings WHERE report_id = OLD.id;
    ELSE
        DELETE FROM gputrace_internal.profiles WHERE report_id = OLD.report_id AND window_start = OLD.window_start;
        DELETE FROM gputrace_internal.results WHERE report_id = OLD.report_id AND window_start = OLD.window_start;
        DELETE FROM gputrace_internal.entry_points WHERE report_id = OLD.report_id AND window_start = OLD.window_start;
        DELETE FROM gputrace_internal.calls WHERE report_id = OLD.report_id AND window_start = OLD.window_start;
    END IF;
    RETURN OLD;
END $$;

CREATE TRIGGER delete_parts BEFORE DELETE ON gputrace_internal.reports
FOR EACH ROW EXECUTE FUNCTION gputrace_internal.delete_parts();
CREATE TRIGGER delete_parts BEFORE DELETE ON gputrace_internal.runs
FOR EACH ROW EXECUTE FUNCTION gputrace_internal.delete_parts();

-- Deletes what lies more than the retention before the latest of the windows that a call has run. A preview does not
-- count: catching up reaches back from the latest window that is due, and would run the deleted ones again.
CREATE FUNCTION gputrace_internal.prune_history(report gputrace_internal.reports, starts timestamptz[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    latest CONSTANT timestamptz := (
        SELECT max(w) FROM unnest(starts) w WHERE gputrace_internal.was_due(report, w, clock_timestamp()));
    oldest_kept CONSTANT timestamptz := latest - report.retention;
BEGIN
    -- No later baseline reaches back to these.
    PERFORM gputrace_internal.forget_stretches(
        report.id, '-infinity', greatest(oldest_kept, latest - report.baseline_length) - report.window_length);
    DELETE FROM gputrace_internal.runs u WHERE u.report_id = report.id AND u.window_start < oldest_kept;
    DELETE FROM gputrace_internal.shifted_profiles s WHERE s.report_id = report.id AND s.window_start < oldest_kept;
    DELETE FROM gputrace_internal.findings f WHERE f.report_id = report.id AND f.resolved_window < oldest_kept;
END $$;
