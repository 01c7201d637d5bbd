/*
 * relay.h
 *		Running the relays of our database role.
 */
#ifndef KAFKA_RELAY_H
#define KAFKA_RELAY_H

#include "libpq-fe.h"

#include "programs/kafka/worker.h"

/* Only the supervisor's thread calls these. */

/* Keeps a thread at each relay. Returns their number, or -1 if they cannot be read. */
extern int relays_attend(PGconn *connection);

/* With --once, a relay ends when its outbox is empty, or at the first failure. */
extern Progress relays_progress(void);

/* Ends those that were not listed since the last call. True once none is left. */
extern bool relays_retire(void);

#endif
