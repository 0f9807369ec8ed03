
-- The views of 0.1.0 keep their grants, which an administrator may have narrowed.
