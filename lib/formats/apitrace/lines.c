#include "formats/apitrace/lines.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>

#define MAX_TRAILER_BYTES (1 << 20)
#define QUOTED_BYTES 60

struct heading {
	const char *standard, *metric;
	uint8_t field;
};

static const struct heading headings[] = {
	{ "no", "call no", FIELD_NUMBER },
	{ "gpu_start", "GPU Start", APITRACE_GPU_START },
	{ "gpu_dura", "GPU Duration", APITRACE_GPU_DURATION },
	{ "cpu_start", "CPU Start", APITRACE_CPU_START },
	{ "cpu_dura", "CPU Duration", APITRACE_CPU_DURATION },
	{ "vsize_start", "VSIZE Start", APITRACE_VSIZE_START },
	{ "vsize_dura", "VSIZE Duration", APITRACE_VSIZE_CHANGE },
	{ "rss_start", "RSS Start", APITRACE_RSS_START },
	{ "rss_dura", "RSS Duration", APITRACE_RSS_CHANGE },
	{ "pixels", "Pixels Drawn", APITRACE_PIXELS },
	{ "program", "program", FIELD_PROGRAM },
	{ "name", "name", FIELD_NAME },
};

void line_state_deinit(struct line_state *state)
{
	apitrace_facts_deinit(&state->facts);
	names_deinit(&state->names);
	strbuf_deinit(&state->fields);
	strbuf_deinit(&state->clean);
	free(state->first_skipped);
}

static const char *after_digits(const char *text)
{
	return text + strspn(text, "0123456789");
}

/* What follows @word, if a blank or the line's end does. */
static const char *after_word(const char *line, const char *word)
{
	const char *rest = text_after(line, word);
	return rest && (!*rest || isblank((unsigned char)*rest)) ? rest : NULL;
}

static const char *after_number(const char *text, const char *suffix, double *value)
{
	char *end;
	*value = strtod(text, &end);
	return end > text && !(*value < 0) ? text_after(end, suffix) : NULL;
}

bool line_parse_rendered(const char *line, struct apitrace_rendered *rendered)
{
	double frames = 0;
	const char *rest = text_after(line, "Rendered ");
	if (rest)
		rest = after_number(rest, " frames in ", &frames);
	if (rest)
		rest = after_number(rest, " secs, average of ", &rendered->seconds);
	if (rest)
		rest = after_number(rest, " fps", &rendered->fps);
	if (!rest || !(frames <= UINT32_MAX) || !isfinite(rendered->seconds))
		return false;
	rendered->frames = (uint64_t)frames;
	return isfinite(rendered->fps) || !rendered->frames;
}

/* The replayer may put a call's number in front. */
bool line_is_error(const char *line)
{
	return text_after(line, "error: ") || text_after(after_digits(line), ": error: ") ||
	       text_after(line, "Profile error:");
}

bool line_is_header(const char *line)
{
	static const char *const starts[] = { "# call ", "#\tcall no\t" };
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (text_after(line, starts[i]))
			return true;
	return false;
}

/* Returns the first byte behind the terminal control sequence at @text. */
static const char *skip_escape(const char *text, const char *end)
{
	text += 2;
	while (text < end && (*text < '@' || *text > '~'))
		text++;
	return text + (text < end);
}

static char *clean_line(struct strbuf *clean, const char *text, size_t length)
{
	const char *end = text + length;
	while (end > text && end[-1] == '\r')
		end--;
	if (end - text >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) /* from joined files */
		text += 3;
	strbuf_truncate(clean, 0);
	const char *escape;
	while ((escape = memmem(text, end - text, "\033[", 2))) {
		strbuf_add(clean, text, escape - text);
		text = skip_escape(escape, end);
	}
	strbuf_add(clean, text, end - text);
	strbuf_addc(clean, '\0');
	clean->length--;
	return clean->data;
}

static void use_standard_order(struct line_state *state)
{
	state->section = SECTION_STANDARD;
	state->order = standard_field_order;
}

static uint8_t find_field(const char *word, bool metric)
{
	for (const struct heading *each = headings; each < headings + ARRAY_SIZE(headings); each++)
		if (strcmp(word, metric ? each->metric : each->standard) == 0)
			return each->field;
	return FIELD_IGNORED;
}

