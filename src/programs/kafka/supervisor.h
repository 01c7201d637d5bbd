/*
 * supervisor.h
 *		Keeping a worker at each of the role's sinks.
 */
#ifndef KAFKA_SUPERVISOR_H
#define KAFKA_SUPERVISOR_H

/*
 * Returns when the program is stopping. With --once, it returns when each sink has
 * caught up or cannot, and then false if one cannot.
 */
extern bool sinks_run(void);

/* Ends the workers. False if one is still waiting for Kafka after a few seconds. */
extern bool sinks_end(void);

#endif
