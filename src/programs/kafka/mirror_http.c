/*
 * mirror_http.c
 *		Requests to the registry that --registry names.
 *
 * Settings are named as in Confluent's clients, and scripts/import-confluent takes the
 * same ones.
 */
#include "postgres_fe.h"

#include <pthread.h>

#include "common/logging.h"
#include "lib/stringinfo.h"

#include "programs/common/clock.h"
#include "programs/kafka/complaint.h"
#include "programs/kafka/mirror_http.h"
#include "programs/kafka/options.h"
#include "programs/kafka/settings.h"
#include "programs/kafka/stop.h"

#define MAX_REPLY_BYTES (64 * 1024 * 1024)
#define SILENCE_SECONDS 10L
#define ATTEMPTS 3
#define SHORTEST_PAUSE_SECONDS 0.25
#define LONGEST_PAUSE_SECONDS 300

/* A longer pause is left to the caller, who has other things to do. */
#define LONGEST_SLEEP_MS 5000

static char *base_url;
static char *url_user;
static char *url_password;
static struct curl_slist *headers;

/* A registry that asks for a pause gets it from every thread. */
static pthread_mutex_t pause_lock = PTHREAD_MUTEX_INITIALIZER;
static double paused_until;
static char pause_reason[MAX_PROBLEM_BYTES];

/* Without the prefix, ssl.* is for the brokers. */
static const char *
setting(const char *name)
{
	char prefixed[128];
	const char *value;

	snprintf(prefixed, sizeof(prefixed), "schema.registry.%s", name);
	value = settings_get(prefixed);
	if (value == NULL && strncmp(name, "ssl.", strlen("ssl.")) != 0)
		value = settings_get(name);
	return value != NULL && value[0] != '\0' ? value : NULL;
}

static void
check_source(const char *name)
{
	const char *source = setting(name);

	if (source != NULL && strcmp(source, "URL") != 0 &&
		strcmp(source, "USER_INFO") != 0 && strcmp(source, "STATIC_TOKEN") != 0)
		pg_fatal("%s=%s is not supported", name, source);
}

static void
add_header(const char *beginning, const char *value)
{
	char *line;

	if (value == NULL)
		return;
	line = psprintf("%s %s", beginning, value);
	headers = curl_slist_append(headers, line);
	free(line);
}

const char *
registry_configure(const char *url)
{
	CURLU *parts = curl_url();

	curl_global_init(CURL_GLOBAL_DEFAULT);
	if (curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK)
	{
		curl_url_get(parts, CURLUPART_USER, &url_user, CURLU_URLDECODE);
		curl_url_get(parts, CURLUPART_PASSWORD, &url_password, CURLU_URLDECODE);
		curl_url_set(parts, CURLUPART_USER, NULL, 0);
		curl_url_set(parts, CURLUPART_PASSWORD, NULL, 0);
		curl_url_get(parts, CURLUPART_URL, &base_url, 0);
	}
	curl_url_cleanup(parts);
	if (base_url == NULL || strncmp(base_url, "http", strlen("http")) != 0)
		pg_fatal("--registry takes one URL that starts with http:// or https://");
	if (base_url[strlen(base_url) - 1] == '/')
		base_url[strlen(base_url) - 1] = '\0';

	check_source("basic.auth.credentials.source");
	check_source("bearer.auth.credentials.source");
	add_header("Accept:", "application/json");
	add_header("Authorization: Bearer", setting("bearer.auth.token"));
	add_header("target-sr-cluster:", setting("bearer.auth.logical.cluster"));
	add_header("Confluent-Identity-Pool-Id:", setting("bearer.auth.identity.pool.id"));
	return base_url;
}

static size_t
on_data(char *data, size_t size, size_t count, void *argument)
{
	StringInfo body = argument;

	if (body->len + count > MAX_REPLY_BYTES)
		return 0;
	appendBinaryStringInfo(body, data, (int) count);
	return count;
}

static int
on_progress(void *argument, curl_off_t to_receive, curl_off_t received,
			curl_off_t to_send, curl_off_t sent)
{
	return stopping();
}

