#include "console/arguments.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "console/words.h"
#include "measures/pattern.h"

#include <ctype.h>
#include <math.h>

#define DECIMAL ".0123456789"

static bool parse_duration(const char *text, int64_t *ns)
{
	static const struct {
		const char *name;
		int64_t ns;
	} units[] = {
		{ "", 1 },	     { "ns", 1 },	  { "us", NS_PER_US },
		{ "µs", NS_PER_US }, { "ms", NS_PER_MS }, { "s", NS_PER_S },
	};
	if (text_to_int(text, ns))
		return true;
	size_t length = strspn(text, "+-.0123456789eE");
	AUTO_FREE char *digits = xstrndup(text, length);
	double rough;
	if (!text_to_double(digits, &rough))
		return false;
	/* A double would lose the last digits of a clock that has run for months. */
	long double number = strtold(digits, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!strcasecmp(text + length, units[i].name) && fabs(rough * units[i].ns) < 9e18) {
			*ns = llroundl(number * units[i].ns);
			return true;
		}
	}
	return false;
}

static bool parse_frames(const char *text, struct range *range)
{
	*range = RANGE_ALL;
	if (!strcasecmp(text, "all"))
		return true;
	const char *dash = strchr(text, '-');
	AUTO_FREE char *first = xstrndup(text, strcspn(text, "-"));
	const char *last = dash ? dash + 1 : first;
	if (!text_to_int(first, &range->first))
		return false;
	if (*last && (!isdigit((unsigned char)*last) || !text_to_int(last, &range->last)))
		return false;
	if (range->first > range->last)
		*range = (struct range){ range->last, range->first };
	return true;
}

/* An end without a unit takes @unit, the other end's. A bare number would be a guess, but for 0. */
static bool parse_time(const char *text, const char *unit, int64_t *ns)
{
	const char *own_unit = text + strspn(text, DECIMAL);
	AUTO_FREE char *whole = xasprintf("%s%s", text, *own_unit ? "" : unit);
	return own_unit > text && parse_duration(whole, ns) && (*own_unit || *unit || !*ns);
}

static bool parse_times(const char *text, struct argument *argument)
{
	struct range *range = &argument->range;
	*range = RANGE_ALL;
	if (!strcasecmp(text, "all"))
		return true;
	argument->absolute = *text == '@';
	text += argument->absolute;
	const char *dash = strchr(text, '-');
	if (!dash || !strcmp(text, "-"))
		return false;
	AUTO_FREE char *first = xstrndup(text, dash - text);
	const char *last = dash + 1 + (argument->absolute && dash[1] == '@');
	if (*first && !parse_time(first, last + strspn(last, DECIMAL), &range->first))
		return false;
	if (*last && !parse_time(last, "", &range->last))
		return false;
	if (range->first > range->last)
		*range = (struct range){ range->last, range->first };
	return true;
}

static char *join_choices(const struct command_option *option, const char *separator)
{
	STRBUF(text);
	for (const char *const *choice = option->choices; *choice; choice++)
		strbuf_addf(&text, "%s%s", text.length ? separator : "", *choice);
	return strbuf_take(&text);
}

static struct error *parse_choice(struct argument *argument)
{
	const char *const *choices = argument->option->choices;
	for (argument->integer = 0; choices[argument->integer]; argument->integer++) {
		if (!strcasecmp(choices[argument->integer], argument->text))
			return NULL;
	}
	AUTO_FREE char *all = join_choices(argument->option, ", ");
	return error_new("expected one of %s", all);
}

static struct error *expect(bool parsed, const char *what)
{
	return parsed ? NULL : error_new("expected %s", what);
}

