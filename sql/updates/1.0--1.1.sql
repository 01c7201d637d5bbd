-- The DDL that takes a database from 1.0 to 1.1.

-- @functions@
