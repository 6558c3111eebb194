#include "base/text.h"
#include "formats/format.h"
#include "formats/stacks_file/layout.h"
#include "io/input_lines.h"
#include "model/understood.h"

#include <ctype.h>

/* Functions and nodes have the file's numbers here, and the model's as values. */
struct reader {
	struct stacks *stacks;
	struct strlist libraries;
	struct stored_function {
		uint32_t id; /* of a thread, its node */
		bool is_thread;
	} * functions;
	size_t function_count;
	uint32_t *nodes;
	size_t node_count;
	struct strbuf text;
	uint64_t unknown, first_unknown; /* lines */
	bool ended;
};

static void reader_deinit(struct reader *reader)
{
	strlist_deinit(&reader->libraries);
	strbuf_deinit(&reader->text);
	free(reader->functions);
	free(reader->nodes);
}

static bool sniff(const char *head, size_t length)
{
	return length && text_after(head, STACKS_FILE_MARK);
}

static bool take_word(const char **at, const char *word)
{
	const char *rest = text_after(*at, word);
	if (!rest || (*rest && *rest != ' '))
		return false;
	*at = rest + (*rest == ' ');
	return true;
}

/* One from 0 up to but not including @end. */
static struct error *take_number(const char **at, const char *what, int64_t end, int64_t *number)
{
	const char *rest = *at;
	for (*number = 0; isdigit((unsigned char)*rest) && *number <= STACKS_MAX_SUM / 10; rest++)
		*number = *number * 10 + (*rest - '0');
	if (rest == *at || (*rest && *rest != ' ') || (uint64_t)*number >= (uint64_t)end)
		return error_new("expected %s, found \"%.40s\"", what, *at);
	*at = rest + strspn(rest, " ");
	return NULL;
}

static struct error *take_last_number(const char *at, const char *what, int64_t *number)
{
	TRY(take_number(&at, what, STACKS_MAX_SUM, number));
	return *at ? error_new("expected the end of the line, found \"%.40s\"", at) : NULL;
}

/* A blank that belongs to the end of a name is escaped, so a plain one is an editor's. */
static const char *unescape(struct reader *reader, const char *at)
{
	strbuf_truncate(&reader->text, 0);
	const char *end = at + strlen(at);
	while (end > at && (end[-1] == ' ' || end[-1] == '\t'))
		end--;
	strbuf_add_unescaped(&reader->text, at, end - at);
	return strbuf_text(&reader->text);
}

static struct error *read_function(struct reader *reader, const char *at, bool inlined)
{
	enum code_kind kind = 0;
	while (!take_word(&at, code_kind_words[kind])) {
		if (kind++ == CODE_THREAD)
			return error_new(
				"expected user, kernel, generated or thread, found \"%.40s\"", at);
	}
	int64_t number;
	TRY(take_number(&at, "the number of a library above", (int64_t)reader->libraries.count,
			&number));
	const char *library = reader->libraries.items[number], *name = unescape(reader, at);
	struct frame_name frame = { name, strlen(name), library, strlen(library), kind, inlined };
	bool is_thread = kind == CODE_THREAD;
	uint32_t id = is_thread ? stacks_thread(reader->stacks, name, strlen(name))
				: stacks_function(reader->stacks, frame);
	*ARRAY_PUSH(reader->functions, reader->function_count) =
		(struct stored_function){ id, is_thread };
	return NULL;
}

static struct error *read_node(struct reader *reader, const char *at)
{
	int64_t parent, number, samples = 0, weight = 0;
	TRY(take_number(&at, "the number of a node above", (int64_t)reader->node_count, &parent));
	TRY(take_number(&at, "the number of a function above", (int64_t)reader->function_count,
			&number));
	if (*at) {
		TRY(take_number(&at, "a count of samples", STACKS_MAX_SUM, &samples));
		TRY(take_last_number(at, "a weight", &weight));
	}
	struct stored_function function = reader->functions[number];
	if (function.is_thread != (parent == STACKS_TOP))
		return error_new("a thread must have the parent 0, and only a thread may");
	uint32_t node = function.is_thread
				? function.id
				: stacks_child(reader->stacks, reader->nodes[parent], function.id);
	stacks_add(reader->stacks, node, samples, weight);
	*ARRAY_PUSH(reader->nodes, reader->node_count) = node;
	return NULL;
}