static struct error *parse_value(struct argument *argument)
{
	const char *text = argument->text;
	switch (argument->option->type) {
	case OPTION_FLAG:
		return expect(!*text, "no value");
	case OPTION_INTEGER:
		return expect(text_to_int(text, &argument->integer), "a whole number");
	case OPTION_NUMBER:
		return expect(text_to_double(text, &argument->number), "a number");
	case OPTION_DURATION:
		return expect(parse_duration(text, &argument->integer),
			      "nanoseconds, or a time such as 50us or 1.5ms");
	case OPTION_CHOICE:
		return parse_choice(argument);
	case OPTION_PATTERN:
		return pattern_compile(text, &argument->pattern);
	case OPTION_FRAMES:
		return expect(parse_frames(text, &argument->range),
			      "frames such as 7, 10-20, 10- or all");
	case OPTION_TIMES:
		return expect(parse_times(text, argument),
			      "times with a unit, such as 1.5s-2s, 500ms-, @120.5s-121s, or all");
	case OPTION_TEXT:
	case OPTION_NAME:
		return expect(*text, "a name");
	case OPTION_FILE:
		return expect(*text, "the name of a file");
	case OPTION_COMMAND:
		break;
	}
	return NULL;
}

bool option_is_keyed(const struct command_option *option)
{
	return !option->positional || option->type == OPTION_PATTERN || option->type == OPTION_NAME;
}

static bool starts_with_key(const char *word, const char *key)
{
	size_t length = strcspn(word, "=");
	return key && strlen(key) == length && !strncasecmp(key, word, length);
}

const struct command_option *option_find(const struct command_option *const *options,
					 const char *word)
{
	bool has_value = strchr(word, '=');
	for (; options && *options; options++) {
		const struct command_option *option = *options;
		if ((starts_with_key(word, option->name) &&
		     (has_value || option_is_keyed(option))) ||
		    (starts_with_key(word, option->alias) && has_value))
			return option;
	}
	return NULL;
}

char *option_form(const struct command_option *option)
{
	if (option->type == OPTION_FLAG)
		return xstrdup(option->name);
	AUTO_FREE char *value =
		option->argument ? xstrdup(option->argument) : join_choices(option, "|");
	return option_is_keyed(option) ? xasprintf("%s=%s", option->name, value) : TAKE(value);
}

static bool could_be_value(const struct command_option *option, const char *word)
{
	if (option->type == OPTION_FRAMES)
		return isdigit((unsigned char)*word) || !strcasecmp(word, "all");
	if (option->type == OPTION_INTEGER)
		return isdigit((unsigned char)*word);
	/* A misspelt option must not pass for a name. */
	if (text_after(word, "--") || (*word == '-' && isalpha((unsigned char)word[1]) && !word[2]))
		return false;
	size_t key = 0;
	while (isalnum((unsigned char)word[key]) || word[key] == '-')
		key++;
	return !option_is_keyed(option) || !key || word[key] != '=';
}

/* The option among @options that takes @word as a bare value, and has none yet. */
static const struct command_option *find_positional(const struct command_option *const *options,
						    const char *word, const struct query *query)
{
	for (; options && *options; options++) {
		const struct command_option *option = *options;
		if (option->positional && could_be_value(option, word) &&
		    !query_argument(query, option))
			return option;
	}
	return NULL;
}

static struct error *unknown_option(const struct usage *usage, const char *word)
{
	if (!strcmp(word, "-h") || !strcmp(word, "-help") || !strcmp(word, "--help"))
		return error_new("write \"help %s\" for its options", usage->command->name);
	if (!*usage->options)
		return error_new("unexpected \"%s\": this command takes no options", word);
	const char *start = word + strspn(word, "-");
	AUTO_FREE char *name = xstrndup(start, strcspn(start, "="));
	struct suggestion near = { .word = name };
	const struct command_option *meant = NULL;
	for (const struct command_option *const *option = usage->options; *option; option++) {
		suggestion_offer(&near, (*option)->name);
		if (near.best == (*option)->name)
			meant = *option;
	}
	/* -n5, --sort and -o start as the options do. */
	bool is_flag = start > word && isalpha((unsigned char)*start);
	for (const struct command_option *const *each = usage->options; *each && is_flag; each++) {
		if (!meant && tolower((unsigned char)*start) == *(*each)->name)
			meant = *each;
	}
	if (meant && (strlen(name) > 2 || is_flag)) {
		AUTO_FREE char *form = option_form(meant);
		return error_new("unknown option \"%s\"; did you mean %s?", word, form);
	}
	const struct command_option *filter = option_find(usage->options, "f=");
	if (filter && filter->type == OPTION_PATTERN && !filter->positional && !strchr(word, '=') &&
	    start == word)
		return error_new("unknown option \"%s\"; to filter by name, write f=%s", word,
				 word);
	return error_new("unknown option \"%s\"; see \"help %s\"", word, usage->command->name);
}

