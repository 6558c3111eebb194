#include "onboard/gst-plugin/flow.h"

#include "onboard/gst-plugin/appsink.h"
#include "onboard/gst-plugin/dumps.h"
#include "onboard/gst-plugin/probes.h"
#include "onboard/gst-plugin/pushes.h"
#include "onboard/gst-plugin/threads.h"
#include "onboard/gst-plugin/transport.h"
#include "onboard/gst-plugin/work.h"

/* Whether @pad's element, which calls from @frame, is known to have been at work there. */
static bool is_at_work(struct stack *stack, const struct stack_frame *frame,
		       const struct traced_pad *pad)
{
	return frame == stack->frames ? stack_claim(stack, pad) : frame->element == pad->element;
}

/* Codecs start their workers when they learn the format, or at the first buffer. */
static void watch_for_workers(struct stack_frame *frame)
{
	if (frame->element->kind != GSTREC_IS_OTHER)
		return;
	const struct stack_frame *caller = frame - 1;
	frame->may_start_workers = true;
	threads_begin_watch(caller->may_start_workers && caller->element ? caller->element->id : 0);
	stack_skip();
}

static void end_watch(const struct stack_frame *frame)
{
	threads_end_watch(frame->element->id);
	stack_skip();
}

static void receive_at_sink(struct stack_frame *frame, GstMiniObject *data)
{
	if (frame->pad->is_rtp || frame->element->is_transport)
		transport_leave(frame->pad, frame->element, data, frame->input.time_ns);
	if (frame->element->flags & GSTREC_APPLICATION)
		appsink_offer(frame->peer, data);
}

static void receive(struct stack_frame *frame, GstMiniObject *data)
{
	struct traced_element *element = frame->element;
	if (G_UNLIKELY(!element->is_fed)) {
		element->is_fed = true;
		watch_for_workers(frame);
	}
	if (element->kind == GSTREC_IS_SINK)
		receive_at_sink(frame, data);
	else if (element->kind == GSTREC_IS_QUEUE)
		probe_lane(frame->peer);
	/* Another thread may send it on before this call returns. */
	if (element->is_threaded || element->flags & GSTREC_MERGES) {
		counter_set(&frame->peer->entered_ns, frame->input.time_ns);
		lineage_hold(frame->peer, frame->pad, &frame->input);
	} else {
		frame->has_input = true;
	}
}

/* Whether the hook may have taken long enough to spoil the next element's time. */
static bool is_slow(const struct traced_element *element)
{
	return output_logs || element->tracers & DUMP_TRACERS || element->kind == GSTREC_IS_QUEUE;
}

/* Most pushes repeat the last one from their frame, which saves asking GObject for the pads. */
static struct stack_frame *enter_push(struct stack *stack, GstPad *object)
{
	const struct stack_frame *last = stack_last_call(stack);
	unsigned epoch = graph_epoch;
	struct traced_pad *pad = last->pad, *peer = last->peer;
	if (last->object != object || last->epoch != epoch || !peer || peer != pad->peer ||
	    pad->linked != g_atomic_pointer_get(&GST_PAD_PEER(object))) {
		if (!(pad = graph_pad(object)))
			return NULL;
		peer = graph_peer(pad, object);
	}
	stack_settle(stack);
	struct stack_frame *frame = stack_enter(stack, CALL_PUSH, object, pad, peer);
	frame->epoch = epoch;
	return frame;
}

/* A path starts with @frame's push. Returns whether looking into that took any time. */
static bool start_path(struct stack_frame *frame, GstMiniObject *data)
{
	struct traced_pad *pad = frame->pad;
	bool enters = pad->is_rtp || pad->element->is_transport;
	bool is_asked = pad->element->flags & (GSTREC_LIVE | GSTREC_APPLICATION);
	if (is_asked)
		probe_source(pad, data, &frame->input);
	if (enters)
		transport_enter(pad, data, frame->input.time_ns);
	return enters || is_asked;
}

static void before_push(HOOK, GstPad *object, GstMiniObject *data)
{
	struct stack *stack = stack_get();
	struct stack_frame *frame = enter_push(stack, object);
	if (!frame)
		return;
	struct traced_pad *pad = frame->pad;
	struct traced_element *element = pad->element;
	int64_t now_ns = stack->mark_ns;
	struct stack_frame *working = frame - 1;
	bool is_known = is_at_work(stack, working, pad);

	struct parents parents;
	push_record(pad, data, is_known ? working : NULL, now_ns, &frame->input, &parents);
	if (is_known && working->call == CALL_PUSH) {
		working->has_pushed = true;
	} else if (is_known) {
		if (working->call == CALL_NONE && element->is_fed && !element->is_threaded)
			element->is_threaded = true;
		work_end_own(element, working, frame->input.buffers, &parents, now_ns);
	}
	bool took_long = !parents.count && start_path(frame, data);
	if (element->kind == GSTREC_IS_QUEUE)
		probe_level(pad, now_ns);
	if (frame->element)
		receive(frame, data);
	if (took_long || is_slow(element))
		stack_skip();
}

