#include "model/span_builder/builder.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "model/understood.h"
#include "stats/order.h"

#include <inttypes.h>

#define MAX_ROWS (UINT32_MAX - 1)

struct span_builder builder_init(void)
{
	return (struct span_builder){ .trace = xcalloc(1, sizeof(struct span_trace)) };
}

void builder_deinit(struct span_builder *builder)
{
	span_trace_destroy(builder->trace);
	names_deinit(&builder->process_keys);
	names_deinit(&builder->track_keys);
	names_deinit(&builder->counter_keys);
	names_deinit(&builder->stack_keys);
	column_deinit(&builder->edges);
	column_deinit(&builder->ports);
	free(builder->scopes);
	error_destroy(builder->first_fault);
	error_destroy(builder->err);
}

#define INTERN(table, key) names_intern(table, (const char *)&(key), sizeof(key))

uint32_t builder_process(struct span_builder *builder, struct builder_key key)
{
	struct span_trace *trace = builder->trace;
	uint32_t index = INTERN(&builder->process_keys, key);
	if (index == trace->process_count)
		*ARRAY_PUSH(trace->processes, trace->process_count) = (struct span_process){ 0 };
	return index;
}

uint32_t builder_track(struct span_builder *builder, uint32_t process, struct builder_key key)
{
	struct span_trace *trace = builder->trace;
	const uint64_t whole_key[] = { process, key.outer, key.inner };
	uint32_t index = INTERN(&builder->track_keys, whole_key);
	if (index >= SPAN_MAX_TRACKS) {
		builder->err = error_first(builder->err,
					   error_new("more than %d threads", SPAN_MAX_TRACKS));
		return 0;
	}
	if (index == trace->track_count)
		ARRAY_PUSH(trace->tracks, trace->track_count)->process = process;
	return index;
}

uint32_t builder_async_track(struct span_builder *builder, uint32_t process)
{
	uint32_t track = builder_track(builder, process, (struct builder_key){ UINT64_MAX });
	builder->trace->tracks[track].name = "async";
	return track;
}

uint32_t builder_stack(struct span_builder *builder, struct builder_key key)
{
	return INTERN(&builder->stack_keys, key);
}

uint32_t builder_counter(struct span_builder *builder, uint32_t process, uint32_t name,
			 uint32_t series, uint32_t id)
{
	struct span_trace *trace = builder->trace;
	const uint32_t key[] = { process, name, series, id };
	uint32_t index = INTERN(&builder->counter_keys, key);
	if (index == trace->counter_count)
		*ARRAY_PUSH(trace->counters, trace->counter_count) = (struct counter){
			names_text(&trace->names, name),
			names_text(&trace->names, series),
			id == ANY_NAME ? NULL : names_text(&trace->names, id),
			process,
		};
	return index;
}

uint32_t builder_name(struct span_builder *builder, const char *text)
{
	return names_intern(&builder->trace->names, text, strlen(text));
}

static inline bool make_room(struct span_builder *builder, struct column *column, size_t count,
			     size_t size)
{
	if (count == MAX_ROWS)
		builder->err =
			error_first(builder->err, error_new("more than %u events", MAX_ROWS));
	else if (!builder->err && (count + 1) * size > column->capacity_bytes)
		builder->err = column_reserve(column, count + 1, size);
	return !builder->err;
}

#define APPEND(builder, column, count, row)                                                        \
	do {                                                                                       \
		if (make_room(builder, &(column), count, sizeof(row)))                             \
			((__typeof__(row) *)(column).data)[(count)++] = (row);                     \
	} while (0)

uint32_t builder_add_span(struct span_builder *builder, struct span span)
{
	struct span_trace *trace = builder->trace;
	APPEND(builder, trace->spans, trace->span_count, span);
	return builder->err ? NO_SPAN : trace->span_count - 1;
}

void builder_add_edge(struct span_builder *builder, struct edge edge)
{
	APPEND(builder, builder->edges, builder->edge_count, edge);
}

void builder_add_port(struct span_builder *builder, struct port port)
{
	APPEND(builder, builder->ports, builder->port_count, port);
}

void builder_add_sample(struct span_builder *builder, struct counter_sample sample)
{
	APPEND(builder, builder->trace->samples, builder->trace->sample_count, sample);
}

void builder_add_gap(struct span_builder *builder, struct gap gap)
{
	*ARRAY_PUSH(builder->trace->gaps, builder->trace->gap_count) = gap;
}

