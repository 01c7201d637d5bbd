/*
 * module.c
 *		What lets the server load the parser's module.
 */
#include "postgres.h"

#include "fmgr.h"

PG_MODULE_MAGIC;
