/*
 * log.h
 *		The log, on standard error.
 */
#ifndef COMMON_LOG_H
#define COMMON_LOG_H

/*
 * Writes one line, led by the time in UTC. Any thread may call these, with any
 * text: control characters become spaces, so that a client cannot forge a line.
 */
extern void log_message(const char *fmt, ...) pg_attribute_printf(1, 2);
extern void log_message_v(const char *fmt, va_list args) pg_attribute_printf(1, 0);

#endif
