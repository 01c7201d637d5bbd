/*
 * pattern_property.c
 *		The names in \p{...} that ECMA-262 and Java have, and PCRE2 lacks.
 */
#include "postgres.h"

#include "formats/json_schema/pattern_rewrite.h"

#define LAST_CODE_POINT 0x10FFFF

/* PCRE2 knows Unicode's general categories only by their short names. */
static const char *const category_names[][2] = {
	{"Letter", "L"},
	{"Cased_Letter", "L&"},
	{"Uppercase_Letter", "Lu"},
	{"Lowercase_Letter", "Ll"},
	{"Titlecase_Letter", "Lt"},
	{"Modifier_Letter", "Lm"},
	{"Other_Letter", "Lo"},
	{"Mark", "M"},
	{"Nonspacing_Mark", "Mn"},
	{"Spacing_Mark", "Mc"},
	{"Enclosing_Mark", "Me"},
	{"Number", "N"},
	{"Decimal_Number", "Nd"},
	{"digit", "Nd"},
	{"Letter_Number", "Nl"},
	{"Other_Number", "No"},
	{"Punctuation", "P"},
	{"punct", "P"},
	{"Connector_Punctuation", "Pc"},
	{"Dash_Punctuation", "Pd"},
	{"Open_Punctuation", "Ps"},
	{"Close_Punctuation", "Pe"},
	{"Initial_Punctuation", "Pi"},
	{"Final_Punctuation", "Pf"},
	{"Other_Punctuation", "Po"},
	{"Symbol", "S"},
	{"Math_Symbol", "Sm"},
	{"Currency_Symbol", "Sc"},
	{"Modifier_Symbol", "Sk"},
	{"Other_Symbol", "So"},
	{"Separator", "Z"},
	{"Space_Separator", "Zs"},
	{"Line_Separator", "Zl"},
	{"Paragraph_Separator", "Zp"},
	{"Other", "C"},
	{"Control", "Cc"},
	{"cntrl", "Cc"},
	{"Format", "Cf"},
	{"Surrogate", "Cs"},
	{"Private_Use", "Co"},
	{"Unassigned", "Cn"},
};

/* Java's names for other properties. Those that start with "Is" come without it. */
static const char *const java_names[][2] = {
	{"Digit", "Nd"},
	{"Titlecase", "Lt"},
	{"LC", "L&"},
	{"javaLowerCase", "Lowercase"},
	{"javaUpperCase", "Uppercase"},
	{"javaTitleCase", "Lt"},
	{"javaDigit", "Nd"},
	{"javaLetter", "L"},
	{"javaAlphabetic", "Alphabetic"},
	{"javaIdeographic", "Ideographic"},
	{"javaSpaceChar", "Z"},
	{"javaISOControl", "Cc"},
	{"javaMirrored", "Bidi_Mirrored"},
};

/* The first and last of each range, in order. A last of 0 ends the list. */
typedef struct NamedRanges
{
	const char *name;
	int bounds[10];
} NamedRanges;

/* Java's are ASCII. Its Alpha, Lower, Upper and Space are taken, and so are Unicode's.
 */
static const NamedRanges posix_classes[] = {
	{"Alnum", {'0', '9', 'A', 'Z', 'a', 'z'}},
	{"Blank", {'\t', '\t', ' ', ' '}},
	{"Cntrl", {0, 0x1F, 0x7F, 0x7F}},
	{"Digit", {'0', '9'}},
	{"Graph", {'!', '~'}},
	{"Print", {' ', '~'}},
	{"Punct", {'!', '/', ':', '@', '[', '`', '{', '~'}},
	{"XDigit", {'0', '9', 'A', 'F', 'a', 'f'}},
	{NULL}};

