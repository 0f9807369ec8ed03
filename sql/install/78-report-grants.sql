
GRANT SELECT ON @extschema@.gputrace_reports, @extschema@.gputrace_report_runs, @extschema@.gputrace_report_findings,
    @extschema@.gputrace_report_results, @extschema@.gputrace_report_profiles TO PUBLIC;
