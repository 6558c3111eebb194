#include "formats/folded/folded.h"

#include "base/text.h"
#include "formats/format.h"
#include "io/input_lines.h"
#include "model/understood.h"

#include <ctype.h>
#include <math.h>

#define MAX_NUMBER_BYTES 40
#define MAX_WEIGHT 2e18
#define FINEST_SCALE 1000000
#define QUOTED_BYTES 100

/* Whole numbers stay exact. */
struct weight {
	int64_t whole;
	double fraction;
};

static size_t without_blanks(const char *text, size_t length)
{
	while (length && isblank((unsigned char)text[length - 1]))
		length--;
	return length;
}

static bool parse_weight(const char *text, size_t length, struct weight *weight)
{
	char number[MAX_NUMBER_BYTES];
	if (!length || length >= sizeof(number) || (!isdigit((unsigned char)*text) && *text != '.'))
		return false;
	*(char *)mempcpy(number, text, length) = '\0';
	*weight = (struct weight){ 0 };
	double value;
	if (text_to_int(number, &weight->whole))
		return true;
	if (!text_to_double(number, &value))
		return false;
	weight->whole = value < MAX_WEIGHT ? (int64_t)value : INT64_MAX;
	weight->fraction = value - floor(value);
	return true;
}

/* Shortens *@length to what comes before the line's last word, if that is a weight. */
static bool cut_weight(const char *text, size_t *length, struct weight *weight)
{
	size_t end = without_blanks(text, *length), start = end;
	while (start && !isblank((unsigned char)text[start - 1]))
		start--;
	size_t rest = without_blanks(text, start);
	if (!rest || !parse_weight(text + start, end - start, weight))
		return false;
	*length = rest;
	return true;
}

/* A thread's name may start with a # too. */
static bool is_remark(const char *text, size_t length)
{
	struct weight weight;
	return !without_blanks(text, length) ||
	       (*text == '#' && (text[1] == ' ' || !cut_weight(text, &length, &weight)));
}

struct head_survey {
	size_t stacks, with_calls, with_two_weights, others;
};

static struct head_survey survey_head(const char *head, size_t length)
{
	struct head_survey survey = { 0 };
	for (const char *text = head, *end = head + length; text < end;) {
		const char *newline = memchr(text, '\n', end - text);
		if (!newline && length == INPUT_HEAD_BYTES)
			break;
		size_t rest = (newline ? newline : end) - text;
		rest -= rest && text[rest - 1] == '\r';
		struct weight weight;
		if (!is_remark(text, rest) && cut_weight(text, &rest, &weight)) {
			survey.stacks++;
			survey.with_calls += memchr(text, ';', rest) != NULL;
			survey.with_two_weights += cut_weight(text, &rest, &weight);
		} else {
			survey.others += !is_remark(text, rest);
		}
		text = newline ? newline + 1 : end;
	}
	return survey;
}

static bool sniff(const char *head, size_t length)
{
	struct head_survey survey = survey_head(head, length);
	return survey.with_calls && survey.stacks >= survey.others && !memchr(head, '\0', length);
}

struct folded_reader {
	struct stacks *stacks;
	bool two_weights, takes_first;
	int64_t scale;	    /* what weights are multiplied by, to make whole numbers of them */
	struct names known; /* the texts of frames */
	uint32_t *known_functions;
	uint64_t understood, foreign, first_foreign;
	char first_foreign_text[QUOTED_BYTES];
	bool cut_off;
};

static void reader_deinit(struct folded_reader *reader)
{
	names_deinit(&reader->known);
	free(reader->known_functions);
}

static bool cut_mark(const char *text, size_t *length, const char *mark)
{
	bool found = *length > FOLDED_MARK_BYTES &&
		     !memcmp(text + *length - FOLDED_MARK_BYTES, mark, FOLDED_MARK_BYTES);
	*length -= found ? FOLDED_MARK_BYTES : 0;
	return found;
}

static uint32_t intern_function(struct stacks *stacks, const char *text, size_t length)
{
	struct frame_name frame = { 0 };
	if (cut_mark(text, &length, FOLDED_KERNEL))
		frame.kind = CODE_KERNEL;
	else if (cut_mark(text, &length, FOLDED_GENERATED))
		frame.kind = CODE_GENERATED;
	frame.inlined = cut_mark(text, &length, FOLDED_INLINED);
	STRBUF(buf);
	strbuf_add_unescaped(&buf, text, length);
	const char *name = strbuf_text(&buf);
	if (*name != '[' || !text_ends_with(name, "]") || strpbrk(name, " /") || buf.length < 3) {
		frame.name = name;
		frame.name_length = buf.length;
		return stacks_function(stacks, frame);
	}
	bool is_file = strchr(name, '.') || name[1] == '[';
	frame.library = name + is_file;
	frame.library_length = buf.length - (is_file ? 2 : 0);
	return stacks_function(stacks, frame);
}

