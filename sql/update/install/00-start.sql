\echo Use "ALTER EXTENSION gputrace UPDATE" to load this file. \quit
