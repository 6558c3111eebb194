#include "onboard/gst-plugin/work.h"

#include "onboard/gst-plugin/probes.h"

/* Of what was @spent, at most @working_ns was work; but CPU time always is. */
static void record(struct traced_element *element, struct spent spent, int64_t working_ns,
		   unsigned buffers, int64_t now_ns)
{
	int64_t wall_ns = CLAMP(working_ns, spent.cpu_ns, spent.wall_ns),
		wait_ns = spent.wall_ns - wall_ns;
	counter_add(&element->wall_ns, wall_ns);
	counter_add(&element->cpu_ns, spent.cpu_ns);
	if (wait_ns)
		counter_add(&element->wait_ns, wait_ns);
	if (buffers) {
		counter_add(&element->calls, 1);
		int64_t max_ns = counter_get(&element->max_ns);
		while (wall_ns > max_ns &&
		       !atomic_compare_exchange_weak(&element->max_ns, &max_ns, wall_ns))
			continue;
	}
	if (!(element->tracers & GSTREC_PROCTIME))
		return;
	RECORD(WORK, now_ns, element->id, buffers, wall_ns, spent.cpu_ns, wait_ns);
	if (G_UNLIKELY(output_logs) && buffers && element->kind != GSTREC_IS_QUEUE)
		output_log("proctime, element=(string)%s, time=" LOG_TIME ";", element->name,
			   GST_TIME_ARGS(wall_ns));
}

void work_end_call(struct stack_frame *frame, unsigned buffers, int64_t now_ns)
{
	struct traced_element *element = frame->element;
	struct spent spent = frame->spent;
	int64_t working_ns = spent.wall_ns;
	if (frame->call == CALL_EVENT || element->kind == GSTREC_IS_QUEUE ||
	    (element->is_threaded && !frame->has_pushed)) {
		working_ns = 0;
		buffers = frame->call == CALL_PULL ? buffers : 0;
	} else if (element->kind == GSTREC_IS_SINK) {
		if (spent.wall_ns - spent.cpu_ns >= SHORT_STRETCH_NS)
			working_ns = probe_sink_working_ns(element, frame->input.pts, now_ns);
	} else if (element->flags & (GSTREC_LIVE | GSTREC_SYNCED | GSTREC_MERGES)) {
		working_ns = 0;
	}
	record(element, spent, working_ns, buffers, now_ns);
}

void work_end_own(struct traced_element *element, struct spent spent, unsigned buffers,
		  const struct parents *parents, int64_t now_ns)
{
	int64_t working_ns = spent.wall_ns;
	if (element->kind == GSTREC_IS_QUEUE || element->flags & (GSTREC_LIVE | GSTREC_SYNCED)) {
		working_ns = 0;
	} else if (element->kind == GSTREC_IS_SINK) {
		working_ns = now_ns - counter_get(&element->playing_ns);
	} else if (element->is_fed) {
		/* It could start once its input was there. A mixer that lacks one has timed out. */
		int needed = element->mixes ? MIN(MAX(element->inlets, 1), MAX_PARENTS) : 1;
		bool is_known = (int)parents->count >= needed &&
				(element->mixes || !(element->flags & GSTREC_MERGES));
		working_ns = is_known ? now_ns - parents->ready_ns : 0;
	}
	record(element, spent, working_ns, buffers, now_ns);
}
