/*
 * prometheus.c
 *		Prometheus's text format.
 */
#include "postgres_fe.h"

#include "programs/common/prometheus.h"

void
prometheus_describe(StringInfo out, const char *name, const char *type,
					const char *help)
{
	appendStringInfo(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void
append_label(StringInfo out, const char *name, const char *text)
{
	appendStringInfo(out, "%s=\"", name);
	for (; *text != '\0'; text++)
	{
		if (strchr("\\\"\n", *text))
			appendStringInfoChar(out, '\\');
		appendStringInfoChar(out, *text == '\n' ? 'n' : *text);
	}
	appendStringInfoChar(out, '"');
}

void
prometheus_sample(StringInfo out, const char *name, double value, ...)
{
	va_list labels;
	const char *label;
	int count = 0;

	appendStringInfoString(out, name);
	va_start(labels, value);
	while ((label = va_arg(labels, const char *)) != NULL)
	{
		appendStringInfoChar(out, count++ == 0 ? '{' : ',');
		append_label(out, label, va_arg(labels, const char *));
	}
	va_end(labels);
	appendStringInfo(out, "%s %.16g\n", count > 0 ? "}" : "", value);
}

void
prometheus_gauge(StringInfo out, const char *name, double value, const char *help)
{
	prometheus_describe(out, name, "gauge", help);
	prometheus_sample(out, name, value, NULL);
}