static void end_push_at_sink(struct stack_frame *frame, int64_t now_ns)
{
	struct traced_element *sink = frame->element;
	push_record_arrival(frame->peer, &frame->input, frame->spent.wall_ns, now_ns);
	if (sink->flags & GSTREC_SYNCED)
		probe_drops(sink);
	if (sink->flags & GSTREC_APPLICATION)
		appsink_offered(frame->peer, now_ns);
	if (sink->flags & (GSTREC_SYNCED | GSTREC_APPLICATION))
		stack_skip();
}

static void end_push(struct stack_frame *frame, int64_t now_ns)
{
	struct traced_element *element = frame->element;
	work_end_call(frame, frame->input.buffers, now_ns);
	if (element->kind == GSTREC_IS_SINK)
		end_push_at_sink(frame, now_ns);
	else if (element->is_jitter_buffer)
		probe_late_packets(element, now_ns);
	else if (element->kind == GSTREC_IS_QUEUE)
		probe_level(frame->peer, now_ns);
	else if (frame->has_input && !frame->input_came_out)
		push_hold_input(frame);
	if (G_UNLIKELY(frame->may_start_workers))
		end_watch(frame);
	if (element->converts_rate)
		probe_drops(element);
	if (element->converts_rate || is_slow(element))
		stack_skip();
}

/* A thread that is refused goes to sleep, and what it does next may be another element's work. */
static void leave(struct stack *stack, bool thread_goes_on)
{
	stack_leave(stack);
	if (!thread_goes_on && stack->top == stack->frames)
		stack->owner_id = 0;
}

static void after_push(HOOK, GstPad *object, GstFlowReturn result)
{
	struct stack *stack = stack_return_to(CALL_PUSH, object);
	if (!stack)
		return;
	if (stack->top->element)
		end_push(stack->top, stack->mark_ns);
	leave(stack, result != GST_FLOW_FLUSHING);
}

static void before_pull(HOOK, GstPad *object, guint64 offset G_GNUC_UNUSED,
			guint size G_GNUC_UNUSED)
{
	struct traced_pad *pad = graph_pad(object);
	if (!pad)
		return;
	struct stack *stack = stack_get();
	stack_settle(stack);
	struct stack_frame *working = stack->top;
	pad->element->pulls = true;
	if (is_at_work(stack, working, pad) && working->has_input &&
	    pad->element->kind == GSTREC_IS_SINK) {
		int64_t sink_ns = working->spent.wall_ns;
		work_end_own(pad->element, working, 1, NULL, stack->mark_ns);
		push_record_arrival(pad, &working->input, sink_ns, stack->mark_ns);
		working->has_input = false;
	}
	stack_enter(stack, CALL_PULL, object, pad, graph_peer(pad, object));
}

static void after_pull(HOOK, GstPad *object, GstBuffer *buffer, GstFlowReturn result)
{
	struct stack *stack = stack_return_to(CALL_PULL, object);
	if (!stack)
		return;
	struct stack_frame *frame = stack->top;
	bool is_delivered = result == GST_FLOW_OK && buffer;
	if (frame->peer && is_delivered) {
		struct parcel parcel;
		struct parents parents;
		counter_set(&frame->peer->pulled, 1);
		push_record(frame->peer, GST_MINI_OBJECT_CAST(buffer), frame, stack->mark_ns,
			    &parcel, &parents);
		struct stack_frame *puller = frame - 1;
		if (is_at_work(stack, puller, frame->pad) && puller->call != CALL_PUSH) {
			puller->input = parcel;
			puller->has_input = true;
		}
	}
	if (frame->element) {
		work_end_call(frame, is_delivered, stack->mark_ns);
		if (is_slow(frame->element))
			stack_skip();
	}
	leave(stack, result != GST_FLOW_FLUSHING);
}

/* Other events may come from any thread, and take no time to speak of. */
static bool is_in_stream(GstPad *object, GstEvent *event)
{
	return GST_PAD_IS_SRC(object) && GST_EVENT_IS_SERIALIZED(event);
}

