/*
 * settings.c
 *		What -F and -X give: settings for librdkafka, and for another registry.
 *
 * Our messages never quote a line or a value, which may be a password.
 */
#include "postgres_fe.h"

#include "common/logging.h"
#include "common/string.h"
#include "lib/stringinfo.h"

#include "programs/kafka/settings.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct Setting
{
	char *name;
	char *value;
} Setting;

static Setting *settings;
static int setting_count;

/* These lists hold the beginnings of names. */
static const char *const registry_names[] = {"schema.registry.", "basic.auth.",
											 "bearer.auth.", NULL};

/* Delivering each record once depends on these. */
static const char *const reserved_names[] = {"group.id",
											 "group.protocol",
											 "group.remote.assignor",
											 "partition.assignment.strategy",
											 "isolation.level",
											 "auto.offset.reset",
											 "auto.commit.",
											 "enable.auto.",
											 "offset.store.",
											 "enable.partition.eof",
											 NULL};

static bool
is_among(const char *name, const char *const *beginnings)
{
	/* librdkafka takes a topic's settings with or without this. */
	if (strncmp(name, "topic.", strlen("topic.")) == 0)
		name += strlen("topic.");

	for (; *beginnings != NULL; beginnings++)
		if (strncmp(name, *beginnings, strlen(*beginnings)) == 0)
			return true;
	return false;
}

static char *
trimmed_copy(const char *start, const char *end)
{
	while (start < end && isspace((unsigned char) *start))
		start++;
	while (start < end && isspace((unsigned char) end[-1]))
		end--;
	return pnstrdup(start, end - start);
}

static void
check_setting(const Setting *setting, const char *place)
{
	rd_kafka_conf_t *conf = rd_kafka_conf_new();
	char error[512];

	if (rd_kafka_conf_set(conf, setting->name, setting->value, error, sizeof(error)) !=
		RD_KAFKA_CONF_OK)
		pg_fatal("%s: %s", place, error);
	rd_kafka_conf_destroy(conf);
}

static void
add_setting(const char *text, const char *place)
{
	const char *equals = strchr(text, '=');
	Setting setting;

	if (equals == NULL)
		pg_fatal("%s: expected NAME=VALUE", place);
	setting.name = trimmed_copy(text, equals);
	setting.value = trimmed_copy(equals + 1, equals + strlen(equals));

	/* Not an error, so that a file can be shared with other consumers. */
	if (is_among(setting.name, reserved_names))
	{
		pg_log_warning("%s: %s cannot be changed, and is ignored", place, setting.name);
		free(setting.name);
		free(setting.value);
		return;
	}
	if (!is_among(setting.name, registry_names))
		check_setting(&setting, place);

	settings = pg_realloc(settings, (setting_count + 1) * sizeof(Setting));
	settings[setting_count++] = setting;
}

void
settings_add(const char *assignment)
{
	add_setting(assignment, "-X");
}

void
settings_read(const char *path)
{
	FILE *file = fopen(path, "r");
	StringInfoData line;

	if (file == NULL)
		pg_fatal("could not open \"%s\": %m", path);

	initStringInfo(&line);
	for (int number = 1; pg_get_line_buf(file, &line); number++)
	{
		const char *text = line.data;
		char *place = psprintf("%s, line %d", path, number);

		if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
			text += strlen(BYTE_ORDER_MARK);
		text += strspn(text, " \t\r\n");
		if (*text != '\0' && *text != '#')
			add_setting(text, place);
		free(place);
	}
	if (ferror(file))
		pg_fatal("could not read \"%s\": %m", path);
	fclose(file);
	free(line.data);
}

const char *
settings_get(const char *name)
{
	for (int i = setting_count - 1; i >= 0; i--)
		if (strcmp(settings[i].name, name) == 0)
			return settings[i].value;
	return NULL;
}

void
settings_apply(rd_kafka_conf_t *conf)
{
	for (int i = 0; i < setting_count; i++)
		if (!is_among(settings[i].name, registry_names))
			rd_kafka_conf_set(conf, settings[i].name, settings[i].value, NULL, 0);
}
