/*
 * settings.h
 *		What -F and -X give: settings for librdkafka, and for another registry.
 */
#ifndef KAFKA_SETTINGS_H
#define KAFKA_SETTINGS_H

#include <librdkafka/rdkafka.h>

/* These exit on a mistake, and are called before any thread starts. */
extern void settings_add(const char *assignment);
extern void settings_read(const char *path);

/* The last value given for a name, or NULL. */
extern const char *settings_get(const char *name);

/* Copies in those that are librdkafka's. */
extern void settings_apply(rd_kafka_conf_t *conf);

#endif