static void note_event(struct traced_pad *pad, struct traced_pad *peer, GstEvent *event)
{
	GstCaps *caps;
	if (peer)
		peer->has_ended = GST_EVENT_TYPE(event) == GST_EVENT_EOS;
	switch (GST_EVENT_TYPE(event)) {
	case GST_EVENT_CAPS:
		gst_event_parse_caps(event, &caps);
		graph_set_caps(pad, caps);
		break;
	case GST_EVENT_SEGMENT:
		gst_event_copy_segment(event, &pad->segment);
		break;
	case GST_EVENT_FLUSH_STOP:
		if (peer) {
			lineage_flush(peer);
			appsink_empty(peer->element);
		}
		break;
	case GST_EVENT_EOS:
		lineage_end(pad);
		if (pad->element->is_jitter_buffer)
			probe_drops(pad->element);
		break;
	default:
		break;
	}
}

static void before_event(HOOK, GstPad *object, GstEvent *event)
{
	struct traced_pad *pad = is_in_stream(object, event) ? graph_pad(object) : NULL;
	if (!pad)
		return;
	struct stack *stack = stack_get();
	stack_settle(stack);
	if (stack->top == stack->frames)
		stack_claim(stack, pad);
	struct traced_pad *peer = graph_peer(pad, object);
	stack_enter(stack, CALL_EVENT, object, pad, peer)->event = GST_EVENT_TYPE(event);
	note_event(pad, peer, event);
	if (peer && GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
		watch_for_workers(stack->top);
	stack_skip();
}

static void after_event(HOOK, GstPad *object, gboolean result G_GNUC_UNUSED)
{
	struct stack *stack = stack_return_to(CALL_EVENT, object);
	if (!stack)
		return;
	struct stack_frame *frame = stack->top;
	if (frame->element && frame->spent.wall_ns >= SHORT_STRETCH_NS)
		work_end_call(frame, 0, stack->mark_ns);
	if (frame->element && frame->may_start_workers)
		end_watch(frame);
	if (frame->element && frame->element->converts_rate)
		probe_drops(frame->element);
	leave(stack, frame->event != GST_EVENT_EOS && frame->event != GST_EVENT_SEGMENT_DONE);
}

/* A query in the stream waits for every queue ahead to drain, which is not the asker's work. */
static void before_query(HOOK, GstPad *object G_GNUC_UNUSED, GstQuery *query)
{
	if (GST_QUERY_IS_SERIALIZED(query))
		stack_settle(stack_get());
}

static void after_query(HOOK, GstPad *object G_GNUC_UNUSED, GstQuery *query,
			gboolean result G_GNUC_UNUSED)
{
	if (GST_QUERY_IS_SERIALIZED(query))
		stack_skip();
}

/*
 * Decoders and filters post one for each buffer that they skip, late or not. Sinks and jitter
 * buffers are asked instead.
 */
static void before_message(HOOK, GstElement *object, GstMessage *message)
{
	if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_QOS ||
	    GST_MESSAGE_SRC(message) != GST_OBJECT(object))
		return;
	struct traced_element *element = graph_find_element(object);
	if (!element || element->kind == GSTREC_IS_SINK || element->is_jitter_buffer)
		return;
	gint64 late_ns;
	gst_message_parse_qos_values(message, &late_ns, NULL, NULL);
	probe_count_drops(element, 1, late_ns >= 0 ? GSTREC_DROPPED_LATE : GSTREC_DROPPED_UNUSABLE);
}

static void on_reference(HOOK, GstMiniObject *object, int count G_GNUC_UNUSED)
{
	if (G_UNLIKELY(GST_IS_SAMPLE(object)))
		appsink_take(GST_SAMPLE_CAST(object));
}

static void after_link(HOOK, GstPad *src G_GNUC_UNUSED, GstPad *sink G_GNUC_UNUSED,
		       int result G_GNUC_UNUSED)
{
	graph_links_changed();
}

void flow_register_hooks(GstTracer *tracer)
{
	static const struct {
		const char *name;
		GCallback function;
	} hooks[] = {
		{ "pad-push-pre", G_CALLBACK(before_push) },
		{ "pad-push-post", G_CALLBACK(after_push) },
		{ "pad-push-list-pre", G_CALLBACK(before_push) },
		{ "pad-push-list-post", G_CALLBACK(after_push) },
		{ "pad-pull-range-pre", G_CALLBACK(before_pull) },
		{ "pad-pull-range-post", G_CALLBACK(after_pull) },
		{ "pad-push-event-pre", G_CALLBACK(before_event) },
		{ "pad-push-event-post", G_CALLBACK(after_event) },
		{ "pad-query-pre", G_CALLBACK(before_query) },
		{ "pad-query-post", G_CALLBACK(after_query) },
		{ "element-post-message-pre", G_CALLBACK(before_message) },
		{ "mini-object-reffed", G_CALLBACK(on_reference) },
		{ "pad-link-post", G_CALLBACK(after_link) },
		{ "pad-unlink-post", G_CALLBACK(after_link) },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++)
		gst_tracing_register_hook(tracer, hooks[i].name, hooks[i].function);
}
