-- Stored outside the row and never compressed, so that any part of a chunk can be fetched alone.
CREATE TYPE gputrace_chunk;
CREATE FUNCTION gputrace_internal.chunk_in(cstring) RETURNS gputrace_chunk
AS 'MODULE_PATHNAME', 'gputrace_chunk_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.chunk_out(gputrace_chunk) RETURNS cstring
AS 'MODULE_PATHNAME', 'gputrace_bytes_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.chunk_recv(internal) RETURNS gputrace_chunk
AS 'MODULE_PATHNAME', 'gputrace_chunk_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.chunk_send(gputrace_chunk) RETURNS bytea
AS 'byteasend' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE TYPE gputrace_chunk (
    INPUT = gputrace_internal.chunk_in, OUTPUT = gputrace_internal.chunk_out,
    RECEIVE = gputrace_internal.chunk_recv, SEND = gputrace_internal.chunk_send,
    STORAGE = external
);
COMMENT ON TYPE gputrace_chunk IS 'up to about a million spans, packed as columns';

CREATE TYPE gputrace_sketch;
CREATE FUNCTION gputrace_internal.sketch_in(cstring) RETURNS gputrace_sketch
AS 'MODULE_PATHNAME', 'gputrace_sketch_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.sketch_out(gputrace_sketch) RETURNS cstring
AS 'MODULE_PATHNAME', 'gputrace_bytes_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.sketch_recv(internal) RETURNS gputrace_sketch
AS 'MODULE_PATHNAME', 'gputrace_sketch_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.sketch_send(gputrace_sketch) RETURNS bytea
AS 'byteasend' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE TYPE gputrace_sketch (
    INPUT = gputrace_internal.sketch_in, OUTPUT = gputrace_internal.sketch_out,
    RECEIVE = gputrace_internal.sketch_recv, SEND = gputrace_internal.sketch_send,
    STORAGE = extended
);
COMMENT ON TYPE gputrace_sketch IS 'a mergeable histogram of durations, with logarithmic buckets';


-- Were it named gputrace_profile, PostgreSQL would read gputrace_profile('spans') as a cast.
CREATE TYPE gputrace_group_profile;
CREATE FUNCTION gputrace_internal.profile_in(cstring) RETURNS gputrace_group_profile
AS 'MODULE_PATHNAME', 'gputrace_group_profile_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.profile_out(gputrace_group_profile) RETURNS cstring
AS 'MODULE_PATHNAME', 'gputrace_bytes_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.profile_recv(internal) RETURNS gputrace_group_profile
AS 'MODULE_PATHNAME', 'gputrace_group_profile_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.profile_send(gputrace_group_profile) RETURNS bytea
AS 'byteasend' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE TYPE gputrace_group_profile (
    INPUT = gputrace_internal.profile_in, OUTPUT = gputrace_internal.profile_out,
    RECEIVE = gputrace_internal.profile_recv, SEND = gputrace_internal.profile_send,
    STORAGE = extended
);
COMMENT ON TYPE gputrace_group_profile IS 'all that gputrace_regressions needs of one group, in a form that pools';
