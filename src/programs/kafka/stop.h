/*
 * stop.h
 *		Telling every thread that the program is ending.
 */
#ifndef KAFKA_STOP_H
#define KAFKA_STOP_H

/* Makes SIGTERM and SIGINT request the stop. Call it before starting threads. */
extern void stop_init(void);

extern void request_stop(void);
extern bool stopping(void);

/* Sleeps, but returns true as soon as the program is stopping. */
extern bool stop_wait(int milliseconds);

/* For poll(): readable once the program is stopping. */
extern int stop_descriptor(void);

#endif
