#include "onboard/gst-plugin/probes.h"

#include "base/clock.h"

#include <gst/base/gstbasesink.h>
#include <gst/base/gstbasesrc.h>
#include <string.h>

#define LEVEL_INTERVAL_NS NS_PER_MS
#define STATS_INTERVAL_NS (50 * NS_PER_MS)

int64_t probe_number(void *object, const char *name)
{
	GParamSpec *property = g_object_class_find_property(G_OBJECT_GET_CLASS(object), name);
	if (!property || !(property->flags & G_PARAM_READABLE) ||
	    !g_value_type_transformable(property->value_type, G_TYPE_INT64))
		return GSTREC_UNKNOWN;
	GValue value = G_VALUE_INIT;
	g_object_get_property(object, name, g_value_init(&value, G_TYPE_INT64));
	return g_value_get_int64(&value);
}

static bool is_leaky(const struct traced_element *element, GstElement *object)
{
	if (element->flags & GSTREC_APPLICATION)
		return probe_number(object, "leaky-type") > 0 || probe_number(object, "drop") > 0;
	return element->is_fifo && probe_number(object, "leaky") > 0;
}

static void probe_channel(struct traced_element *transport, GstElement *object)
{
	g_autofree char *path = NULL;
	if (g_object_class_find_property(G_OBJECT_GET_CLASS(object), "socket-path"))
		g_object_get(object, "socket-path", &path, NULL);
	g_autofree char *name = path ? g_path_get_basename(path) : NULL;
	transport->channel = name ? g_str_hash(name) | 1 : 0;
}