static bool has_field(const struct line_state *state, uint8_t field)
{
	return memchr(strbuf_text(&state->fields), field, state->fields.length);
}

static struct error *read_headings(struct line_state *state, const char *text, bool metric)
{
	STRLIST(words);
	STRLIST(unknown);
	strlist_split(&words, text, metric ? "\t" : " \t");
	strbuf_truncate(&state->fields, 0);
	for (size_t i = 0; i < words.count; i++) {
		uint8_t field = find_field(text_trim(words.items[i]), metric);
		if (field == FIELD_IGNORED)
			strlist_add(&unknown, words.items[i]);
		else if (has_field(state, field))
			return error_new("the header names \"%s\" twice", words.items[i]);
		strbuf_addc(&state->fields, (char)field);
	}
	state->order = (struct field_order){ (const uint8_t *)strbuf_text(&state->fields),
					     state->fields.length, metric };
	if (unknown.count) {
		AUTO_FREE char *list = strlist_join(&unknown, ", ");
		apitrace_facts_warn(&state->facts, "%s: unknown columns are left out: %.300s",
				    state->file, list);
	}
	return NULL;
}

static struct error *read_header(struct line_state *state, const char *line)
{
	bool metric = line[1] == '\t', of_calls = line_is_header(line);
	TRY(read_headings(state, metric ? line + 1 : line + strlen("# call"), metric));
	if (of_calls && !(has_field(state, FIELD_NUMBER) && has_field(state, FIELD_NAME)))
		return error_new("the header lacks the call's number or its name");
	state->facts.has_header = true;
	state->section = of_calls ? SECTION_CALLS : SECTION_FRAMES;

	if (metric && of_calls && state->run_has_calls) {
		apitrace_facts_warn(&state->facts,
				    "%s: a second table of the same run's calls is left out",
				    state->file);
		state->section = SECTION_SKIPPED;
	} else if (metric) {
		state->facts.metric_table = true;
		state->frame_tables += !of_calls;
	} else if (state->order.count == standard_field_order.count &&
		   memcmp(state->order.fields, standard_field_order.fields, state->order.count) ==
			   0) {
		use_standard_order(state);
	}
	return NULL;
}

struct error *line_intern_name(struct line_state *state, const char *name, size_t length,
			       uint32_t *id)
{
	*id = names_intern(&state->names, name, length);
	if (*id >= APITRACE_MAX_NAMES)
		return error_new("more than the limit of %d different call names",
				 APITRACE_MAX_NAMES);
	return NULL;
}

static struct error *read_row(struct line_state *state, const char *text,
			      struct apitrace_event *event)
{
	struct parsed_fields parsed;
	const char *end = state->clean.data + state->clean.length;
	if (!fields_parse(&state->order, text, end, &state->row, &parsed)) {
		if (!parsed.word_length)
			return error_new("expected %s, found the end of the line", parsed.expected);
		return error_new("expected %s%s, found \"%.*s\"", parsed.expected,
				 text_or(parsed.limit, ""),
				 (int)MIN(parsed.word_length, QUOTED_BYTES), parsed.word);
	}
	*event = (struct apitrace_event){ APITRACE_ROWS, &state->row, 1 };
	if (state->section != SECTION_FRAMES)
		return line_intern_name(state, parsed.word, parsed.word_length, &state->row.name);
	event->kind = APITRACE_FRAME_METRICS;
	return NULL;
}

static struct error *read_rendered(struct line_state *state, const char *line,
				   struct apitrace_event *event)
{
	struct apitrace_rendered rendered;
	if (!line_parse_rendered(line, &rendered))
		return error_new("expected \"Rendered N frames in S secs, average of F fps\", "
				 "found \"%.*s\"",
				 2 * QUOTED_BYTES, line);
	rendered.line = xstrdup(line);
	*ARRAY_PUSH(state->facts.rendered, state->facts.rendered_count) = rendered;
	event->kind = APITRACE_RENDERED;
	return NULL;
}

static struct error *check_format(const char *value)
{
	const char *rest = after_word(value, APITRACE_FORMAT_NAME);
	int64_t version;
	if (!rest || (text_to_int(rest + strspn(rest, " "), &version) && version >= 1 &&
		      version <= APITRACE_FORMAT_VERSION))
		return NULL;
	return error_new("the format is \"%.*s\", but this boardprof reads only up to version %d; "
			 "use a newer boardprof",
			 QUOTED_BYTES, value, APITRACE_FORMAT_VERSION);
}

