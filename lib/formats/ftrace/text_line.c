#include "formats/ftrace/text_line.h"

#include "base/clock.h"
#include "formats/ftrace/prev_state.h"

#define MAX_DIGITS 18
#define LEAST_CPU_DIGITS 3

/* Each take_ function moves on if it finds what it is after. */
struct text_cursor {
	const char *at, *end;
};

static inline bool is_digit(char byte)
{
	return (unsigned char)(byte - '0') < 10;
}

static inline bool take_bytes(struct text_cursor *cursor, const char *bytes, size_t length)
{
	if ((size_t)(cursor->end - cursor->at) < length || memcmp(cursor->at, bytes, length))
		return false;
	cursor->at += length;
	return true;
}
#define take(cursor, literal) take_bytes(cursor, literal, sizeof(literal) - 1)

static inline void skip_spaces(struct text_cursor *cursor)
{
	while (*cursor->at == ' ')
		cursor->at++;
}

static inline void skip_word(struct text_cursor *cursor)
{
	while (cursor->at < cursor->end && *cursor->at != ' ')
		cursor->at++;
}

static inline bool take_number(struct text_cursor *cursor, uint64_t *value)
{
	const char *at = cursor->at;
	uint64_t sum = 0;
	for (; is_digit(*at); at++)
		sum = sum * 10 + (*at - '0');
	if (at == cursor->at || at - cursor->at > MAX_DIGITS)
		return false;
	cursor->at = at;
	*value = sum;
	return true;
}

static inline bool take_id(struct text_cursor *cursor, int32_t *id)
{
	uint64_t value;
	if (!take_number(cursor, &value) || value > INT32_MAX)
		return false;
	*id = (int32_t)value;
	return true;
}

static inline bool take_priority(struct text_cursor *cursor, int32_t *priority)
{
	bool negative = take(cursor, "-");
	if (!take_id(cursor, priority))
		return false;
	if (negative)
		*priority = -*priority;
	return true;
}

static inline bool take_cpu(struct text_cursor *cursor, uint16_t *cpu)
{
	uint64_t value;
	if (!take_number(cursor, &value) || value >= SCHED_MAX_CPUS)
		return false;
	*cpu = (uint16_t)value;
	return true;
}

static inline bool take_state(struct text_cursor *cursor, uint8_t *leave)
{
	const char *start = cursor->at;
	uint64_t number;
	if (take_number(cursor, &number)) {
		*leave = leave_from_number(number);
		return true;
	}
	skip_word(cursor);
	*leave = leave_from_letters(start, cursor->at - start);
	return cursor->at > start;
}

/* NAME, then @id_label and the id, then @priority_label and the priority. Inlined, it compares the
 * labels without calls. */
__attribute__((always_inline)) static inline bool take_task(struct text_cursor *cursor,
							    const char *id_label,
							    const char *priority_label,
							    struct event_task *task)
{
	/* From the right, since the name may hold the labels too. */
	size_t longest = MIN(cursor->end - cursor->at, SCHED_NAME_BYTES - 1);
	for (size_t length = longest + 1; length--;) {
		struct text_cursor rest = { cursor->at + length, cursor->end };
		if (*rest.at == *id_label && take_bytes(&rest, id_label, strlen(id_label)) &&
		    take_id(&rest, &task->tid) &&
		    take_bytes(&rest, priority_label, strlen(priority_label)) &&
		    take_priority(&rest, &task->priority)) {
			task->name = cursor->at;
			task->name_length = length;
			*cursor = rest;
			return true;
		}
	}
	return false;
}

static bool take_switch(struct text_cursor *cursor, struct event_body *body)
{
	return take(cursor, "prev_comm=") &&
	       take_task(cursor, " prev_pid=", " prev_prio=", &body->task) &&
	       take(cursor, " prev_state=") && take_state(cursor, &body->leave) &&
	       (take(cursor, " ==> next_comm=") || take(cursor, " next_comm=")) &&
	       take_task(cursor, " next_pid=", " next_prio=", &body->next);
}

/* "a:42 [120]", from trace-cmd's plugin. */
static bool take_short_task(struct text_cursor *cursor, struct event_task *task)
{
	return take_task(cursor, ":", " [", task) && take(cursor, "]");
}

static bool take_short_switch(struct text_cursor *cursor, struct event_body *body)
{
	return take_short_task(cursor, &body->task) && take(cursor, " ") &&
	       take_state(cursor, &body->leave) && take(cursor, " ==> ") &&
	       take_short_task(cursor, &body->next);
}

