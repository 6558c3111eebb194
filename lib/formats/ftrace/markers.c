#include "formats/ftrace/markers.h"

#include "base/text.h"
#include "model/span_builder/builder.h"

#include <stdio.h>

#define MAX_NUMBER_BYTES 40

/* Numbers as the Chrome reader keys them, so that a thread is one track in a file that has both. */
#define KEY_OF(number) ((struct builder_key){ 0, (uint64_t)(number) })

/* Apart from the stacks of whatever else the builder is given. */
#define STACK_OF_THREAD UINT64_MAX
#define STACK_OF_COOKIE (UINT64_MAX - 1)

struct marker {
	int64_t ns;
	union {
		double value;
		int64_t cookie;
	};
	int32_t tid, pid;
	uint32_t name;
	char letter;
	bool is_valid;
};

struct marker_thread {
	int64_t last_ns;
	uint32_t stack;
	bool seen;
};

void markers_deinit(struct markers *markers)
{
	column_deinit(&markers->rows);
	names_deinit(&markers->names);
}

/* The name of a counter may have a category behind its value, and any name may hold bars. */
static const char *find_number(const char *name, const char *end, struct marker *marker)
{
	const char *bar = name;
	for (const char *stop = end; (bar = memrchr(name, '|', stop - name)); stop = bar) {
		char number[MAX_NUMBER_BYTES];
		snprintf(number, sizeof(number), "%.*s", (int)(stop - bar - 1), bar + 1);
		if (marker->letter == 'C' ? text_to_double(text_trim(number), &marker->value)
					  : text_to_int(text_trim(number), &marker->cookie))
			break;
	}
	return bar;
}

static bool parse(struct markers *markers, const char *text, const char *end, struct marker *marker)
{
	if (marker->letter == 'E')
		return true;
	int64_t pid = 0;
	for (text += 2; text < end && *text >= '0' && *text <= '9' && pid <= INT32_MAX; text++)
		pid = 10 * pid + (*text - '0');
	if (text == end || *text++ != '|' || pid > INT32_MAX)
		return false;
	marker->pid = (int32_t)pid;
	if (strchr("CSF", marker->letter) && !(end = find_number(text, end, marker)))
		return false;
	marker->name = names_intern(&markers->names, text, end - text);
	return true;
}

struct error *markers_add(struct markers *markers, int64_t ns, int32_t tid, const char *text,
			  size_t length)
{
	while (length > 1 && text[length - 1] == ' ')
		length--;
	struct marker marker = { ns, .tid = tid, .letter = *text };
	marker.is_valid = parse(markers, text, text + length, &marker);
	TRY(column_reserve(&markers->rows, markers->count + 1, sizeof(marker)));
	((struct marker *)markers->rows.data)[markers->count++] = marker;
	return NULL;
}

struct marker_builder {
	const struct markers *markers;
	const struct sched_trace *trace;
	struct span_builder *builder;
	struct names tids, async_ids;
	struct marker_thread *threads; /* by their numbers in @tids */
	size_t thread_count;
};

static const char *name_of_task(const struct marker_builder *job, int32_t tid)
{
	const struct sched_task *task = tid > 0 ? sched_find_task(job->trace, tid) : NULL;
	return task ? arena_strdup(&job->builder->trace->arena, task->name) : NULL;
}

static uint32_t find_process(const struct marker_builder *job, const struct marker *marker)
{
	uint32_t index = builder_process(job->builder, KEY_OF(marker->pid));
	struct span_process *process = &job->builder->trace->processes[index];
	process->pid = marker->pid;
	if (!process->name)
		process->name = name_of_task(job, marker->pid);
	return index;
}

static uint32_t find_track(const struct marker_builder *job, const struct marker *marker)
{
	uint32_t index =
		builder_track(job->builder, find_process(job, marker), KEY_OF(marker->tid));
	struct span_track *track = &job->builder->trace->tracks[index];
	track->tid = MAX(marker->tid, 0);
	if (!track->name)
		track->name = name_of_task(job, marker->tid);
	return index;
}

/* An end names no span, so after a loss it may be any one's: what is open stays unclosed. */
static uint32_t find_stack(struct marker_builder *job, const struct marker *marker)
{
	uint32_t index = names_intern(&job->tids, (const char *)&marker->tid, sizeof(marker->tid));
	if (index == job->thread_count)
		ARRAY_PUSH(job->threads, job->thread_count)->stack =
			builder_stack(job->builder, (struct builder_key){ STACK_OF_THREAD, index });
	struct marker_thread *thread = &job->threads[index];
	if (thread->seen && sched_has_gap(job->trace, thread->last_ns, marker->ns))
		builder_add_edge(job->builder, (struct edge){ marker->ns, .stack = thread->stack,
							      .kind = EDGE_GAP });
	thread->seen = true;
	thread->last_ns = marker->ns;
	return thread->stack;
}

static uint32_t find_async_stack(struct marker_builder *job, const struct marker *marker)
{
	const int64_t key[] = { marker->pid, marker->name, marker->cookie };
	uint32_t id = names_intern(&job->async_ids, (const char *)key, sizeof(key));
	return builder_stack(job->builder, (struct builder_key){ STACK_OF_COOKIE, id });
}

static uint32_t find_name(const struct marker_builder *job, const struct marker *marker)
{
	return builder_name(job->builder, names_text(&job->markers->names, marker->name));
}

static void add_edge(struct marker_builder *job, const struct marker *marker)
{
	bool begins = marker->letter == 'B' || marker->letter == 'S';
	struct edge edge = {
		.time_ns = marker->ns,
		.name = begins ? find_name(job, marker) : ANY_NAME,
		.category = ANY_NAME,
		.kind = begins ? EDGE_BEGIN : EDGE_END,
		.async = marker->letter == 'S' || marker->letter == 'F',
	};
	edge.stack = edge.async ? find_async_stack(job, marker) : find_stack(job, marker);
	if (begins)
		edge.track = edge.async
				     ? builder_async_track(job->builder, find_process(job, marker))
				     : find_track(job, marker);
	builder_add_edge(job->builder, edge);
}

static void add_marker(struct marker_builder *job, const struct marker *marker)
{
	struct span_builder *builder = job->builder;
	span_trace_count(builder->trace, marker->letter, (const char[]){ marker->letter, 0 });
	/* A marker is free text, so one that only begins like these is of another kind. */
	if (!marker->is_valid || !strchr("BESFCI", marker->letter)) {
		builder->trace->leftovers[LEFT_UNSUPPORTED]++;
	} else if (marker->letter == 'C') {
		uint32_t process = find_process(job, marker), name = find_name(job, marker);
		uint32_t counter = builder_counter(builder, process, name,
						   builder_name(builder, ""), ANY_NAME);
		builder_add_sample(builder,
				   (struct counter_sample){ marker->ns, marker->value, counter });
	} else if (marker->letter == 'I') {
		struct span span = { marker->ns, marker->ns, .name = find_name(job, marker),
				     .kind = SPAN_INSTANT };
		span.track = find_track(job, marker);
		builder_add_span(builder, span);
	} else {
		add_edge(job, marker);
	}
}

void markers_build(const struct markers *markers, const struct sched_trace *trace,
		   struct span_builder *builder)
{
	struct marker_builder job = { markers, trace, builder };
	for (size_t i = 0; i < markers->count && !builder->err; i++)
		add_marker(&job, (const struct marker *)markers->rows.data + i);
	names_deinit(&job.tids);
	names_deinit(&job.async_ids);
	free(job.threads);
}
