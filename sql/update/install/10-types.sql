
-- The stored types are declared as in 0.1.0. Their values carry their own format versions.