/* What follows the task of a wakeup or a migration. */
static bool take_target(struct text_cursor *cursor, struct text_line *line)
{
	uint64_t number;
	if (take(cursor, " success=") && take_number(cursor, &number) && !number)
		line->kind = LINE_OTHER_EVENT;
	if (take(cursor, " target_cpu=") || take(cursor, " CPU:"))
		return take_cpu(cursor, &line->body.target_cpu);
	/* Vendors put fields of their own between. */
	const char *label = line->body.kind == EVENT_MIGRATE ? " dest_cpu=" : " target_cpu=";
	const char *found = memmem(cursor->at, cursor->end - cursor->at, label, strlen(label));
	if (!found)
		return false;
	cursor->at = found + strlen(label);
	return take_cpu(cursor, &line->body.target_cpu);
}

static bool parse_body(struct text_cursor fields, struct text_line *line)
{
	struct event_body *body = &line->body;
	struct text_cursor again = fields;
	if (body->kind == EVENT_SWITCH)
		return take_switch(&fields, body) || take_short_switch(&again, body);
	if (take(&fields, "comm=") && take_task(&fields, " pid=", " prio=", &body->task))
		return take_target(&fields, line);
	return take_short_task(&again, &body->task) && take_target(&again, line);
}

/* Reads backwards from the bracket of the CPU, over any TGID. */
static bool find_tid(const char *text, const char *bracket, int32_t *tid)
{
	const char *at = bracket;
	while (at > text && at[-1] == ' ')
		at--;
	if (at > text && at[-1] == ')') {
		while (at > text && *--at != '(')
			;
		while (at > text && at[-1] == ' ')
			at--;
	}
	while (at > text && is_digit(at[-1]))
		at--;
	return at > text && at[-1] == '-' && take_id(&(struct text_cursor){ at, bracket }, tid);
}

/* *@ns is -1 for a count, which clocks such as "counter" give in place of seconds. */
static inline bool take_time(struct text_cursor *cursor, int64_t *ns)
{
	static const int32_t scales[] = { 0,	 100000000, 10000000, 1000000, 100000,
					  10000, 1000,	    100,      10,      1 };
	struct text_cursor rest = *cursor;
	uint64_t seconds, fraction;
	if (!take_number(&rest, &seconds))
		return false;
	*ns = -1;
	if (take(&rest, ".")) {
		const char *digits = rest.at;
		if (!take_number(&rest, &fraction))
			return false;
		size_t count = rest.at - digits;
		if (count < ARRAY_SIZE(scales) && seconds < EVENT_MAX_NS / NS_PER_S)
			*ns = (int64_t)seconds * NS_PER_S + (int64_t)fraction * scales[count];
	}
	if (!take(&rest, ": "))
		return false;
	*cursor = rest;
	return true;
}

/* From behind the bracket of the CPU to the name of the event. */
static bool take_head(struct text_cursor *cursor, struct text_line *line)
{
	const char *digits = cursor->at;
	uint64_t cpu;
	if (!take_number(cursor, &cpu) || cursor->at - digits < LEAST_CPU_DIGITS ||
	    !take(cursor, "]"))
		return false;
	line->head.cpu = MIN(cpu, SCHED_MAX_CPUS);
	skip_spaces(cursor);
	line->has_flags = line->head.in_interrupt = false;
	if (take_time(cursor, &line->head.ns))
		return true;
	const char *flags = cursor->at;
	skip_word(cursor);
	line->has_flags = cursor->at - flags >= 4;
	line->head.in_interrupt = line->has_flags && flags[2] != '.';
	skip_spaces(cursor);
	return line->has_flags && take_time(cursor, &line->head.ns);
}

static void set_broken(struct text_line *line, const char *expected, struct text_cursor found)
{
	line->kind = LINE_BROKEN;
	line->broken.expected = expected;
	line->broken.found = found.at;
	line->broken.end = found.end;
}

static void parse_event(struct text_cursor cursor, struct text_line *line)
{
	line->kind = LINE_OTHER_EVENT;
	skip_spaces(&cursor);
	const char *name = cursor.at, *colon = memchr(name, ':', cursor.end - name);
	if (!colon)
		return;
	cursor.at = colon + 1;
	skip_spaces(&cursor);
	enum event_kind kind = event_kind_find(name, colon - name);
	if (kind != EVENT_KINDS) {
		line->kind = LINE_SCHED_EVENT;
		line->body.kind = kind;
		if (!parse_body(cursor, line))
			set_broken(line, "all the fields of a scheduler event",
				   (struct text_cursor){ name, cursor.end });
	} else if ((line->gpu.kind = gpu_kind_find(name, colon - name))) {
		line->kind = LINE_GPU_EVENT;
		line->gpu.fields = cursor.at;
		line->gpu.end = cursor.end;
	}
}

