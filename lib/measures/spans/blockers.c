#include "measures/spans/blockers.h"

#include "base/search.h"

/* A span around a moment is looked for among so many that began before it. */
#define MAX_LOOK_BACK 4096

void blockers_deinit(struct blockers *blockers)
{
	for (size_t i = 0; i < blockers->count; i++)
		late_causes_deinit(&blockers->items[i].causes);
	free(blockers->items);
	names_deinit(&blockers->keys);
}

static const struct span_track *track_of(const struct span_trace *trace, int32_t tid)
{
	for (size_t i = 0; i < trace->track_count && tid > 0; i++) {
		if (trace->tracks[i].tid == tid)
			return &trace->tracks[i];
	}
	return NULL;
}

/* The name of the innermost span at @ns. Brings *@until_ns forward to when that may change. */
static uint32_t name_at(const struct span_trace *trace, const struct span_track *track, int64_t ns,
			int64_t *until_ns)
{
	size_t next = SEARCH_FIRST(i, track->begin, track->end,
				   span_at(trace, trace->order[i])->start_ns <= ns);
	if (next < track->end)
		*until_ns = MIN(*until_ns, span_at(trace, trace->order[next])->start_ns);
	for (size_t i = next; i-- > track->begin && next - i <= MAX_LOOK_BACK;) {
		const struct span *span = span_at(trace, trace->order[i]);
		if (span_is_work(span) && span->end_ns > ns) {
			*until_ns = MIN(*until_ns, span->end_ns);
			return span->name;
		}
	}
	return NO_SPAN_NAME;
}

static void add_root(void *context, const struct root *root)
{
	struct blockers *blockers = context;
	uint32_t thread = root->chain.length > 1 ? root->chain.threads[1] : TASK_UNKNOWN;
	const struct span_track *track =
		track_of(blockers->spans, blockers->sched->tasks[thread].tid);
	for (struct root part = *root; part.start_ns < root->end_ns; part.start_ns = part.end_ns) {
		part.end_ns = root->end_ns;
		uint32_t span = track ? name_at(blockers->spans, track, part.start_ns, &part.end_ns)
				      : NO_SPAN_NAME;
		const uint32_t key[] = { blockers->stage, thread, span };
		uint32_t index = names_intern(&blockers->keys, (const char *)key, sizeof(key));
		if (index == blockers->count)
			*ARRAY_PUSH(blockers->items, blockers->count) = (struct blocker){
				blockers->stage, thread, span, { blockers->sched }
			};
		late_causes_add(&blockers->items[index].causes, &part);
	}
}

void blockers_add(struct blockers *blockers, const struct sched_task *task,
		  const struct span *stretch)
{
	blockers->stage = stretch->name;
	struct sched_walk walk =
		sched_walk(blockers->sched, task, stretch->start_ns, stretch->end_ns);
	for (struct sched_piece piece; sched_walk_next(&walk, &piece);) {
		if (piece.state == SCHED_BLOCKED)
			roots_visit(blockers->sched, task, piece.start_ns, piece.end_ns,
				    (struct root_visitor){ add_root, blockers, &blockers->hints });
	}
}

static int by_falling_time(const void *a, const void *b)
{
	const struct late_causes *left = &((const struct blocker *)a)->causes;
	const struct late_causes *right = &((const struct blocker *)b)->causes;
	if (left->total_ns != right->total_ns)
		return left->total_ns < right->total_ns ? 1 : -1;
	return left->items->longest.start_ns < right->items->longest.start_ns ? -1 : 1;
}

void blockers_sort(struct blockers *blockers)
{
	for (size_t i = 0; i < blockers->count; i++)
		late_causes_sort(&blockers->items[i].causes);
	if (blockers->count)
		qsort(blockers->items, blockers->count, sizeof(*blockers->items), by_falling_time);
}
