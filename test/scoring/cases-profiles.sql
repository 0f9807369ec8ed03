-- Keeps the profiles of the case whose tables "before" and "after" have just been made.
INSERT INTO case_profiles SELECT :'name', 'before', * FROM gputrace_profile('before')
UNION ALL SELECT :'name', 'after', * FROM gputrace_profile('after');
