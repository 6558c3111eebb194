#include "onboard/gst-plugin/dumps.h"

#include <dlfcn.h>
#include <gst/video/gstvideometa.h>
#include <math.h>

#define ANALYTICS_LIBRARY "libgstanalytics-1.0.so.0"

static void log_buffer(const struct traced_pad *pad, GstBuffer *buffer)
{
	GFlagsClass *known = g_type_class_ref(GST_TYPE_BUFFER_FLAGS);
	g_autoptr(GString) flags = g_string_new(NULL);
	for (unsigned i = 0; i < known->n_values; i++) {
		if (GST_BUFFER_FLAGS(buffer) & known->values[i].value)
			g_string_append_printf(flags, "%s%s", flags->len ? "+" : "",
					       known->values[i].value_name);
	}
	g_type_class_unref(known);
	output_log("buffer, pad=(string)%s, pts=" LOG_TIME ", dts=" LOG_TIME ", duration=" LOG_TIME
		   ", offset=" LOG_U64 ", offset_end=" LOG_U64 ", size=" LOG_U64
		   ", flags=(string)%s, refcount=(uint)%d;",
		   pad->name, GST_TIME_ARGS(buffer->pts), GST_TIME_ARGS(buffer->dts),
		   GST_TIME_ARGS(buffer->duration), buffer->offset, buffer->offset_end,
		   (guint64)gst_buffer_get_size(buffer), flags->len ? flags->str : "0",
		   GST_MINI_OBJECT_REFCOUNT_VALUE(buffer));
}

/* In pixels. */
struct detection {
	GQuark label;
	double x, y, width, height;
	double confidence; /* NaN if there is none */
};

static int64_t millionths(double share)
{
	return fabs(share) < 1e6 ? llround(share * 1e6) : GSTREC_UNKNOWN;
}

static void record_detection(const struct traced_pad *pad, const GstBuffer *buffer,
			     const struct detection *found, int64_t now_ns)
{
	const char *label = found->label ? g_quark_to_string(found->label) : "";
	double width = pad->width > 0 ? (double)pad->width : NAN,
	       height = pad->height > 0 ? (double)pad->height : NAN;
	double xmin = found->x / width, xmax = (found->x + found->width) / width;
	double ymin = found->y / height, ymax = (found->y + found->height) / height;
	RECORD(DETECTION, now_ns, pad->id, buffer->offset, millionths(xmin), millionths(ymin),
	       millionths(xmax), millionths(ymax), millionths(found->confidence),
	       output_text(label));
	if (output_logs)
		output_log("detections, label=(string)%s, pad=(string)%s, offset=" LOG_U64
			   ", xmin=(float)%s, ymin=(float)%s, xmax=(float)%s, ymax=(float)%s;",
			   label, pad->name, buffer->offset, LOG_REAL(xmin), LOG_REAL(ymin),
			   LOG_REAL(xmax), LOG_REAL(ymax));
}

static void dump_region(const struct traced_pad *pad, GstBuffer *buffer, GstMeta *meta,
			int64_t now_ns)
{
	const GstVideoRegionOfInterestMeta *region = (const GstVideoRegionOfInterestMeta *)meta;
	struct detection found = {
		region->roi_type, region->x, region->y, region->w, region->h, NAN
	};
	for (GList *node = region->params; node && isnan(found.confidence); node = node->next) {
		const GValue *given = gst_structure_get_value(node->data, "confidence");
		if (given && G_VALUE_HOLDS_DOUBLE(given))
			found.confidence = g_value_get_double(given);
		else if (given && G_VALUE_HOLDS_FLOAT(given))
			found.confidence = g_value_get_float(given);
	}
	record_detection(pad, buffer, &found, now_ns);
}

/* GstAnalyticsMtd, and the part of its library (GStreamer 1.24 and later) that reads objects. */
struct analytics_item {
	guint id;
	GstMeta *meta;
};

struct analytics {
	guintptr (*object_type)(void);
	gboolean (*iterate)(GstMeta *meta, void **state, guintptr type,
			    struct analytics_item *item);
	gboolean (*locate)(struct analytics_item *item, int *x, int *y, int *width, int *height,
			   float *confidence);
	GQuark (*label)(struct analytics_item *item);
};

/* Whoever attached the meta has loaded the library. */
static void *find_analytics(void *data G_GNUC_UNUSED)
{
	static struct analytics found;
	void *library = dlopen(ANALYTICS_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
	if (library && (found.object_type = dlsym(library, "gst_analytics_od_mtd_get_mtd_type")) &&
	    (found.iterate = dlsym(library, "gst_analytics_relation_meta_iterate")) &&
	    (found.locate = dlsym(library, "gst_analytics_od_mtd_get_location")) &&
	    (found.label = dlsym(library, "gst_analytics_od_mtd_get_obj_type")))
		return &found;
	complain("analytics meta is left out of detections: cannot use " ANALYTICS_LIBRARY);
	return NULL;
}

static void dump_analytics(const struct traced_pad *pad, GstBuffer *buffer, GstMeta *meta,
			   int64_t now_ns)
{
	static GOnce once = G_ONCE_INIT;
	const struct analytics *analytics = g_once(&once, find_analytics, NULL);
	struct analytics_item item;
	void *state = NULL;
	while (analytics && analytics->iterate(meta, &state, analytics->object_type(), &item)) {
		int x, y, width, height;
		float confidence;
		if (!analytics->locate(&item, &x, &y, &width, &height, &confidence))
			continue;
		struct detection found = {
			analytics->label(&item), x, y, width, height, confidence
		};
		record_detection(pad, buffer, &found, now_ns);
	}
}

/* By name, so that neither library need be linked. */
static void dump_detections(const struct traced_pad *pad, GstBuffer *buffer, int64_t now_ns)
{
	void *state = NULL;
	for (GstMeta *meta; (meta = gst_buffer_iterate_meta(buffer, &state));) {
		const char *api = g_type_name(meta->info->api);
		if (g_str_equal(api, "GstVideoRegionOfInterestMetaAPI"))
			dump_region(pad, buffer, meta, now_ns);
		else if (g_str_equal(api, "GstAnalyticsRelationMetaAPI"))
			dump_analytics(pad, buffer, meta, now_ns);
	}
}

void dump_buffer(struct traced_pad *pad, GstBuffer *buffer, bool in_shared_list, int64_t now_ns)
{
	const struct traced_element *element = pad->element;
	if (element->numbers_frames) {
		pad->frame_number++;
		if (!in_shared_list && gst_buffer_is_writable(buffer))
			buffer->offset = pad->frame_number;
	}
	if (element->tracers & GSTREC_BUFFERS) {
		uint64_t references = GST_MINI_OBJECT_REFCOUNT_VALUE(buffer);
		RECORD(BUFFER, now_ns, pad->id, buffer->pts, buffer->dts, buffer->duration,
		       buffer->offset, buffer->offset_end, gst_buffer_get_size(buffer),
		       references << 32 | GST_BUFFER_FLAGS(buffer));
		if (output_logs)
			log_buffer(pad, buffer);
	}
	if (element->tracers & GSTREC_DETECTIONS)
		dump_detections(pad, buffer, now_ns);
}
