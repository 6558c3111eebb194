#include "formats/ftrace/text_line.h"

#include "formats/ftrace/prev_state.h"
#include "formats/ftrace/text_head.h"
#include <ctype.h>

/* Threads have names of 15 bytes, but vendors' kernels and other tools print longer ones. */
#define LONGEST_NAME_BYTES 64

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

/* A name of @length bytes, then @id_label and the id, then @priority_label and the priority. */
__attribute__((always_inline)) static inline bool
take_task_of_length(struct text_cursor *cursor, size_t length, const char *id_label,
		    const char *priority_label, struct event_task *task)
{
	struct text_cursor rest = { cursor->at + length, cursor->end };
	if (*rest.at != *id_label || !take_bytes(&rest, id_label, strlen(id_label)) ||
	    !take_id(&rest, &task->tid) ||
	    !take_bytes(&rest, priority_label, strlen(priority_label)) ||
	    !take_priority(&rest, &task->priority))
		return false;
	task->name = cursor->at;
	task->name_length = length;
	*cursor = rest;
	return true;
}

__attribute__((cold)) static bool take_long_task(struct text_cursor *cursor, const char *id_label,
						 const char *priority_label,
						 struct event_task *task)
{
	size_t longest = MIN(cursor->end - cursor->at, LONGEST_NAME_BYTES);
	for (size_t length = SCHED_NAME_BYTES; length <= longest; length++) {
		if (take_task_of_length(cursor, length, id_label, priority_label, task))
			return true;
	}
	return false;
}