CURL *
registry_client(void)
{
	CURL *client = curl_easy_init();
	const char *login = setting("basic.auth.user.info");
	const char *authority = setting("ssl.ca.location");

	if (client == NULL)
		pg_fatal("out of memory");
	curl_easy_setopt(client, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(client, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(client, CURLOPT_USERAGENT, PROGRAM_NAME);
	curl_easy_setopt(client, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(client, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(client, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(client, CURLOPT_NOPROGRESS, 0L);
	curl_easy_setopt(client, CURLOPT_CONNECTTIMEOUT, SILENCE_SECONDS);
	curl_easy_setopt(client, CURLOPT_LOW_SPEED_TIME, SILENCE_SECONDS);
	curl_easy_setopt(client, CURLOPT_LOW_SPEED_LIMIT, 1L);

	curl_easy_setopt(client, CURLOPT_USERNAME, url_user);
	curl_easy_setopt(client, CURLOPT_PASSWORD, url_password);
	if (login != NULL)
		curl_easy_setopt(client, CURLOPT_USERPWD, login);
	if (authority != NULL)
	{
		curl_easy_setopt(client, CURLOPT_CAINFO, authority);
		curl_easy_setopt(client, CURLOPT_CAPATH, NULL);
	}
	curl_easy_setopt(client, CURLOPT_SSLCERT, setting("ssl.certificate.location"));
	curl_easy_setopt(client, CURLOPT_SSLKEY, setting("ssl.key.location"));
	curl_easy_setopt(client, CURLOPT_KEYPASSWD, setting("ssl.key.password"));
	return client;
}

static void
start_pause(CURL *client, const char *reason)
{
	curl_off_t asked = 0;
	double until;

	curl_easy_getinfo(client, CURLINFO_RETRY_AFTER, &asked);
	until = clock_now() +
			Max(Min((double) asked, LONGEST_PAUSE_SECONDS), SHORTEST_PAUSE_SECONDS);

	pthread_mutex_lock(&pause_lock);
	paused_until = Max(paused_until, until);
	strlcpy(pause_reason, reason, sizeof(pause_reason));
	pthread_mutex_unlock(&pause_lock);
}

static bool
await_end_of_pause(char *reason)
{
	int remaining;

	pthread_mutex_lock(&pause_lock);
	remaining = clock_remaining(paused_until);
	strlcpy(reason, pause_reason, MAX_PROBLEM_BYTES);
	pthread_mutex_unlock(&pause_lock);
	return remaining == 0 ||
		   (remaining <= LONGEST_SLEEP_MS && !stop_wait(remaining + 1));
}

/*
 * A wrong URL or a proxy answers 404 as well, and must not get records rejected. The
 * registry adds a code such as 40403, unless it is too old to know GUIDs.
 */
static bool
means_absent(long status, const json_t *reply, const char *path)
{
	json_int_t code = json_integer_value(json_object_get(reply, "error_code"));

	return status == 404 && (code / 100 == 404 ||
							 (code == 404 && strstr(path, "/schemas/guids/") == path));
}

/* The status is 0 if there was no answer. */
static json_t *
request(CURL *client, const char *path, long *status, char *reason)
{
	char *url = psprintf("%s%s", base_url, path);
	StringInfoData body;
	CURLcode error;
	json_t *reply;

	initStringInfo(&body);
	curl_easy_setopt(client, CURLOPT_URL, url);
	curl_easy_setopt(client, CURLOPT_WRITEDATA, &body);
	error = curl_easy_perform(client);
	reply = json_loadb(body.data, body.len, 0, NULL);
	free(body.data);
	free(url);

	*status = 0;
	if (error == CURLE_OK)
		curl_easy_getinfo(client, CURLINFO_RESPONSE_CODE, status);
	if (*status == 200 && reply != NULL)
		return reply;

	if (error != CURLE_OK)
		snprintf(reason, MAX_PROBLEM_BYTES, "could not reach the registry at %s: %s",
				 base_url, curl_easy_strerror(error));
	else
		snprintf(reason, MAX_PROBLEM_BYTES,
				 "the registry at %s answers %s with HTTP %ld%s", base_url, path,
				 *status, reply == NULL ? " and no JSON" : "");
	if (means_absent(*status, reply, path))
	{
		json_decref(reply);
		return json_null();
	}
	json_decref(reply);
	return NULL;
}

json_t *
registry_get(CURL *client, const char *path, char *reason)
{
	for (int attempt = 0; attempt < ATTEMPTS && await_end_of_pause(reason); attempt++)
	{
		long status;
		json_t *reply = request(client, path, &status, reason);

		if (reply != NULL || (status < 500 && status != 408 && status != 429))
			return reply;
		start_pause(client, reason);
	}
	return NULL;
}
