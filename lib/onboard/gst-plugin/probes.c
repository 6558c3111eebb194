#include "onboard/gst-plugin/probes.h"

#include "base/clock.h"

#include <gst/base/gstbasesink.h>
#include <gst/base/gstbasesrc.h>
#include <string.h>

#define LEVEL_INTERVAL_NS NS_PER_MS

/* A property of any integer, boolean or enum type. */
static int64_t read_number(void *object, const char *name)
{
	GParamSpec *property = g_object_class_find_property(G_OBJECT_GET_CLASS(object), name);
	if (!property || !(property->flags & G_PARAM_READABLE) ||
	    !g_value_type_transformable(property->value_type, G_TYPE_INT64))
		return GSTREC_UNKNOWN;
	GValue value = G_VALUE_INIT;
	g_object_get_property(object, name, g_value_init(&value, G_TYPE_INT64));
	return g_value_get_int64(&value);
}

void probe_settings(struct traced_element *element, GstElement *object)
{
	unsigned flags = 0;
	if (element->kind == GSTREC_IS_BIN)
		return;
	if (GST_IS_BASE_SRC(object) && gst_base_src_is_live(GST_BASE_SRC(object)))
		flags |= GSTREC_LIVE;
	if (read_number(object, "sync") > 0)
		flags |= GSTREC_SYNCED;
	if (element->is_fifo && read_number(object, "leaky") > 0)
		flags |= GSTREC_LEAKY;
	graph_set_flags(element, GSTREC_LIVE | GSTREC_SYNCED | GSTREC_LEAKY, flags);
}

/* A queue's pads are sink and src, and a multiqueue's sink_N and src_N. */
void probe_lane(struct traced_pad *pad)
{
	if (pad->lane)
		return;
	const char *name = pad->name + strlen(pad->element->name) + 1;
	g_autoptr(GstElement) queue = g_weak_ref_get(&pad->element->object);
	g_autoptr(GstPad) outlet = NULL;
	if (queue && g_str_has_prefix(name, "sink")) {
		g_autofree char *outlet_name = g_strconcat("src", name + strlen("sink"), NULL);
		outlet = gst_element_get_static_pad(queue, outlet_name);
	}
	struct traced_pad *found = outlet ? graph_pad(outlet) : NULL;
	pad->lane = found ? found->id : pad->id;
}

void probe_level(struct traced_pad *pad, int64_t now_ns)
{
	struct traced_element *element = pad->element;
	bool logs = output_logs && pad->is_src;
	if (!element->is_fifo || (now_ns - pad->level_ns < LEVEL_INTERVAL_NS && !logs))
		return;
	pad->level_ns = now_ns;
	g_autoptr(GstElement) queue = g_weak_ref_get(&element->object);
	if (!queue)
		return;
	graph_set_flags(element, GSTREC_LEAKY, read_number(queue, "leaky") > 0 ? GSTREC_LEAKY : 0);
	if (!(element->tracers & GSTREC_QUEUELEVEL))
		return;

	g_autoptr(GstPad) lane = NULL;
	void *gauge = queue;
	int64_t buffers = read_number(gauge, "current-level-buffers");
	if (buffers == GSTREC_UNKNOWN && (gauge = lane = g_weak_ref_get(&pad->object)))
		buffers = read_number(gauge, "current-level-buffers");
	if (buffers == GSTREC_UNKNOWN)
		return;
	int64_t bytes = read_number(gauge, "current-level-bytes"),
		time_ns = read_number(gauge, "current-level-time"),
		max_buffers = read_number(queue, "max-size-buffers"),
		max_bytes = read_number(queue, "max-size-bytes"),
		max_ns = read_number(queue, "max-size-time");
	RECORD(QUEUE, now_ns, element->id, pad->lane, buffers, bytes, time_ns, max_buffers,
	       max_bytes, max_ns);
	if (logs)
		output_log(
			"queuelevel, queue=(string)%s, size_bytes=(uint)%u, max_size_bytes=(uint)%u, "
			"size_buffers=(uint)%u, max_size_buffers=(uint)%u, size_time=" LOG_TIME
			", max_size_time=" LOG_TIME ";",
			element->name, (unsigned)bytes, (unsigned)max_bytes, (unsigned)buffers,
			(unsigned)max_buffers, GST_TIME_ARGS(time_ns), GST_TIME_ARGS(max_ns));
}

