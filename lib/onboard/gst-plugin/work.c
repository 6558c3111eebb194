#include "onboard/gst-plugin/work.h"

#include "base/clock.h"
#include "onboard/gst-plugin/probes.h"

/* A push that sleeps for less has met a lock, and not a full input. */
#define LEAST_BLOCKED_NS (200 * NS_PER_US)

static inline void add(counter *sum, int64_t more, bool is_shared)
{
	if (is_shared)
		counter_add(sum, more);
	else
		counter_add_alone(sum, more);
}

/* Of what was @spent, at most @working_ns was work; but CPU time always is, and its want never. */
static inline void record(struct traced_element *element, struct spent spent, int64_t working_ns,
			  unsigned buffers, int64_t now_ns)
{
	bool is_shared = element->is_threaded || element->flags & GSTREC_MERGES;
	int64_t awake_ns = spent.wall_ns - spent.cpu_wait_ns;
	int64_t wall_ns = CLAMP(MAX(working_ns, 0) - spent.cpu_wait_ns, spent.cpu_ns, awake_ns);
	int64_t wait_ns = awake_ns - wall_ns;
	add(&element->wall_ns, wall_ns, is_shared);
	add(&element->cpu_ns, spent.cpu_ns, is_shared);
	if (wait_ns)
		add(&element->wait_ns, wait_ns, is_shared);
	if (G_UNLIKELY(spent.cpu_wait_ns))
		add(&element->cpu_wait_ns, spent.cpu_wait_ns, is_shared);
	if (buffers) {
		add(&element->calls, 1, is_shared);
		int64_t max_ns = counter_get(&element->max_ns);
		while (wall_ns > max_ns &&
		       !atomic_compare_exchange_weak(&element->max_ns, &max_ns, wall_ns))
			continue;
	}
	if (!(element->tracers & GSTREC_PROCTIME))
		return;
	RECORD(WORK, now_ns, element->id, buffers, wall_ns, spent.cpu_ns, wait_ns);
	if (G_UNLIKELY(spent.cpu_wait_ns))
		RECORD(CPU_WAIT, now_ns, element->id, spent.cpu_wait_ns);
	if (G_UNLIKELY(output_logs) && buffers && element->kind != GSTREC_IS_QUEUE)
		output_log("proctime, element=(string)%s, time=" LOG_TIME ";", element->name,
			   GST_TIME_ARGS(wall_ns));
}

static void note_handover(const struct stack_frame *frame, int64_t now_ns)
{
	struct traced_pad *inlet = frame->peer;
	if (spent_asleep_ns(frame->spent) >= LEAST_BLOCKED_NS)
		counter_set(&inlet->blocked_ns, now_ns);
	else
		counter_set(&inlet->free_ns, frame->input.time_ns);
	counter_set(&inlet->entered_ns, 0);
}

void work_end_call(struct stack_frame *frame, unsigned buffers, int64_t now_ns)
{
	struct traced_element *element = frame->element;
	int64_t working_ns = frame->spent.wall_ns;
	if (element->is_threaded && frame->call == CALL_PUSH)
		note_handover(frame, now_ns);
	if (frame->call == CALL_EVENT || element->kind == GSTREC_IS_QUEUE ||
	    (element->is_threaded && !frame->has_pushed)) {
		working_ns = 0;
		buffers = frame->call == CALL_PULL ? buffers : 0;
	} else if (element->kind == GSTREC_IS_SINK) {
		if (spent_asleep_ns(frame->spent) >= SHORT_STRETCH_NS)
			working_ns = probe_sink_working_ns(element, &frame->input, now_ns);
	} else if (element->flags &
		   (GSTREC_LIVE | GSTREC_RECEIVES | GSTREC_SYNCED | GSTREC_MERGES)) {
		working_ns = 0;
	}
	record(element, frame->spent, working_ns, buffers, now_ns);
}

/* How an element's inputs were supplied during a call in its own thread. */
struct input_supply {
	unsigned inlets;   /* whose streams go on */
	bool is_backed_up; /* at each of them a buffer was waiting for room when the call began */
	int64_t latest_ns; /* when an input last got in */
};

static struct input_supply supply_since(struct traced_element *element, int64_t from_ns)
{
	struct input_supply supply = { .is_backed_up = true };
	g_mutex_lock(&element->lock);
	for (GList *node = element->inlets.head; node; node = node->next) {
		const struct traced_pad *inlet = node->data;
		int64_t entered_ns = counter_get(&inlet->entered_ns);
		int64_t blocked_ns = counter_get(&inlet->blocked_ns);
		int64_t free_ns = counter_get(&inlet->free_ns);
		supply.latest_ns = MAX(MAX(supply.latest_ns, entered_ns), MAX(blocked_ns, free_ns));
		if (inlet->has_ended)
			continue;
		supply.inlets++;
		/* A push may be under way only because the thread that it woke has taken its CPU.
		 */
		bool stays_blocked = entered_ns && entered_ns < from_ns && blocked_ns > free_ns;
		supply.is_backed_up &=
			stays_blocked || (blocked_ns >= from_ns && blocked_ns > free_ns);
	}
	g_mutex_unlock(&element->lock);
	supply.is_backed_up &= supply.inlets > 0;
	return supply;
}

/*
 * Its sleep between two pushes may be for input, for the clock or for a device, and only the last
 * is work. That is sure while its inputs pile up, and from the moment at which it had all that it
 * needs.
 */
static int64_t threaded_working_ns(struct traced_element *element, struct spent spent,
				   const struct parents *parents, int64_t now_ns)
{
	if (spent_asleep_ns(spent) < SHORT_STRETCH_NS)
		return spent.wall_ns;
	struct input_supply supply = supply_since(element, now_ns - spent.wall_ns);
	bool has_all;
	if (element->is_aggregator) {
		if (supply.is_backed_up)
			return spent.wall_ns;
		if (supply.inlets && parents->successors >= MIN(supply.inlets, MAX_PARENTS))
			return now_ns - parents->succeeded_ns;
		/* A mixer that lacks an input has timed out, and a muxer looks ahead. */
		has_all = element->mixes && supply.inlets &&
			  parents->fresh >= MIN(supply.inlets, MAX_PARENTS);
	} else {
		has_all = parents->count && !(element->flags & GSTREC_MERGES);
		if (has_all && (supply.is_backed_up || parents->lags))
			return spent.wall_ns;
	}
	return has_all ? now_ns - supply.latest_ns : 0;
}

void work_end_own(struct traced_element *element, struct stack_frame *frame, unsigned buffers,
		  const struct parents *parents, int64_t now_ns)
{
	struct spent spent = stack_take(frame);
	int64_t working_ns = 0;
	if (element->kind == GSTREC_IS_QUEUE ||
	    element->flags & (GSTREC_LIVE | GSTREC_RECEIVES | GSTREC_SYNCED))
		working_ns = 0;
	else if (element->kind == GSTREC_IS_SINK)
		working_ns = now_ns - counter_get(&element->playing_ns);
	else if (element->kind == GSTREC_IS_SOURCE || element->pulls ||
		 (frame->call == CALL_EVENT && !(element->flags & GSTREC_MERGES)))
		working_ns = spent.wall_ns;
	else if (element->is_fed) /* if not, a bin calls it directly, and waits in between */
		working_ns = threaded_working_ns(element, spent, parents, now_ns);
	record(element, spent, working_ns, buffers, now_ns);
}