static uint32_t add_frames(struct folded_reader *reader, const char *text, size_t length)
{
	uint32_t node = stacks_thread(reader->stacks, "", 0), thread = node;
	for (const char *end = text + length; text < end;) {
		size_t own = ((char *)memchr(text, ';', end - text) ?: end) - text;
		if (own) {
			size_t count = reader->known.count;
			uint32_t id = names_intern(&reader->known, text, own);
			if (id == count)
				*ARRAY_PUSH(reader->known_functions, count) =
					intern_function(reader->stacks, text, own);
			node = stacks_child(reader->stacks, node, reader->known_functions[id]);
		}
		text += MIN(own + 1, (size_t)(end - text));
	}
	return node != thread
		       ? node
		       : stacks_child(reader->stacks, node, intern_function(reader->stacks, "", 0));
}

/* What is too large is left for the model to refuse. */
static int64_t product(int64_t weight, int64_t factor)
{
	return weight <= (int64_t)MAX_WEIGHT / factor ? weight * factor : INT64_MAX / 2;
}

static int64_t scaled(struct folded_reader *reader, struct weight weight)
{
	for (;;) {
		double part = weight.fraction * (double)reader->scale;
		if (reader->scale == FINEST_SCALE ||
		    fabs(part - round(part)) * FINEST_SCALE < 0.5 * (double)reader->scale)
			return product(weight.whole, reader->scale) + llround(part);
		reader->scale *= 1000;
		for (uint32_t i = 1; i < reader->stacks->node_count; i++)
			stacks_add(reader->stacks, i, 0,
				   product(reader->stacks->nodes[i].weight, 999));
	}
}

static void take_line(struct folded_reader *reader, const struct line *line)
{
	size_t length = line->length, indent = strspn(line->text, " \t");
	if (is_remark(line->text, length))
		return;
	struct weight last, first = { 0 };
	if (cut_weight(line->text, &length, &last) &&
	    (!reader->two_weights || cut_weight(line->text, &length, &first))) {
		reader->understood++;
		int64_t weight = scaled(reader, reader->takes_first ? first : last);
		if (weight)
			stacks_add(reader->stacks,
				   add_frames(reader, line->text + indent, length - indent), 0,
				   weight);
	} else if (line->unterminated) {
		reader->cut_off = true;
	} else if (!reader->foreign++) {
		reader->first_foreign = line->number;
		snprintf(reader->first_foreign_text, QUOTED_BYTES, "%s", line->text);
	}
}

static struct error *choose_weight(struct folded_reader *reader, const struct capture_files *files,
				   struct strlist *warnings)
{
	size_t length;
	const char *head = input_head(files->input, &length), *name = input_name(files->input);
	struct head_survey survey = survey_head(head, length);
	/* A function's name may end in a number too, but hardly those of nearly all leaves. */
	reader->two_weights = survey.with_two_weights * 10 > survey.stacks * 9;
	if (files->choice && !reader->two_weights)
		return error_new("%s has one weight on each line, so there is no #%s", name,
				 files->choice);
	reader->takes_first = files->choice && !strcmp(files->choice, "before");
	if (files->choice && !reader->takes_first && strcmp(files->choice, "after"))
		return error_new("%s has the weights #before and #after, but no #%s", name,
				 files->choice);
	if (reader->two_weights && !files->choice)
		strlist_addf(warnings,
			     "%s: its lines have two weights, of which the second is read; to "
			     "compare them, open %s#before %s#after",
			     name, name, name);
	return NULL;
}

static void add_warnings(const struct folded_reader *reader, const char *name,
			 struct strlist *warnings)
{
	if (reader->scale > 1)
		strlist_addf(warnings, "%s: its weights have fractions, so they are given in %s",
			     name, reader->stacks->facts.event);
	if (reader->foreign)
		strlist_addf(warnings,
			     "%s:%" PRIu64 ": skipped %" PRIu64
			     " line%s without a weight at the end, starting with \"%s\"",
			     name, reader->first_foreign, reader->foreign,
			     reader->foreign == 1 ? "" : "s", reader->first_foreign_text);
	if (reader->cut_off)
		strlist_addf(warnings, "%s: it is cut off in mid-line; its last stack is left out",
			     name);
}

static struct error *read_folded(struct capture_files *files, struct parts *parts)
{
	const char *name = input_name(files->input);
	struct stacks *stacks = parts->stacks = stacks_create();
	CLEANUP(reader_deinit) struct folded_reader reader = { stacks, .scale = 1 };
	TRY(choose_weight(&reader, files, &parts->warnings));
	AUTO(line_reader) *lines = line_reader_create(files->input);
	for (struct line line;;) {
		TRY(line_reader_next(lines, &line));
		if (!line.text)
			break;
		take_line(&reader, &line);
		struct error *err = stacks_check(stacks);
		if (err)
			return error_prefix(err, "%s:%" PRIu64, name, line.number);
	}
	TRY(require_mostly_understood(name, reader.understood, reader.foreign, "lines",
				      "the first is line %" PRIu64 ", which ends in no weight",
				      reader.first_foreign));
	if (!stacks->weight)
		return error_new("%s: the weights of all its stacks are 0", name);
	if (reader.scale > 1)
		snprintf(stacks->facts.event, sizeof(stacks->facts.event), "%s",
			 reader.scale == FINEST_SCALE ? "millionths" : "thousandths");
	stacks->facts.cut_off = reader.cut_off;
	add_warnings(&reader, name, &parts->warnings);
	return NULL;
}

const struct format folded_format = { PART_STACKS, sniff, read_folded, .has_choices = true };
