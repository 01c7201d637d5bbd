/*
 * print.c
 *		The text that gives a schema its identity, and quotations for messages.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "formats/json_schema/schema.h"

#define MAX_QUOTED_BYTES 100

/* Below this power of ten, BigDecimal changes to scientific notation. */
#define LOWEST_PLAIN_EXPONENT (-6)

/* Confluent hashes numbers as Java's BigDecimal prints them: 1.50, but 1E+3. */
static void
print_number(StringInfo out, const JsonNode *number)
{
	const char *at = number->text;
	char *digits;
	int count = 0;
	int64 scale = 0;
	int64 exponent;

	/* BigDecimal has no room for a long exponent, so there is nothing to match. */
	if (number->length - strcspn(at, "eE") > strlen("e+999999999"))
	{
		appendStringInfoString(out, at);
		return;
	}

	digits = palloc0(number->length + 1);
	for (bool in_fraction = false; *at != '\0' && *at != 'e' && *at != 'E'; at++)
	{
		scale += in_fraction;
		in_fraction |= *at == '.';
		if (*at > '0' || (*at == '0' && count > 0))
			digits[count++] = *at;
	}
	if (*at != '\0')
		scale -= strtoll(at + 1, NULL, 10);
	if (count == 0)
		digits[count++] = '0';
	else if (number->text[0] == '-')
		appendStringInfoChar(out, '-');
	exponent = count - 1 - scale;

	if (scale == 0)
		appendStringInfoString(out, digits);
	else if (scale < 0 || exponent < LOWEST_PLAIN_EXPONENT)
		appendStringInfo(out, "%c%s%sE%+lld", digits[0], count > 1 ? "." : "",
						 digits + 1, (long long) exponent);
	else if (exponent >= 0)
		appendStringInfo(out, "%.*s.%s", (int) exponent + 1, digits,
						 digits + exponent + 1);
	else
		appendStringInfo(out, "0.%.*s%s", (int) -exponent - 1, "00000", digits);
	pfree(digits);
}

char *
json_schema_print(const JsonSchema *schema, bool sort_keys)
{
	StringInfoData out;

	initStringInfo(&out);
	json_text_print_with(&out, schema->root->json, sort_keys, print_number);
	return out.data;
}

/* A copy of the first *room nodes, each of which prints as at least one byte. */
static JsonNode
beginning_of(const JsonNode *node, int *room)
{
	JsonNode copy = *node;

	(*room)--;
	copy.length = Min(node->length, MAX_QUOTED_BYTES + 1);
	copy.key_length = Min(node->key_length, MAX_QUOTED_BYTES);
	if (node->count > 0)
		copy.children = palloc(Min(node->count, *room) * sizeof(JsonNode));
	for (copy.count = 0; copy.count<node->count && * room> 0; copy.count++)
		copy.children[copy.count] = beginning_of(&node->children[copy.count], room);
	return copy;
}

char *
quote_node(const JsonNode *node)
{
	int room = MAX_QUOTED_BYTES + 1;
	JsonNode beginning = beginning_of(node, &room);
	StringInfoData text;
	char *quotation;
	int shown;

	initStringInfo(&text);
	json_text_print(&text, &beginning, false);
	shown =
		pg_encoding_verifymbstr(PG_UTF8, text.data, Min(text.len, MAX_QUOTED_BYTES));
	quotation = psprintf("%.*s%s", shown, text.data, shown < text.len ? "..." : "");
	pfree(text.data);
	return quotation;
}

char *
quote_name(const char *name, int length)
{
	JsonNode string = {.kind = JSON_KIND_STRING, .text = name, .length = length};

	return quote_node(&string);
}
