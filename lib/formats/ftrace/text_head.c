#include "formats/ftrace/text_head.h"

#include "base/clock.h"

#include <ctype.h>

#define LEAST_CPU_DIGITS 3
#define LEAST_FLAGS 4
/* A bracket further right may belong to the event, behind the head of another layout. */
#define USUAL_BRACKET_BYTES 48
/* To the dash of a latency layout's task, which may stand behind the console's own time. */
#define MAX_TASK_BYTES 64

static inline const char *before_spaces(const char *text, const char *at)
{
	while (at > text && at[-1] == ' ')
		at--;
	return at;
}

static inline const char *before_digits(const char *text, const char *at)
{
	while (at > text && is_digit(at[-1]))
		at--;
	return at;
}

static inline bool take_head_cpu(struct text_cursor *cursor, struct text_line *line)
{
	uint64_t cpu;
	if (!take_number(cursor, &cpu))
		return false;
	line->head.cpu = MIN(cpu, SCHED_MAX_CPUS);
	return true;
}

/* "12.000345", or a bare count. */
__attribute__((always_inline)) static inline bool take_seconds(struct text_cursor *cursor,
							       int64_t *ns)
{
	static const int32_t scales[] = { 0,	 100000000, 10000000, 1000000, 100000,
					  10000, 1000,	    100,      10,      1 };
	uint64_t seconds, fraction;
	if (!take_number(cursor, &seconds))
		return false;
	*ns = TIME_IS_A_COUNT;
	if (!take(cursor, "."))
		return true;
	const char *digits = cursor->at;
	if (!take_number(cursor, &fraction))
		return false;
	size_t count = cursor->at - digits;
	if (seconds >= EVENT_MAX_NS / NS_PER_S)
		*ns = TIME_IS_TOO_LATE;
	else if (count < ARRAY_SIZE(scales))
		*ns = (int64_t)seconds * NS_PER_S + (int64_t)fraction * scales[count];
	return true;
}

/* The time, its colon, and the step from the event before that --ts-diff adds. */
__attribute__((always_inline)) static inline bool take_time(struct text_cursor *cursor, int64_t *ns)
{
	struct text_cursor rest = *cursor;
	if (!take_seconds(&rest, ns) || !take(&rest, ": "))
		return false;
	skip_spaces(&rest);
	if (*rest.at == '(' && take(&rest, "(+")) {
		skip_word(&rest);
		skip_spaces(&rest);
	}
	cursor->at = rest.at;
	return true;
}

/* "516us", since the trace began. The two may stand apart. */
static bool take_microseconds(struct text_cursor *cursor, int64_t *ns)
{
	struct text_cursor rest = *cursor;
	uint64_t us;
	if (!take_number(&rest, &us) || !(take(&rest, "us") || take(&rest, " us")))
		return false;
	*ns = us < EVENT_MAX_NS / NS_PER_US ? (int64_t)us * NS_PER_US : TIME_IS_TOO_LATE;
	*cursor = rest;
	return true;
}

static inline bool is_interrupt_letter(char letter)
{
	return (letter | 0x20) == 'h' || letter == 's' || (letter | 0x20) == 'z';
}

/* "dNh3.", where a real-time kernel has one more letter in front; or trace-cmd -R's "-0x9". */
__attribute__((always_inline)) static inline bool take_flags(struct text_cursor *cursor,
							     struct text_line *line)
{
	const char *flags = cursor->at;
	skip_word(cursor);
	if (cursor->at - flags < LEAST_FLAGS)
		return false;
	line->has_flags = true;
	line->head.in_interrupt =
		flags[2] == 'x' ? isxdigit((unsigned char)flags[3]) &&
					  (strtoul(flags + 1, NULL, 16) & EVENT_FLAGS_OF_INTERRUPT)
				: is_interrupt_letter(flags[2]) || is_interrupt_letter(flags[3]);
	skip_spaces(cursor);
	return true;
}

/* The "-TID" that ends at @end. perf's " -1" and "/-1" are a thread that is exiting. */
static inline bool find_tid(const char *text, const char *end, int32_t *tid)
{
	const char *at = before_digits(text, end);
	return at > text && at[-1] == '-' && take_id(&(struct text_cursor){ at, end }, tid) &&
	       (*tid != 1 || (at - 1 > text && at[-2] != ' ' && at[-2] != '/'));
}

static inline const char *before_tgid(const char *text, const char *at)
{
	if (at == text || at[-1] != ')')
		return at;
	while (at > text && *--at != '(')
		;
	return before_spaces(text, at);
}

/* From behind perf's time to the name of the event. Its task ends at @task_end. */
__attribute__((noinline)) static bool take_perf_rest(struct text_cursor *cursor, const char *text,
						     const char *task_end, struct text_line *line)
{
	const char *digits = before_digits(text, task_end);
	if ((digits > text && digits[-1] != ' ' && digits[-1] != '/') ||
	    !take_id(&(struct text_cursor){ digits, task_end }, &line->head.tid))
		line->head.tid = EVENT_UNKNOWN_TID;
	take_number(cursor, &(uint64_t){ 0 });
	skip_spaces(cursor);
	struct text_cursor event = *cursor;
	if (take(&event, "PERF_RECORD_"))
		return true;
	skip_word(&event);
	if (event.at == cursor->at || event.at[-1] != ':')
		return false;
	const char *colon = memchr(cursor->at, ':', event.at - 1 - cursor->at);
	if (colon)
		cursor->at = colon + 1;
	return true;
}

