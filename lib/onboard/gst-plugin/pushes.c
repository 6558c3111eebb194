#include "onboard/gst-plugin/pushes.h"

#include "onboard/gst-plugin/dumps.h"
#include "onboard/gst-plugin/probes.h"

static inline void add_member(struct traced_pad *pad, struct parcel *parcel, GstBuffer *buffer,
			      bool is_shared)
{
	GstClockTime pts = GST_BUFFER_PTS(buffer);
	if (!parcel->buffers++) {
		parcel->pts = parcel->last_pts = pts;
		parcel->dts = GST_BUFFER_DTS(buffer);
	} else if (GST_CLOCK_TIME_IS_VALID(pts)) {
		parcel->last_pts = MAX(parcel->last_pts, pts);
	}
	parcel->duration = GST_BUFFER_DURATION(buffer);
	parcel->bytes += gst_buffer_get_size(buffer);
	if (G_UNLIKELY(pad->element->tracers & DUMP_TRACERS))
		dump_buffer(pad, buffer, is_shared, parcel->time_ns);
}

static void describe(struct traced_pad *pad, GstMiniObject *data, int64_t now_ns,
		     struct parcel *parcel)
{
	parcel->pad_id = pad->id;
	parcel->time_ns = now_ns;
	parcel->address = data;
	parcel->is_shared = GST_MINI_OBJECT_REFCOUNT_VALUE(data) > 1;
	parcel->bytes = parcel->buffers = parcel->origin_count = 0;
	if (GST_IS_BUFFER(data)) {
		add_member(pad, parcel, GST_BUFFER_CAST(data), false);
		return;
	}
	parcel->pts = parcel->dts = parcel->last_pts = parcel->duration = GST_CLOCK_TIME_NONE;
	GstBufferList *list = GST_BUFFER_LIST_CAST(data);
	for (unsigned i = 0, count = gst_buffer_list_length(list); i < count; i++)
		add_member(pad, parcel, gst_buffer_list_get(list, i), parcel->is_shared);
}

static void log_latencies(const struct parcel *parcel, const struct traced_pad *to)
{
	for (unsigned i = 0; i < parcel->origin_count; i++)
		output_log("interlatency, from_pad=(string)%s, to_pad=(string)%s, time=" LOG_TIME
			   ";",
			   parcel->origins[i].label, to->label,
			   GST_TIME_ARGS(parcel->time_ns - parcel->origins[i].time_ns));
}

static void log_push(const struct traced_pad *pad, const struct parcel *parcel, int64_t held_ns)
{
	const struct traced_element *element = pad->element;
	int64_t last_ns = counter_get(&pad->last_ns);
	if (element->tracers & GSTREC_SCHEDULETIME && last_ns)
		output_log("scheduletime, pad=(string)%s, time=" LOG_TIME ";", pad->label,
			   GST_TIME_ARGS(parcel->time_ns - last_ns));
	if (held_ns == GSTREC_UNKNOWN)
		return;
	if (element->tracers & GSTREC_INTERLATENCY)
		log_latencies(parcel, pad);
	if (element->tracers & GSTREC_PROCTIME && element->kind == GSTREC_IS_QUEUE)
		output_log("proctime, element=(string)%s, time=" LOG_TIME ";", element->name,
			   GST_TIME_ARGS(held_ns));
}

/* Numbers the parcel, and starts a path with it if it has no parent. */
static void count_push(struct traced_pad *pad, struct parcel *parcel, const struct parents *parents)
{
	static const struct parent nobody;
	const struct traced_element *element = pad->element;
	const struct parent *parent = parents->count ? parents->items : &nobody;
	int64_t now_ns = parcel->time_ns;
	int64_t held_ns = parents->count ? MAX(now_ns - parent->time_ns, 0) : GSTREC_UNKNOWN;
	if (!parents->count) {
		parcel->origins[parcel->origin_count++] =
			(struct origin){ pad->id, pad->label, now_ns };
		if (element->kind != GSTREC_IS_SOURCE)
			counter_add_alone(&pad->unmatched, 1);
	}
	if (G_UNLIKELY(output_logs))
		log_push(pad, parcel, held_ns);

	parcel->sequence = counter_add_alone(&pad->pushes, 1);
	counter_add_alone(&pad->buffers, parcel->buffers);
	counter_add_alone(&pad->bytes, (int64_t)parcel->bytes);
	if (G_UNLIKELY(parcel->sequence == 1)) {
		counter_set(&pad->first_ns, now_ns);
		counter_set(&pad->first_buffers, parcel->buffers);
		counter_set(&pad->first_bytes, (int64_t)parcel->bytes);
	}
	counter_set(&pad->last_ns, now_ns);

	if (!(element->tracers & (GSTREC_INTERLATENCY | GSTREC_SCHEDULETIME)))
		return;
	RECORD(PUSH, now_ns, pad->id, parcel->sequence, parcel->buffers, parcel->bytes, parcel->pts,
	       parent->pad_id, parent->sequence, held_ns);
	for (unsigned i = 1; i < parents->count; i++)
		RECORD(JOIN, now_ns, pad->id, parcel->sequence, parent[i].pad_id,
		       parent[i].sequence, MAX(now_ns - parent[i].time_ns, 0));
}

/* The input that is being worked on may have come out under another timestamp. */
static void find_parents_among_held(struct traced_pad *pad, struct stack_frame *working,
				    struct parcel *parcel, struct parents *parents)
{
	if (working && working->call == CALL_PUSH && working->has_input)
		push_hold_input(working);
	lineage_match(pad, parcel, parents);
}

void push_hold_input(struct stack_frame *frame)
{
	if (!frame->input_is_held && GST_CLOCK_TIME_IS_VALID(frame->input.pts))
		lineage_hold(frame->peer, frame->pad, &frame->input);
	frame->input_is_held = true;
}

void push_record(struct traced_pad *pad, GstMiniObject *data, struct stack_frame *working,
		 int64_t now_ns, struct parcel *parcel, struct parents *parents)
{
	describe(pad, data, now_ns, parcel);
	parents->count = parents->fresh = parents->successors = 0;
	parents->lags = false;
	if (pad->element->kind == GSTREC_IS_QUEUE)
		probe_lane(pad);
	if (working && working->has_input && lineage_follow(parcel, &working->input, parents))
		working->input_came_out = true;
	else if (pad->element->is_fed)
		find_parents_among_held(pad, working, parcel, parents);
	count_push(pad, parcel, parents);
}

void push_record_arrival(const struct traced_pad *inlet, const struct parcel *parcel,
			 int64_t sink_ns, int64_t now_ns)
{
	if (!(settings.tracers & GSTREC_INTERLATENCY))
		return;
	for (unsigned i = 0; i < parcel->origin_count; i++)
		RECORD(LATENCY, now_ns, parcel->pad_id, parcel->sequence, inlet->element->id,
		       parcel->origins[i].pad_id,
		       MAX(parcel->time_ns - parcel->origins[i].time_ns, 0), sink_ns);
	if (output_logs)
		log_latencies(parcel, inlet);
}