/* Inlined, it compares the labels without calls. */
__attribute__((always_inline)) static inline bool take_task(struct text_cursor *cursor,
							    const char *id_label,
							    const char *priority_label,
							    struct event_task *task)
{
	/* From the right, since the name may hold the labels too. */
	const char *name = cursor->at;
	for (size_t length = MIN(cursor->end - name, SCHED_NAME_BYTES - 1) + 1; length--;) {
		if (name[length] == *id_label &&
		    take_task_of_length(cursor, length, id_label, priority_label, task))
			return true;
	}
	return take_long_task(cursor, id_label, priority_label, task);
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

/* Whether it is of interest. Fields of another kernel's making are passed over. */
static bool parse_interrupt_or_io(struct text_cursor event, struct text_cursor fields,
				  struct event_body *body)
{
	struct event_task *task = &body->task;
	switch (body->kind) {
	case EVENT_BLOCKED_REASON:
		return take(&fields, "pid=") && take_id(&fields, &task->tid) &&
		       (take(&fields, " iowait=1") || take(&fields, " io_wait=1"));
	case EVENT_LINE_ENTRY:
		skip_word(&fields);
		if (!take(&fields, " name="))
			return false;
		*task = (struct event_task){ fields.at, fields.end - fields.at };
		return true;
	case EVENT_SOFT_ENTRY:
		return take(&fields, "vec=") && take_id(&fields, &task->tid);
	case EVENT_VECTOR_ENTRY:
		task->name = event_vector_name(event.at, event.end - event.at);
		task->name_length = strlen(task->name);
		return true;
	default:
		return true;
	}
}

static void set_broken(struct text_line *line, const char *expected, struct text_cursor found)
{
	line->kind = LINE_BROKEN;
	line->broken.expected = expected;
	line->broken.found = found.at;
	line->broken.end = found.end;
}

/*
 * The kernel labels a marker with the name of a function, or with 0 if it has no symbols, and
 * function_graph not at all. trace-cmd puts the event's name in front.
 */
static bool parse_marker(struct text_cursor cursor, struct text_line *line)
{
	if (take(&cursor, "print:")) {
		skip_spaces(&cursor);
		skip_word(&cursor);
		skip_spaces(&cursor);
		take(&cursor, "buf=");
	} else if (take(&cursor, "tracing_mark_write:") || take(&cursor, "0:")) {
		skip_spaces(&cursor);
	}
	line->marker.text = cursor.at;
	line->marker.end = cursor.end;
	return marker_is_shaped(cursor.at, cursor.end - cursor.at);
}

/* @cursor is at an event that is neither the scheduler's nor a GPU's. */
static void parse_other(struct text_cursor cursor, const char *colon, struct text_line *line)
{
	if (parse_marker(cursor, line)) {
		line->kind = LINE_MARKER;
		return;
	}
	if (take(&cursor, "PERF_RECORD_LOST lost ") && take_number(&cursor, &line->lost)) {
		line->kind = LINE_LOSS;
		return;
	}
	/* Behind a column that is not known, a scheduler event must not pass for another. */
	const char *space = colon ? memrchr(cursor.at, ' ', colon - MIN(cursor.at, colon)) : NULL;
	if (space && event_kind_find(space + 1, colon - space - 1) != EVENT_KINDS)
		line->kind = LINE_FOREIGN;
}

static void parse_event(struct text_cursor cursor, struct text_line *line)
{
	line->kind = LINE_OTHER_EVENT;
	const char *name = cursor.at, *colon = memchr(name, ':', cursor.end - name);
	if (!colon) {
		parse_other(cursor, NULL, line);
		return;
	}
	cursor.at = colon + 1;
	skip_spaces(&cursor);
	enum event_kind kind = event_kind_find(name, colon - name);
	if (kind != EVENT_KINDS) {
		line->kind = LINE_SCHED_EVENT;
		line->body.kind = kind;
		if (!event_names_task(kind)) {
			if (!parse_interrupt_or_io((struct text_cursor){ name, colon }, cursor,
						   &line->body))
				line->kind = LINE_OTHER_EVENT;
		} else if (!parse_body(cursor, line)) {
			set_broken(
				line,
				"all the fields of a scheduler event, with a CPU below 8192 and names of at most 64 bytes",
				(struct text_cursor){ name, cursor.end });
		}
	} else if ((line->gpu.kind = gpu_kind_find(name, colon - name))) {
		line->kind = LINE_GPU_EVENT;
		line->gpu.fields = cursor.at;
		line->gpu.end = cursor.end;
	} else {
		parse_other((struct text_cursor){ name, cursor.end }, colon, line);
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

/* "\tffffffff810df846 try_to_wake_up+0x3f ([kernel.kallsyms])", from perf record -g. */
static bool is_stack_frame(struct text_cursor cursor)
{
	if (!take(&cursor, "\t"))
		return false;
	skip_spaces(&cursor);
	const char *address = cursor.at;
	while (cursor.at < cursor.end && isxdigit((unsigned char)*cursor.at))
		cursor.at++;
	return cursor.at > address && take(&cursor, " ");
}

/* function_graph announces a new task between two rules: "0)  sh-91  =>  kworker-17". */
static bool is_graph_remark(struct text_cursor cursor)
{
	return take(&cursor, "--------") ||
	       (take_number(&cursor, &(uint64_t){ 0 }) && take(&cursor, ") ") &&
		memmem(cursor.at, cursor.end - cursor.at, " => ", 4));
}

/* "# entries-in-buffer/entries-written: 2/9", "# latency: 0 us, #2/9" */
static bool take_entries_label(struct text_cursor *cursor)
{
	struct text_cursor rest = *cursor;
	if (!take(&rest, "# entries-in-buffer/entries-written: ") &&
	    !(take(&rest, "# latency: ") && take_number(&rest, &(uint64_t){ 0 }) &&
	      take(&rest, " us, #")))
		return false;
	*cursor = rest;
	return true;
}

static enum line_kind classify(struct text_cursor cursor, struct text_line *line)
{
	if (parse_loss(cursor, line))
		return LINE_LOSS;
	uint64_t kept, written;
	if (take_entries_label(&cursor) && take_number(&cursor, &kept) && take(&cursor, "/") &&
	    take_number(&cursor, &written))
		return kept < written ? LINE_OVERWRITTEN : LINE_IGNORED;
	bool harmless = cursor.at == cursor.end || take(&cursor, "#") || take(&cursor, "cpus=") ||
			take(&cursor, "version = ") || take(&cursor, "CPU ") ||
			take(&cursor, "=> ") || take(&cursor, "TRACE:") ||
			take(&cursor, "capturing trace...") || is_stack_frame(cursor) ||
			is_graph_remark(cursor);
	return harmless ? LINE_IGNORED : LINE_FOREIGN;
}

void text_line_parse(const char *text, const char *end, struct text_line *line)
{
	static const char *const wanted_times[] = {
		[-TIME_IS_A_COUNT] = "a time in seconds, from a trace clock such as mono",
		[-TIME_IS_TOO_LATE] = "a time below the limit of 146 years",
		[-TIME_IS_MISSING] = "times, which function_graph prints only with the option "
				     "funcgraph-abstime",
	};
	struct text_cursor whole = { text, end }, cursor = whole;
	if (!text_head_take(&cursor, line)) {
		skip_spaces(&whole);
		line->kind = classify(whole, line);
	} else if (line->head.ns < 0) {
		set_broken(line, wanted_times[-line->head.ns], whole);
	} else if (line->head.cpu == SCHED_MAX_CPUS) {
		set_broken(line, "a CPU below 8192", whole);
	} else {
		parse_event(cursor, line);
	}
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