/* How long ago the buffer was due, by the rule that GstBaseSink waits by; INT64_MAX if never. */
static int64_t overdue_ns(GstBaseSink *sink, GstClockTime pts)
{
	if (!gst_base_sink_get_sync(sink) || sink->segment.format != GST_FORMAT_TIME)
		return INT64_MAX;
	g_autoptr(GstClock) clock = gst_element_get_clock(GST_ELEMENT(sink));
	if (!clock || !GST_CLOCK_TIME_IS_VALID(pts))
		return INT64_MAX;
	GstClockTime due = gst_segment_to_running_time(&sink->segment, GST_FORMAT_TIME,
						       MAX(pts, sink->segment.start));
	if (!GST_CLOCK_TIME_IS_VALID(due))
		return INT64_MAX;
	due += gst_element_get_base_time(GST_ELEMENT(sink)) + gst_base_sink_get_latency(sink) +
	       gst_base_sink_get_ts_offset(sink) - gst_base_sink_get_render_delay(sink);
	return GST_CLOCK_DIFF(due, gst_clock_get_time(clock));
}

int64_t probe_sink_working_ns(struct traced_element *sink, GstClockTime pts, int64_t now_ns)
{
	int64_t playing_for_ns = now_ns - counter_get(&sink->playing_ns);
	g_autoptr(GstElement) object = g_weak_ref_get(&sink->object);
	if (!GST_IS_BASE_SINK(object))
		return playing_for_ns;
	int64_t due_for_ns = overdue_ns(GST_BASE_SINK(object), pts);
	return MIN(playing_for_ns, due_for_ns);
}

static int64_t read_sink_drops(GstElement *sink)
{
	if (!GST_IS_BASE_SINK(sink) || gst_base_sink_get_max_lateness(GST_BASE_SINK(sink)) < 0)
		return GSTREC_UNKNOWN;
	GParamSpec *property = g_object_class_find_property(G_OBJECT_GET_CLASS(sink), "stats");
	if (!property || property->owner_type != GST_TYPE_BASE_SINK)
		return GSTREC_UNKNOWN;
	g_autoptr(GstStructure) stats = NULL;
	guint64 dropped;
	g_object_get(sink, "stats", &stats, NULL);
	return stats && gst_structure_get_uint64(stats, "dropped", &dropped) ? (int64_t)dropped
									     : GSTREC_UNKNOWN;
}

/* With drop-only, videorate holds no frame back, and its own count is too low or too high. */
static int64_t read_rate_drops(GstElement *videorate)
{
	if (read_number(videorate, "drop-only") <= 0)
		return read_number(videorate, "drop");
	int64_t missing = read_number(videorate, "in") - read_number(videorate, "out");
	return MAX(missing, 0);
}

void probe_drops(struct traced_element *element)
{
	g_autoptr(GstElement) object = g_weak_ref_get(&element->object);
	if (!object)
		return;
	int64_t count = element->converts_rate ? read_rate_drops(object) : read_sink_drops(object);
	if (count == GSTREC_UNKNOWN)
		return;
	/* A flush or a restart sets the element's count back. */
	int64_t before = atomic_exchange(&element->own_dropped, count);
	probe_count_drops(element, count >= before ? count - before : count,
			  element->converts_rate ? GSTREC_DROPPED_RATE : GSTREC_DROPPED_LATE);
}

void probe_count_drops(struct traced_element *element, int64_t buffers,
		       enum gstrec_drop_reason reason)
{
	if (!buffers)
		return;
	int64_t total = counter_add(&element->dropped, buffers);
	if (!(element->tracers & GSTREC_BUFFERDROP))
		return;
	RECORD(DROP, BPT_NOW, element->id, buffers, reason);
	if (output_logs)
		output_log("bufferdrop, name=(string)%s, buffers_drop=(uint)%u;", element->name,
			   (unsigned)total);
}
