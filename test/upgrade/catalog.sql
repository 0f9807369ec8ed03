-- Every member of the extensions, with all that defines it, in a form that two databases can be compared by.
SET search_path = pg_catalog;

SELECT extname, extversion, ARRAY(SELECT (t::regclass, c)::text FROM unnest(extconfig, extcondition) u (t, c) ORDER BY 1)
FROM pg_extension WHERE extname LIKE 'gputrace%' ORDER BY 1;

SELECT e.extname, pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::name),
       (SELECT concat_ws(E'\n', CASE WHEN prokind <> 'a' THEN pg_get_functiondef(oid) END, proacl, proparallel,
                         (SELECT a FROM pg_aggregate a WHERE aggfnoid = p.oid))
        FROM pg_proc p WHERE (tableoid, oid) = (classid, objid)),
       (SELECT concat_ws(' ', typinput, typoutput, typreceive, typsend, typstorage, typalign, typbasetype::regtype, typacl)
        FROM pg_type WHERE (tableoid, oid) = (classid, objid)),
       (SELECT nspacl FROM pg_namespace WHERE (tableoid, oid) = (classid, objid))
FROM pg_depend d
JOIN pg_extension e ON (e.tableoid, e.oid) = (refclassid, refobjid)
WHERE deptype = 'e' AND extname LIKE 'gputrace%'
ORDER BY 1, 2;

SELECT c.oid::regclass::text, relkind, relacl, reloptions, relrowsecurity, pg_get_viewdef(c.oid), pg_get_indexdef(c.oid),
       ARRAY(SELECT concat_ws(' ', attname, format_type(atttypid, atttypmod), attcompression, attnotnull, attidentity, attacl, pg_get_expr(adbin, adrelid))
             FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
             WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
       ARRAY(SELECT conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = c.oid ORDER BY 1),
       ARRAY(SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = c.oid ORDER BY 1),
       ARRAY(SELECT concat_ws(' ', polname, polcmd, pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))
             FROM pg_policy WHERE polrelid = c.oid ORDER BY 1)
FROM pg_class c
WHERE relname LIKE 'gputrace%' OR relnamespace::regnamespace::text LIKE 'gputrace%'
ORDER BY 1;
