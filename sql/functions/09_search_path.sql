/*
 * All that belongs in the extension's target schema comes before this file.
 *
 * Names in a SQL-standard function body are bound when it is created. With the target
 * schema on the path, whoever may create objects there could capture a call with an
 * overload, and have it run as the extension's owner.
 */

SET LOCAL search_path = pg_catalog, pg_temp;
