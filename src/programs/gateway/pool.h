/*
 * pool.h
 *		The database sessions that all threads share.
 */
#ifndef GATEWAY_POOL_H
#define GATEWAY_POOL_H

#include "programs/gateway/session.h"

extern void pool_init(void);
extern void pool_close(void);

/* An open session that has exactly this login; or NULL, with a reply. */
extern Session *pool_borrow(const Login *login, double deadline, Reply *reply);
extern void pool_return(Session *session);

/* Sessions that are borrowed, and requests that are waiting for one. */
extern void pool_usage(int *busy, int *waiting);

#endif
