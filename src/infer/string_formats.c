/*
 * string_formats.c
 *		Recognizing the formats of JSON Schema that a string may have.
 *
 * A format gives a view's column its type, so each test takes only what that type does.
 */
#include "postgres.h"

#include <ctype.h>

#include "infer/string_formats.h"
#include "input/input.h"

#define MAX_EMAIL_LENGTH 254
#define ALPHANUMERICS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* What follows the pattern, in which 9 is any digit and f any hex digit; or NULL. */
static const char *
after_pattern(const char *text, const char *pattern)
{
	for (; *pattern != '\0'; text++, pattern++)
	{
		int c = (unsigned char) *text;

		if (!(*pattern == '9'   ? isdigit(c)
			  : *pattern == 'f' ? isxdigit(c)
								: c == *pattern))
			return NULL;
	}
	return text;
}

static bool
matches(const char *text, const char *pattern)
{
	const char *rest = after_pattern(text, pattern);

	return rest != NULL && *rest == '\0';
}

/* RFC 3339, with an offset below the server's limit of 16 hours. */
static bool
looks_like_instant(const char *text)
{
	text = after_pattern(text, "9999-99-99T99:99:99");
	if (text != NULL && after_pattern(text, ".9") != NULL)
		text += 1 + strspn(text + 1, "0123456789");
	return text != NULL && (matches(text, "Z") ||
							((matches(text, "+99:99") || matches(text, "-99:99")) &&
							 strcmp(text + 1, "16") < 0));
}

/* What follows words of these characters that single dots join; or NULL. */
static const char *
after_dotted(const char *text, const char *characters)
{
	for (;; text++)
	{
		Size length = strspn(text, characters);

		text += length;
		if (length == 0 || *text != '.')
			return length > 0 ? text : NULL;
	}
}

static bool
is_email(const char *text)
{
	text = after_dotted(text, ALPHANUMERICS "!#$%&'*+-/=?^_`{|}~");
	if (text == NULL || *text != '@' || strchr(text, '.') == NULL)
		return false;
	text = after_dotted(text + 1, ALPHANUMERICS "-");
	return text != NULL && *text == '\0';
}

/* One value can have a million strings that only look like a time. */
static const char *
no_format(Failure *failure)
{
	failure_free(failure);
	return NULL;
}

const char *
string_format(const JsonbValue *string)
{
	char text[MAX_EMAIL_LENGTH + 1];
	Failure ignored;
	InputTime time;
	int32 days;

	if (string->val.string.len > MAX_EMAIL_LENGTH)
		return NULL;
	memcpy(text, string->val.string.val, string->val.string.len);
	text[string->val.string.len] = '\0';

	if (looks_like_instant(text))
		return input_timestamp(string, false, &time, &ignored) ? "date-time"
															   : no_format(&ignored);
	if (matches(text, "9999-99-99"))
		return input_date(string, &days, &ignored) ? "date" : no_format(&ignored);
	if (matches(text, "ffffffff-ffff-ffff-ffff-ffffffffffff"))
		return "uuid";
	return is_email(text) ? "email" : NULL;
}