/* "CPU:1 [LOST 150 EVENTS]", "CPU:1 [348 EVENTS DROPPED]", "##### CPU 1 buffer started ####" */
static bool parse_loss(struct text_cursor cursor, struct text_line *line)
{
	line->lost = 0;
	if (take(&cursor, "##### CPU "))
		return take_cpu(&cursor, &line->head.cpu) && take(&cursor, " buffer started");
	if (!take(&cursor, "CPU:") || !take_cpu(&cursor, &line->head.cpu) || !take(&cursor, " ["))
		return false;
	take(&cursor, "LOST ");
	take_number(&cursor, &line->lost);
	skip_spaces(&cursor);
	return take(&cursor, "EVENTS");
}

static enum line_kind classify(struct text_cursor cursor, struct text_line *line)
{
	if (parse_loss(cursor, line))
		return LINE_LOSS;
	uint64_t kept, written;
	if (take(&cursor, "# entries-in-buffer/entries-written: ") && take_number(&cursor, &kept) &&
	    take(&cursor, "/") && take_number(&cursor, &written))
		return kept < written ? LINE_OVERWRITTEN : LINE_IGNORED;
	bool harmless = cursor.at == cursor.end || take(&cursor, "#") || take(&cursor, "cpus=") ||
			take(&cursor, "version = ") || take(&cursor, "CPU ") ||
			take(&cursor, "=> ") || take(&cursor, "TRACE:");
	return harmless ? LINE_IGNORED : LINE_FOREIGN;
}

void text_line_parse(const char *text, const char *end, struct text_line *line)
{
	for (const char *bracket = text; (bracket = memchr(bracket, '[', end - bracket));
	     bracket++) {
		struct text_cursor cursor = { bracket + 1, end };
		if (!take_head(&cursor, line) || !find_tid(text, bracket, &line->head.tid))
			continue;
		if (line->head.ns < 0)
			set_broken(line, "a time in seconds, from a trace clock such as mono",
				   (struct text_cursor){ bracket, end });
		else if (line->head.cpu == SCHED_MAX_CPUS)
			set_broken(line, "a CPU below 8192", (struct text_cursor){ bracket, end });
		else
			parse_event(cursor, line);
		return;
	}
	struct text_cursor cursor = { text, end };
	skip_spaces(&cursor);
	line->kind = classify(cursor, line);
}

static bool find_value(struct text_cursor *cursor, const char *label)
{
	for (; cursor->at < cursor->end; skip_word(cursor), skip_spaces(cursor)) {
		if (take_bytes(cursor, label, strlen(label)) && take(cursor, "="))
			return true;
	}
	return false;
}

static bool take_gpu_value(struct text_cursor cursor, const struct gpu_field *field, size_t slot,
			   struct gpu_values *values)
{
	if (!find_value(&cursor, field->label ? field->label : field->name))
		return false;
	if (slot < GPU_TEXT_SLOTS) {
		const char *text = cursor.at;
		skip_word(&cursor);
		values->texts[slot] =
			(struct gpu_text){ text, cursor.at - text - (cursor.at[-1] == ',') };
		return true;
	}
	uint64_t *number = &values->numbers[slot];
	if (field->hexadecimal) {
		char *end = NULL;
		if (cursor.at<cursor.end && * cursor.at> ' ')
			*number = strtoull(cursor.at, &end, 16);
		return end && end != cursor.at;
	}
	return take_number(&cursor, number) &&
	       (!field->after_colon || (take(&cursor, ":") && take_number(&cursor, number)));
}

bool text_line_gpu_values(const struct text_line *line, struct gpu_values *values)
{
	*values = (struct gpu_values){ 0 };
	for (size_t slot = 0; slot < GPU_SLOTS; slot++) {
		const struct gpu_field *field = &line->gpu.kind->fields[slot];
		struct text_cursor cursor = { line->gpu.fields, line->gpu.end };
		if (field->name && !take_gpu_value(cursor, field, slot, values) &&
		    !(field->otherwise && take_gpu_value(cursor, field->otherwise, slot, values)) &&
		    !field->optional)
			return false;
	}
	return true;
}