/* PCRE2 has no blocks. These are the ones in common use. */
static const NamedRanges blocks[] = {{"BasicLatin", {0, 0x7F}},
									 {"Latin1Supplement", {0x80, 0xFF}},
									 {"LatinExtendedA", {0x100, 0x17F}},
									 {"LatinExtendedB", {0x180, 0x24F}},
									 {"CombiningDiacriticalMarks", {0x300, 0x36F}},
									 {"Greek", {0x370, 0x3FF}},
									 {"Cyrillic", {0x400, 0x4FF}},
									 {"Hebrew", {0x590, 0x5FF}},
									 {"Arabic", {0x600, 0x6FF}},
									 {"Devanagari", {0x900, 0x97F}},
									 {"Thai", {0xE00, 0xE7F}},
									 {"LatinExtendedAdditional", {0x1E00, 0x1EFF}},
									 {"GeneralPunctuation", {0x2000, 0x206F}},
									 {"CurrencySymbols", {0x20A0, 0x20CF}},
									 {"CJKSymbolsAndPunctuation", {0x3000, 0x303F}},
									 {"Hiragana", {0x3040, 0x309F}},
									 {"Katakana", {0x30A0, 0x30FF}},
									 {"CJKUnifiedIdeographs", {0x4E00, 0x9FFF}},
									 {"HangulSyllables", {0xAC00, 0xD7AF}},
									 {"HalfwidthAndFullwidthForms", {0xFF00, 0xFFEF}},
									 {NULL}};

/* Moves past prefix, if the name has it. */
static bool
skip_prefix(const char **name, const char *prefix)
{
	if (strncmp(*name, prefix, strlen(prefix)) != 0)
		return false;
	*name += strlen(prefix);
	return true;
}

/* Letter case, spaces, hyphens and underscores do not count. */
static bool
is_block_named(const NamedRanges *block, const char *name)
{
	for (const char *letter = block->name; *letter != '\0'; letter++, name++)
	{
		name += strspn(name, " -_");
		if (pg_ascii_tolower(*name) != pg_ascii_tolower(*letter))
			return false;
	}
	return *name == '\0';
}

static const NamedRanges *
find_ranges(const char *name)
{
	bool is_block = skip_prefix(&name, "In") || skip_prefix(&name, "blk=") ||
					skip_prefix(&name, "block=");

	for (const NamedRanges *set = is_block ? blocks : posix_classes; set->name != NULL;
		 set++)
	{
		if (is_block ? is_block_named(set, name) : strcmp(set->name, name) == 0)
			return set;
	}
	return NULL;
}

static void
append_range(StringInfo out, int first, int last)
{
	if (first <= last)
		appendStringInfo(out, "\\u{%X}-\\u{%X}", first, last);
}

static void
append_ranges(StringInfo out, const int *bounds, bool negated)
{
	int next = 0;

	for (; bounds[1] != 0; bounds += 2)
	{
		if (negated)
			append_range(out, next, bounds[0] - 1);
		else
			append_range(out, bounds[0], bounds[1]);
		next = bounds[1] + 1;
	}
	if (negated)
		append_range(out, next, LAST_CODE_POINT);
}

static const char *
translate(const char *name, const char *const (*names)[2], Size count)
{
	for (Size i = 0; i < count; i++)
	{
		if (strcmp(name, names[i][0]) == 0)
			return names[i][1];
	}
	return name;
}

void
pattern_append_property(StringInfo out, const char *name, bool negated, bool in_class)
{
	const NamedRanges *set = find_ranges(name);

	if (set != NULL)
	{
		appendStringInfoString(out, in_class ? "" : "[");
		append_ranges(out, set->bounds, negated);
		appendStringInfoString(out, in_class ? "" : "]");
		return;
	}

	(void) (skip_prefix(&name, "General_Category=") ||
			skip_prefix(&name, "general_category=") || skip_prefix(&name, "gc=") ||
			skip_prefix(&name, "Is"));
	if (strcmp(name, "Assigned") == 0)
	{
		name = "Unassigned";
		negated = !negated;
	}
	name = translate(name, category_names, lengthof(category_names));
	name = translate(name, java_names, lengthof(java_names));
	appendStringInfo(out, "\\%c{%s}", negated ? 'P' : 'p', name);
}
