/*
 * main.c
 *		schema-registry-kafka: from Kafka's topics to PostgreSQL's tables.
 *
 * The program moves bytes and keeps no state. The extension decodes the records, and
 * stores their offsets in the same transaction. It is a program of its own so that
 * librdkafka's threads never live in the server.
 *
 * The main thread supervises (supervisor.c), and each sink has a thread (worker.c).
 */
#include "postgres_fe.h"

#include <unistd.h>

#include "programs/kafka/metrics.h"
#include "programs/kafka/mirror.h"
#include "programs/kafka/options.h"
#include "programs/kafka/stop.h"
#include "programs/kafka/supervisor.h"

int
main(int argc, char **argv)
{
	int status;

	options_parse(argc, argv);
	stop_init();
	if (options.listen != NULL)
		monitor_start(options.listen, &kafka_monitor);

	if (options.registry != NULL)
		mirror_start();

	status = sinks_run() ? EXIT_SUCCESS : EXIT_FAILURE;
	request_stop();
	monitor_stop();

	/* Exit handlers must not run under threads that are still working. */
	if (!sinks_end() || options.registry != NULL)
		_exit(status);
	return status;
}