static struct error *read_end(struct reader *reader, const char *at)
{
	int64_t count;
	TRY(take_last_number(at, "a count of nodes", &count));
	if (count != (int64_t)reader->node_count - 1)
		return error_new("it should have %" PRId64 " nodes, and has %zu", count,
				 reader->node_count - 1);
	reader->ended = true;
	return NULL;
}

static struct error *read_fact(struct reader *reader, const struct line *line)
{
	struct stack_facts *facts = &reader->stacks->facts;
	const char *at = line->text;
	if (take_word(&at, "event")) {
		snprintf(facts->event, sizeof(facts->event), "%s", unescape(reader, at));
		return NULL;
	}
	for (const struct stored_fact *fact = stored_facts; fact->key; fact++) {
		if (!take_word(&at, fact->key))
			continue;
		int64_t value;
		TRY(take_last_number(at, "a number", &value));
		void *member = (char *)facts + fact->offset;
		if (fact->is_flag)
			*(bool *)member = value;
		else
			*(int64_t *)member = value;
		return NULL;
	}
	if (!reader->unknown++)
		reader->first_unknown = line->number;
	return NULL;
}

static struct error *read_version(const char *at)
{
	int64_t version;
	TRY(take_last_number(at + strlen(STACKS_FILE_MARK), "a version", &version));
	if (version != STACKS_FILE_VERSION)
		return error_new("it is of version %" PRId64
				 ", and this boardprof reads version %d",
				 version, STACKS_FILE_VERSION);
	return NULL;
}

static struct error *read_line(struct reader *reader, const struct line *line)
{
	const char *at = line->text;
	if (line->number == 1)
		return read_version(at);
	if (!at[strspn(at, " \t")])
		return NULL;
	if (reader->ended)
		return error_new("expected nothing after \"end\", found \"%.40s\"", at);
	if (isdigit((unsigned char)*at))
		return read_node(reader, at);
	if (take_word(&at, "function"))
		return read_function(reader, at, false);
	if (take_word(&at, "inlined"))
		return read_function(reader, at, true);
	if (take_word(&at, "end"))
		return read_end(reader, at);
	if (!take_word(&at, "library"))
		return read_fact(reader, line);
	strlist_add(&reader->libraries, unescape(reader, at));
	return NULL;
}

static struct error *read_stacks(struct capture_files *files, struct parts *parts)
{
	const char *name = input_name(files->input);
	CLEANUP(reader_deinit) struct reader reader = { parts->stacks = stacks_create() };
	*ARRAY_PUSH(reader.nodes, reader.node_count) = STACKS_TOP;
	AUTO(line_reader) *lines = line_reader_create(files->input);
	uint64_t count = 0;
	for (struct line line;; count++) {
		TRY(line_reader_next(lines, &line));
		if (!line.text)
			break;
		TRY(error_prefix(read_line(&reader, &line), "%s:%" PRIu64, name, line.number));
	}
	/* Any node may be the heaviest, so figures from some of them would be wrong. */
	if (!reader.ended)
		return error_new("%s: it is cut off after line %" PRIu64, name, count);
	TRY(require_mostly_understood(name, count - reader.unknown, reader.unknown, "lines",
				      ", such as line %" PRIu64, reader.first_unknown));
	if (reader.unknown)
		strlist_addf(&parts->warnings,
			     "%s: %" PRIu64 " lines are not understood, such as line %" PRIu64,
			     name, reader.unknown, reader.first_unknown);
	return error_prefix(stacks_check(parts->stacks), "%s", name);
}

const struct format stacks_file_format = { PART_STACKS, sniff, read_stacks };
