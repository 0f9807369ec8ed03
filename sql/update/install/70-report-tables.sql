
-- Changes to the reports' tables since 0.1.0.
SET LOCAL search_path = pg_catalog, pg_temp;