static struct error *add_argument(const struct command_option *option, const char *value,
				  struct query *query)
{
	struct argument *argument = ARRAY_PUSH(query->arguments, query->argument_count);
	argument->option = option;
	argument->text = option->type == OPTION_FILE ? path_expand_home(value) : xstrdup(value);
	if (option == &option_p2 && query->workspace->count < 2)
		return error_new("only one capture is open; start analyze with two");
	return parse_value(argument);
}

/* The option that @word names as a shell's flag would, "-n" or "--n=5", or by its bare name. */
static const struct command_option *find_spelt_otherwise(const struct usage *usage,
							 const char *word)
{
	size_t dashes = strspn(word, "-");
	if (dashes > 2 || !word[dashes] || (!dashes && strchr(word, '=')))
		return NULL;
	AUTO_FREE char *keyed = xasprintf("%s=", word + dashes);
	const struct command_option *option = option_find(usage->options, keyed);
	if (!option || dashes)
		return option;
	/* A bare word may well be the value of one that is written without its name. */
	return option->type != OPTION_FLAG && option_is_keyed(option) ? option : NULL;
}

static struct error *say_how_to_write(const struct command_option *option, char *const *words)
{
	const char *equals = strchr(words[0], '='), *value = equals ? equals + 1 : words[1];
	STRBUF(given);
	strbuf_adds(&given, words[0]);
	if (option->type == OPTION_FLAG)
		return error_new("write %s, not \"%s\"", option->name, given.data);
	for (size_t i = 1; !equals && words[i] && i <= 1 + !strcmp(words[1], "="); i++) {
		strbuf_addf(&given, " %s", words[i]);
		value = words[i] + (*words[i] == '=');
	}
	if (text_is_empty(value)) {
		AUTO_FREE char *form = option_form(option);
		return error_new("%s needs a value, with no spaces: %s", words[0], form);
	}
	STRBUF(meant);
	if (option_is_keyed(option))
		strbuf_addf(&meant, "%s=", option->name);
	words_escape(&meant, value, 0);
	return error_new("write %s, not \"%s\"", meant.data, given.data);
}

static struct error *parse_word(const struct usage *usage, char *const *words, struct query *query)
{
	const char *word = *words;
	const struct command_option *meant = find_spelt_otherwise(usage, word);
	if (meant && *word == '-')
		return say_how_to_write(meant, words);
	const struct command_option *const *lists[] = { usage->options,
							*usage->options ? usage->tolerated : NULL };
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		const struct command_option *option = option_find(lists[i], word);
		const char *value = word;
		if (option) {
			const char *equals = strchr(word, '=');
			value = equals ? equals + 1 : "";
			if (!equals && option->type != OPTION_FLAG)
				return say_how_to_write(option, words);
		} else if (!(option = find_positional(lists[i], word, query))) {
			continue;
		}
		struct error *err = add_argument(option, value, query);
		if (err && *word && !*value && words[1] && option->type != OPTION_FLAG)
			err = error_append(err, "; no space may follow the =");
		TRY(error_prefix(err, "%s", word));
		if (lists[i] == usage->tolerated) {
			struct argument *ignored = &query->arguments[query->argument_count - 1];
			ignored->option = NULL;
			log_warning("%s has no use for %s, and ignores it", usage->command->name,
				    word);
		}
		return NULL;
	}
	return meant ? say_how_to_write(meant, words) : unknown_option(usage, word);
}

struct error *arguments_parse(const struct usage *usage, char *const *words, struct query *query)
{
	for (; *words; words++)
		TRY(parse_word(usage, words, query));
	for (const struct command_option *const *option = usage->options; *option; option++) {
		if ((*option)->required && !query_argument(query, *option)) {
			AUTO_FREE char *form = option_form(*option);
			return error_new("%s is missing: %s", form, (*option)->help);
		}
	}
	return NULL;
}

void arguments_deinit(struct query *query)
{
	for (size_t i = 0; i < query->argument_count; i++) {
		free(query->arguments[i].text);
		pattern_destroy(query->arguments[i].pattern);
		error_destroy(query->arguments[i].failure);
	}
	free(query->arguments);
}
