/* Past the load: odd values do their harm in the commands, and odd names in the renderers. */
#include "fuzz.h"

#include "base/path.h"
#include "base/text.h"
#include "console/catalogue.h"
#include "console/complete.h"
#include "console/session.h"
#include "console/words.h"
#include "io/jsonfile.h"
#include "io/textfile.h"

#include <json_visit.h>

#define FEW_COMMANDS 4
#define PICK(seed, ...)                                                                            \
	((const char *[]){                                                                         \
		__VA_ARGS__ })[seeded_below(seed, ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })))]

/* UTF-8, with no control that a terminal obeys, and none that reorders what is shown. */
static void require_harmless(const char *text, size_t length)
{
	for (const unsigned char *at = (const unsigned char *)text, *end = at + length; at < end;) {
		size_t size = text_utf8_length((const char *)at);
		REQUIRE(size);
		REQUIRE(*at >= ' ' || *at == '\n' || *at == '\t' || (*at == '\r' && at[1] == '\n'));
		REQUIRE(*at != 0x7f && !(*at == 0xc2 && at[1] < 0xa0));
		REQUIRE(!(*at == 0xe2 && at[1] == 0x80 && at[2] >= 0xaa && at[2] <= 0xae));
		at += size;
	}
}

/* json-c takes NaN and Infinity, even when strict. Its callback's type rules out const. */
// NOLINTNEXTLINE(readability-non-const-parameter)
static int require_finite(json_object *value, int flags, json_object *parent, const char *key,
			  size_t *index, void *context)
{
	(void)flags, (void)parent, (void)key, (void)index, (void)context;
	REQUIRE(!json_object_is_type(value, json_type_double) ||
		isfinite(json_object_get_double(value)));
	return JSON_C_VISIT_RETURN_CONTINUE;
}

static void require_json(const char *text)
{
	struct json_tokener *tokener = json_tokener_new();
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	AUTO(json_object) *parsed = json_tokener_parse_ex(tokener, text, (int)strlen(text) + 1);
	json_tokener_free(tokener);
	REQUIRE(parsed);
	REQUIRE(!json_c_visit(parsed, 0, require_finite, NULL));
}

void fuzz_render(const struct report *report, uint64_t *seed)
{
	struct render_options options = { .format = seeded_below(seed, REPORT_HTML) };
	options.unicode = seeded_below(seed, 2);
	AUTO_FREE char *text = NULL;
	size_t length = 0;
	FILE *stream = open_memstream(&text, &length);
	REQUIRE(stream && !report_render(report, &options, stream) && !fclose(stream));
	require_harmless(text, length);
	if (options.format == REPORT_JSON)
		require_json(text);
}

struct error *fuzz_command(struct session *session, const char *line, uint64_t *seed)
{
	STRLIST(words);
	if (words_split(line, &words).open_quote || !words.count)
		return error_new("no command");
	AUTO(report) *report = report_create();
	TRY(session_run(session, &words, report));
	fuzz_render(report, seed);
	return NULL;
}

static void check_written_files(void)
{
	static const char *const paths[] = { "out.json", "out.html", "out.md", "out.svg",
					     "out.csv" };
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (!path_exists(paths[i]))
			continue;
		STRBUF(text);
		REQUIRE(!textfile_read_bytes(paths[i], INT32_MAX, &text) && !unlink(paths[i]));
		require_harmless(strbuf_text(&text), text.length);
		if (text_ends_with(paths[i], ".json"))
			require_json(strbuf_text(&text));
	}
}

/* A PNG would spend the time in cairo. */
static const char *file_for(const struct command_option *option, uint64_t *seed)
{
	const char *argument = text_or(option->argument, "");
	if (strstr(argument, ".html"))
		return PICK(seed, "out.html", "out.md");
	if (strstr(argument, ".json"))
		return PICK(seed, "out.json", "out.json", "out.json", "out.folded");
	return strstr(argument, ".csv") || strstr(option->name, "csv") ? "out.csv" : "out.svg";
}

static const char *value_for(const struct command_option *option, const struct strlist *names,
			     uint64_t *seed)
{
	size_t choices = 0;
	switch (option->type) {
	case OPTION_CHOICE:
		while (option->choices[choices])
			choices++;
		return option->choices[seeded_below(seed, choices)];
	case OPTION_INTEGER:
	case OPTION_NUMBER:
		return PICK(seed, "0", "1", "2", "100");
	case OPTION_DURATION:
		return PICK(seed, "0", "1us", "1ms");
	case OPTION_FRAMES:
		return PICK(seed, "0", "1", "1-2", "1-", "4", "all");
	case OPTION_TIMES:
		return PICK(seed, "1us-", "100us-10ms", "-1s", "50ms-", "1ns-2ns", "-1ns", "all");
	case OPTION_FILE:
		return file_for(option, seed);
	case OPTION_PATTERN:
		return PICK(seed, ".", "e");
	default:
		return names->count ? names->items[seeded_below(seed, names->count)] : "x";
	}
}

static bool is_wanted(const struct command_option *option, uint64_t *seed)
{
	if (option->type == OPTION_FILE)
		return strcmp(option->name, "shape"); /* which is read, not written */
	return option->required || option->type == OPTION_TIMES ||
	       !seeded_below(seed, option->positional ? 2 : 4);
}

static void try_command(struct session *session, const struct usage *usage,
			const struct strlist *names, uint64_t *seed)
{
	STRBUF(line);
	strbuf_adds(&line, usage->command->name);
	for (const struct command_option *const *each = usage->options; *each; each++) {
		const struct command_option *option = *each;
		if (!is_wanted(option, seed))
			continue;
		strbuf_addf(&line, " %s", option->name);
		if (option->type != OPTION_FLAG) {
			strbuf_addc(&line, '=');
			words_escape(&line, value_for(option, names, seed), 0);
		}
	}
	error_destroy(fuzz_command(session, line.data, seed));
	check_written_files();
}

void fuzz_commands(struct session *session, struct sample *sample)
{
	uint64_t *seed = &sample->seed;
	STRLIST(names);
	const struct operand *first = session->workspace.operands;
	for (size_t i = 0; i < first->count; i++)
		capture_list_names(first->captures[i], first->captures[i]->format->part, &names);

	AUTO(report) *greeting = report_create();
	AUTO(error) *err = session_greet(session, greeting);
	fuzz_render(greeting, seed);

	/* A range that leaves little or nothing is the easiest way to odd tables. */
	struct usage range;
	AUTO(error) *no_range = catalogue_find(&session->workspace, "range", NULL, &range);
	if (!no_range && !seeded_below(seed, 3))
		try_command(session, &range, &names, seed);

	CATALOGUE(catalogue, &session->workspace);
	for (size_t i = 0; i < (sample->thorough ? 2 * catalogue.count : FEW_COMMANDS); i++) {
		size_t at = sample->thorough ? i : seeded_below(seed, catalogue.count);
		try_command(session, &catalogue.entries[at % catalogue.count], &names, seed);
	}
}