static struct error *read_trailer_line(struct line_state *state, char *line)
{
	struct apitrace_facts *facts = &state->facts;
	state->section = SECTION_TRAILER;
	strbuf_addf(&facts->trailer, "%s\n", line);
	if (facts->trailer.length > MAX_TRAILER_BYTES)
		return error_new("the trailer is longer than the limit of %d MiB",
				 MAX_TRAILER_BYTES >> 20);
	char *colon = strchr(line, ':');
	if (!colon)
		return NULL;
	*colon = '\0';
	struct apitrace_key *key = ARRAY_PUSH(facts->keys, facts->key_count);
	*key = (struct apitrace_key){ xstrdup(text_trim(line)), xstrdup(text_trim(colon + 1)) };
	return strcmp(key->key, "FORMAT") == 0 ? check_format(key->value) : NULL;
}

/* What the replayer, the driver or the traced program printed between the rows. */
static void note_other_line(struct line_state *state, const char *line)
{
	struct apitrace_facts *facts = &state->facts;
	if (!facts->error_line && line_is_error(line))
		facts->error_line = xstrndup(line, 1000);
	facts->cut_trace |= text_after(line, "warning: unexpected end of file") != NULL;
	state->lists_metrics |= text_after(line, "Available metrics") != NULL;
	const char *call = strstr(line, "call ");
	state->garbled_rows +=
		facts->has_header && call && isdigit((unsigned char)call[strlen("call ")]);
	if (!facts->skipped_lines++) {
		state->first_skipped = xstrndup(line, QUOTED_BYTES);
		state->first_skipped_number = state->number;
	}
}

/* Lines that hold no row, without the blanks around them. */
static struct error *read_other_line(struct line_state *state, const char *line,
				     struct apitrace_event *event)
{
	const char *rest;
	if (!*line || *line == '#')
		return NULL;
	if (strcmp(line, "frame_end") == 0) {
		if (state->section != SECTION_SKIPPED)
			event->kind = APITRACE_FRAME_END;
	} else if ((rest = text_after(line, "rendering_finished "))) {
		if (!text_to_int(rest, &event->finished_ns))
			return error_new("expected a time, found \"%.*s\"", QUOTED_BYTES, rest);
		event->kind = APITRACE_FRAME_FINISHED;
	} else if ((rest = text_after(line, "Rendered ")) &&
		   text_after(after_digits(rest), " frames")) {
		return read_rendered(state, line, event);
	} else {
		note_other_line(state, line);
	}
	return NULL;
}

/* A row that lacks its newline may lack part of its name or of a number too. */
static bool is_whole_without_newline(const char *line)
{
	struct apitrace_rendered rendered;
	return !*line || strcmp(line, "frame_end") == 0 || line_parse_rendered(line, &rendered) ||
	       line_is_error(line) || strcmp(line, APITRACE_HEADER) == 0;
}

struct error *line_interpret(struct line_state *state, const char *text, size_t length,
			     bool unterminated, struct apitrace_event *event)
{
	char *line = clean_line(&state->clean, text, length);
	/* A header within a trailer starts the next of several joined files. */
	if (state->section == SECTION_TRAILER ? !line_is_header(line)
					      : text_after(line, ">>>>>> Extra") != NULL)
		return read_trailer_line(state, line);

	line += strspn(line, " \t");
	bool has_nul = strlen(state->clean.data) < state->clean.length;
	if (unterminated && (has_nul || !is_whole_without_newline(line))) {
		state->facts.cut_line = true;
		return NULL;
	}
	if (has_nul)
		return error_new("a NUL byte: the file is damaged");
	if (line_is_header(line) || text_after(line, "#\t"))
		return read_header(state, line);

	const char *rest = after_word(line, state->section == SECTION_FRAMES ? "frame" : "call");
	if (rest)
		return state->section == SECTION_SKIPPED ? NULL : read_row(state, rest, event);
	TRY(read_other_line(state, text_trim(line), event));
	if (event->kind == APITRACE_RENDERED && state->order.allows_gaps)
		use_standard_order(state);
	return NULL;
}
