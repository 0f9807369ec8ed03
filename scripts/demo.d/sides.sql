-- The two sides of a release, as sources.
CREATE VIEW before AS SELECT * FROM spans WHERE label = 'before';
CREATE VIEW after AS SELECT * FROM spans WHERE label = 'after';