/* The layouts that have their CPU in brackets. */
__attribute__((always_inline)) static inline bool
take_at_bracket(struct text_cursor *cursor, const char *bracket, struct text_line *line)
{
	struct text_cursor rest = { bracket + 1, cursor->end };
	if (!take_head_cpu(&rest, line) || rest.at - bracket <= LEAST_CPU_DIGITS ||
	    !take(&rest, "]"))
		return false;
	skip_spaces(&rest);
	line->has_flags = line->head.in_interrupt = false;
	if (!take_time(&rest, &line->head.ns) &&
	    !(take_flags(&rest, line) && take_time(&rest, &line->head.ns)))
		return false;
	const char *text = cursor->at, *task_end = before_spaces(text, bracket);
	if (!find_tid(text, before_tgid(text, task_end), &line->head.tid)) {
		struct text_cursor perf = rest; /* so that @rest can stay in registers */
		if (line->head.ns < 0 || !take_perf_rest(&perf, text, task_end, line))
			return false;
		rest.at = perf.at;
	}
	cursor->at = rest.at;
	return true;
}

/* What follows the dash of the task. */
static bool take_latency_rest(struct text_cursor *cursor, struct text_line *line)
{
	if (!take_id(cursor, &line->head.tid) || !take(cursor, " "))
		return false;
	skip_spaces(cursor);
	if (!take_head_cpu(cursor, line) || cursor->at == cursor->end ||
	    !strchr(".dDbX-", *cursor->at) || !take_flags(cursor, line))
		return false;
	if (!take_microseconds(cursor, &line->head.ns))
		return take_time(cursor, &line->head.ns);
	cursor->at += cursor->at < cursor->end; /* the mark for the delay until the next event */
	return take(cursor, ": ");
}

__attribute__((noinline)) static bool take_latency_head(struct text_cursor *cursor,
							struct text_line *line)
{
	const char *stop = cursor->at + MIN(cursor->end - cursor->at, MAX_TASK_BYTES);
	for (const char *dash = cursor->at; (dash = memchr(dash, '-', stop - dash)); dash++) {
		struct text_cursor rest = { dash + 1, cursor->end };
		if (take_latency_rest(&rest, line)) {
			*cursor = rest;
			return true;
		}
	}
	return false;
}

/* Each ends in a bar: a task, flags or a duration. What follows them starts with a comment or ends
 * the line. */
static void take_graph_columns(struct text_cursor *cursor, struct text_line *line)
{
	line->head.tid = EVENT_UNKNOWN_TID;
	line->has_flags = line->head.in_interrupt = false;
	for (;;) {
		skip_spaces(cursor);
		const char *bar = memchr(cursor->at, '|', cursor->end - cursor->at);
		struct text_cursor column = { cursor->at, bar };
		if (!bar || take(&column, "/* "))
			return;
		column.end = before_spaces(cursor->at, bar);
		if (!find_tid(column.at, column.end, &line->head.tid) && column.at < column.end &&
		    strchr(".dDbX", *column.at))
			take_flags(&(struct text_cursor){ column.at, bar }, line);
		cursor->at = bar + 1;
	}
}

static bool ends_with(struct text_cursor cursor, const char *ending)
{
	size_t length = strlen(ending);
	return (size_t)(cursor.end - cursor.at) >= length &&
	       !memcmp(cursor.end - length, ending, length);
}

__attribute__((noinline)) static bool take_graph_head(struct text_cursor *cursor,
						      struct text_line *line)
{
	struct text_cursor rest = *cursor;
	skip_spaces(&rest);
	struct text_cursor time = rest;
	if ((take_microseconds(&time, &line->head.ns) || take_seconds(&time, &line->head.ns)) &&
	    take(&time, " | "))
		rest = time;
	else
		line->head.ns = TIME_IS_MISSING;
	skip_spaces(&rest);
	if (!take_head_cpu(&rest, line) || !take(&rest, ") "))
		return false;
	take_graph_columns(&rest, line);
	struct text_cursor event = { rest.at, before_spaces(rest.at, rest.end) };
	bool is_comment = take(&event, "/* ");
	if (line->head.ns == TIME_IS_MISSING && !is_comment && !ends_with(event, "() {") &&
	    !ends_with(event, "();"))
		return false;
	/* A cursor's end is no space, so the comment keeps its last one. */
	if (ends_with(event, "*/"))
		rest.end = event.end - strlen("*/");
	*cursor = (struct text_cursor){ is_comment ? event.at : rest.end, rest.end };
	return true;
}

bool text_head_take(struct text_cursor *cursor, struct text_line *line)
{
	bool others_tried = false;
	for (const char *bracket = cursor->at;; bracket++) {
		bracket = memchr(bracket, '[', cursor->end - bracket);
		if (!others_tried && (!bracket || bracket - cursor->at > USUAL_BRACKET_BYTES)) {
			if (take_graph_head(cursor, line) || take_latency_head(cursor, line))
				return true;
			others_tried = true;
		}
		if (!bracket)
			return false;
		if (take_at_bracket(cursor, bracket, line))
			return true;
	}
}