void probe_settings(struct traced_element *element, GstElement *object)
{
	unsigned flags = 0;
	if (element->kind == GSTREC_IS_BIN)
		return;
	if (GST_IS_BASE_SRC(object) && gst_base_src_is_live(GST_BASE_SRC(object)))
		flags |= GSTREC_LIVE;
	if (probe_number(object, "sync") > 0)
		flags |= GSTREC_SYNCED;
	if (is_leaky(element, object))
		flags |= GSTREC_LEAKY;
	if (element->is_transport)
		probe_channel(element, object);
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
	if (!(element->is_fifo || element->flags & GSTREC_APPLICATION) ||
	    (now_ns - pad->level_ns < LEVEL_INTERVAL_NS && !logs))
		return;
	pad->level_ns = now_ns;
	g_autoptr(GstElement) queue = g_weak_ref_get(&element->object);
	if (!queue)
		return;
	graph_set_flags(element, GSTREC_LEAKY, is_leaky(element, queue) ? GSTREC_LEAKY : 0);
	if (!(element->tracers & GSTREC_QUEUELEVEL))
		return;

	g_autoptr(GstPad) lane = NULL;
	void *gauge = queue;
	int64_t buffers = probe_number(gauge, "current-level-buffers");
	if (buffers == GSTREC_UNKNOWN && (gauge = lane = g_weak_ref_get(&pad->object)))
		buffers = probe_number(gauge, "current-level-buffers");
	if (buffers == GSTREC_UNKNOWN)
		return;
	int64_t bytes = probe_number(gauge, "current-level-bytes"),
		time_ns = probe_number(gauge, "current-level-time");
	if (!element->is_fifo) {
		/* An appsrc that neither blocks nor leaks only signals when it is over its limits.
		 */
		bool is_bounded = element->flags & GSTREC_LEAKY || probe_number(queue, "block") > 0;
		RECORD(QUEUE, now_ns, element->id, pad->id, buffers, bytes, time_ns,
		       is_bounded ? probe_number(queue, "max-buffers") : 0,
		       is_bounded ? probe_number(queue, "max-bytes") : 0,
		       is_bounded ? probe_number(queue, "max-time") : 0);
		return;
	}
	int64_t max_buffers = probe_number(queue, "max-size-buffers"),
		max_bytes = probe_number(queue, "max-size-bytes"),
		max_ns = probe_number(queue, "max-size-time");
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

/* Before 1.28 an appsrc counts no drops. It marks the buffer that follows one or more. */
static void probe_appsrc_drops(struct traced_pad *pad, GstElement *object, GstMiniObject *data)
{
	struct traced_element *appsrc = pad->element;
	int64_t count = probe_number(object, "dropped");
	if (count != GSTREC_UNKNOWN) {
		int64_t before = atomic_exchange(&appsrc->own_dropped, count);
		probe_count_drops(appsrc, count >= before ? count - before : count,
				  GSTREC_DROPPED_FULL);
	} else if (GST_IS_BUFFER(data) && GST_BUFFER_IS_DISCONT(data) &&
		   counter_get(&pad->pushes) > 1) {
		probe_count_drops(appsrc, 1, GSTREC_DROPPED_FULL);
	}
}

static void probe_age(const struct traced_pad *pad, GstElement *source, const struct parcel *parcel)
{
	g_autoptr(GstClock) clock = gst_element_get_clock(source);
	if (!clock || pad->segment.format != GST_FORMAT_TIME)
		return;
	GstClockTime taken =
		gst_segment_to_running_time(&pad->segment, GST_FORMAT_TIME, parcel->pts);
	if (!GST_CLOCK_TIME_IS_VALID(taken))
		return;
	taken += gst_element_get_base_time(source);
	int64_t age_ns = GST_CLOCK_DIFF(taken, gst_clock_get_time(clock));
	RECORD(AGE, parcel->time_ns, pad->id, age_ns - (bpt_now() - parcel->time_ns));
}

void probe_source(struct traced_pad *pad, GstMiniObject *data, const struct parcel *parcel)
{
	struct traced_element *source = pad->element;
	g_autoptr(GstElement) object = g_weak_ref_get(&source->object);
	if (!object)
		return;
	if (source->flags & GSTREC_LIVE && source->tracers & GSTREC_INTERLATENCY)
		probe_age(pad, object, parcel);
	if (source->flags & GSTREC_APPLICATION)
		probe_level(pad, parcel->time_ns);
	if (source->flags & GSTREC_LEAKY)
		probe_appsrc_drops(pad, object, data);
}

/* How long ago the buffer was due, by the rule that GstBaseSink waits by; INT64_MAX if never. */
static int64_t overdue_ns(GstBaseSink *sink, const struct parcel *parcel)
{
	if (!gst_base_sink_get_sync(sink) || sink->segment.format != GST_FORMAT_TIME)
		return INT64_MAX;
	g_autoptr(GstClock) clock = gst_element_get_clock(GST_ELEMENT(sink));
	/* A sink may wait for each member of a list in turn. */
	GstClockTime pts = GST_CLOCK_TIME_IS_VALID(parcel->pts) ? parcel->last_pts : parcel->dts;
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

int64_t probe_sink_working_ns(struct traced_element *sink, const struct parcel *parcel,
			      int64_t now_ns)
{
	int64_t playing_for_ns = now_ns - counter_get(&sink->playing_ns);
	g_autoptr(GstElement) object = g_weak_ref_get(&sink->object);
	if (!GST_IS_BASE_SINK(object))
		return playing_for_ns;
	int64_t due_for_ns = overdue_ns(GST_BASE_SINK(object), parcel);
	return MIN(playing_for_ns, due_for_ns);
}

static int64_t read_statistic(GstElement *object, const char *name)
{
	g_autoptr(GstStructure) stats = NULL;
	guint64 count;
	g_object_get(object, "stats", &stats, NULL);
	return stats && gst_structure_get_uint64(stats, name, &count) ? (int64_t)count
								      : GSTREC_UNKNOWN;
}

static int64_t read_sink_drops(GstElement *sink)
{
	if (!GST_IS_BASE_SINK(sink) || gst_base_sink_get_max_lateness(GST_BASE_SINK(sink)) < 0)
		return GSTREC_UNKNOWN;
	GParamSpec *property = g_object_class_find_property(G_OBJECT_GET_CLASS(sink), "stats");
	return property && property->owner_type == GST_TYPE_BASE_SINK
		       ? read_statistic(sink, "dropped")
		       : GSTREC_UNKNOWN;
}

/* With drop-only, videorate holds no frame back, and its own count is too low or too high. */
static int64_t read_rate_drops(GstElement *videorate)
{
	if (probe_number(videorate, "drop-only") <= 0)
		return probe_number(videorate, "drop");
	int64_t missing = probe_number(videorate, "in") - probe_number(videorate, "out");
	return MAX(missing, 0);
}

void probe_drops(struct traced_element *element)
{
	g_autoptr(GstElement) object = g_weak_ref_get(&element->object);
	if (!object)
		return;
	int64_t count = element->converts_rate	    ? read_rate_drops(object)
			: element->is_jitter_buffer ? read_statistic(object, "num-late")
						    : read_sink_drops(object);
	if (count == GSTREC_UNKNOWN)
		return;
	/* A flush or a restart sets the element's count back. */
	int64_t before = atomic_exchange(&element->own_dropped, count);
	probe_count_drops(element, count >= before ? count - before : count,
			  element->converts_rate ? GSTREC_DROPPED_RATE : GSTREC_DROPPED_LATE);
}

void probe_late_packets(struct traced_element *jitter_buffer, int64_t now_ns)
{
	if (now_ns - counter_get(&jitter_buffer->asked_ns) < STATS_INTERVAL_NS)
		return;
	counter_set(&jitter_buffer->asked_ns, now_ns);
	probe_drops(jitter_buffer);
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