static int by_start(const void *a, const void *b)
{
	const struct gap *left = a, *right = b;
	return (left->first_ns > right->first_ns) - (left->first_ns < right->first_ns);
}

static void join_gaps(struct span_trace *trace)
{
	if (!trace->gap_count)
		return;
	qsort(trace->gaps, trace->gap_count, sizeof(*trace->gaps), by_start);
	struct gap *last = trace->gaps;
	for (size_t i = 1; i < trace->gap_count; i++) {
		if (trace->gaps[i].first_ns > last->last_ns)
			*++last = trace->gaps[i];
		else
			last->last_ns = MAX(last->last_ns, trace->gaps[i].last_ns);
	}
	trace->gap_count = last - trace->gaps + 1;
}

static bool sample_is_earlier(const void *context, uint32_t a, uint32_t b)
{
	const struct counter_sample *samples = context;
	return samples[a].time_ns < samples[b].time_ns;
}

static struct error *sort_samples(struct span_trace *trace)
{
	const struct counter_sample *samples = trace->samples.data;
	AUTO_FREE uint32_t *order = order_by(trace->sample_count, sample_is_earlier, samples);
	struct column sorted = { 0 };
	TRY(column_reserve(&sorted, trace->sample_count, sizeof(*samples)));
	for (size_t i = 0; i < trace->sample_count; i++)
		((struct counter_sample *)sorted.data)[i] = samples[order[i]];
	column_deinit(&trace->samples);
	trace->samples = sorted;
	return NULL;
}

static struct error *measure_extent(struct span_trace *trace)
{
	const struct counter_sample *samples = trace->samples.data;
	int64_t first_ns = trace->sample_count ? samples->time_ns : INT64_MAX;
	int64_t last_ns =
		trace->sample_count ? samples[trace->sample_count - 1].time_ns : INT64_MIN;
	uint64_t total_ns = 0;
	for (size_t i = 0; i < trace->span_count; i++) {
		const struct span *span = span_at(trace, i);
		first_ns = MIN(first_ns, span->start_ns);
		last_ns = MAX(last_ns, span->end_ns);
		total_ns += span_duration(span);
		if (total_ns > SPAN_MAX_NS)
			return error_new("its spans last more than 146 years together; "
					 "are its times in the right unit?");
	}
	if (first_ns <= last_ns) {
		trace->first_ns = first_ns;
		trace->last_ns = last_ns;
	}
	return NULL;
}

static void describe_tracks(struct span_trace *trace)
{
	for (size_t i = 0; i < trace->track_count; i++) {
		struct span_track *track = &trace->tracks[i];
		/* clang ends its traces with a total for each name, each on a thread of its own. */
		const char *process = text_or(trace->processes[track->process].name, "");
		track->is_summary =
			track->end - track->begin == 1 && text_after(process, "clang") &&
			text_after(span_name(trace, span_at(trace, trace->order[track->begin])),
				   "Total ");
		if (text_is_empty(track->name))
			track->name = arena_printf(&trace->arena, "thread %" PRId64, track->tid);
	}
}

static struct error *check_understood(const struct span_builder *builder)
{
	const struct span_trace *trace = builder->trace;
	int64_t invalid = MIN(trace->leftovers[LEFT_INVALID], trace->events);
	const struct error *fault = builder->first_fault;
	return require_mostly_understood(
		NULL, trace->events - invalid, invalid + trace->leftovers[LEFT_MALFORMED], "events",
		"%s%s", fault ? "the first that is not valid JSON is at " : "",
		fault ? fault->message : "they lack a phase, or a usable time, duration or id");
}

struct error *builder_finish(struct span_builder *builder, struct span_trace **out)
{
	struct span_trace *trace = builder->trace;
	TRY(check_understood(builder));
	builder_pair_edges(builder);
	column_deinit(&builder->edges);
	TRY(TAKE(builder->err));
	TRY(sort_samples(trace));
	TRY(measure_extent(trace));
	TRY(interrupt_check());
	AUTO_FREE uint32_t *parents =
		builder->port_count ? xcalloc(trace->span_count + 1, sizeof(*parents)) : NULL;
	builder_nest_spans(builder, parents);
	builder_link_ports(builder, parents);
	join_gaps(trace);
	describe_tracks(trace);
	*out = TAKE(builder->trace);
	return NULL;
}
