/*
 * An application without a main loop, which plants known costs in a pipeline:
 *	gst_player PIPELINE [ACTION=ELEMENT[,NUMBER]]...
 */
#include <dlfcn.h>
#include <gst/gst.h>
#include <gst/video/gstvideometa.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define EXIT_UNAVAILABLE 77

static GstElement *pipeline;

/* GStreamer keeps a reference to the factory of each tracer that it starts, which is not our leak.
 */
static GList *volatile tracer_factories;

static gint64 cpu_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

struct nap {
	const char *element;
	int us;
};

/* Prints how long it really took. */
static void on_sleep(const struct nap *nap)
{
	GstClockTime start = gst_util_get_timestamp();
	g_usleep(nap->us);
	printf("%s %" G_GUINT64_FORMAT "\n", nap->element, gst_util_get_timestamp() - start);
}

static void on_burn(void *us)
{
	for (gint64 end = cpu_us() + GPOINTER_TO_INT(us); cpu_us() < end;)
		continue;
}

/* For identity, fakesrc and fakesink, with signal-handoffs. */
static void plant_sleep(GstElement *element, int us)
{
	g_object_set(element, "signal-handoffs", TRUE, NULL);
	struct nap *nap = g_new(struct nap, 1);
	*nap = (struct nap){ GST_OBJECT_NAME(element), us };
	g_object_set_data_full(G_OBJECT(element), "nap", nap, g_free);
	g_signal_connect_swapped(element, "handoff", G_CALLBACK(on_sleep), nap);
}

static void plant_burn(GstElement *element, int us)
{
	g_object_set(element, "signal-handoffs", TRUE, NULL);
	g_signal_connect_swapped(element, "handoff", G_CALLBACK(on_burn), GINT_TO_POINTER(us));
}

static GstPadProbeReturn add_regions(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info,
				     void *data G_GNUC_UNUSED)
{
	GstBuffer *buffer = info->data = gst_buffer_make_writable(info->data);
	gst_buffer_add_video_region_of_interest_meta(buffer, "traffic light", 0, 0, 8, 6);
	gst_video_region_of_interest_meta_add_param(
		gst_buffer_add_video_region_of_interest_meta(buffer, "person", 16, 12, 32, 24),
		gst_structure_new("detection", "confidence", G_TYPE_DOUBLE, 0.875, NULL));
	return GST_PAD_PROBE_OK;
}

static void plant_regions(GstElement *element, int unused G_GNUC_UNUSED)
{
	g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "sink");
	gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, add_regions, NULL, NULL);
}

/* GStreamer 1.24 brought this library, whose headers the build may lack. */
static void *analytics_function(const char *name)
{
	void *library = dlopen("libgstanalytics-1.0.so.0", RTLD_NOW);
	if (!library)
		exit(EXIT_UNAVAILABLE);
	return dlsym(library, name);
}

static GstPadProbeReturn add_object(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info,
				    void *data G_GNUC_UNUSED)
{
	void *(*add_meta)(GstBuffer *) =
		analytics_function("gst_buffer_add_analytics_relation_meta");
	gboolean (*add)(void *, GQuark, int, int, int, int, float, void *) =
		analytics_function("gst_analytics_relation_meta_add_od_mtd");
	info->data = gst_buffer_make_writable(info->data);
	void *meta = add_meta(info->data), *item[2];
	add(meta, g_quark_from_string("cat"), 16, 12, 32, 24, 0.5F, item);
	add(meta, g_quark_from_string("dog"), 0, 0, 8, 6, 0.25F, item);
	return GST_PAD_PROBE_OK;
}

static void plant_objects(GstElement *element, int unused G_GNUC_UNUSED)
{
	analytics_function("gst_buffer_add_analytics_relation_meta");
	g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "sink");
	gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, add_object, NULL, NULL);
}

static void on_buffer(GAsyncQueue *seen)
{
	g_async_queue_push(seen, seen);
}

static void await_buffers(GAsyncQueue *seen)
{
	for (int i = 0; i < 3; i++)
		g_async_queue_pop(seen);
}

static GstPadProbeReturn on_push(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info G_GNUC_UNUSED,
				 void *seen)
{
	on_buffer(seen);
	return GST_PAD_PROBE_OK;
}

/* A new pad of @tee, once it has pushed to nobody. */
static GstPad *request_busy_pad(GstElement *tee)
{
	g_autoptr(GAsyncQueue) seen = g_async_queue_new();
	GstPad *pad = gst_element_request_pad_simple(tee, "src_%u");
	gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, on_push, g_async_queue_ref(seen),
			  (GDestroyNotify)g_async_queue_unref);
	await_buffers(seen);
	return pad;
}

/*
 * Gives a tee one branch after another, and then ends the stream. Each branch gets its buffers
 * before gst_pad_link() returns, which is before tracers are told of the link.
 */
static void churn(GstElement *tee, int times)
{
	for (int i = 0; i < times; i++) {
		GAsyncQueue *seen = g_async_queue_new();
		GstElement *branch = gst_parse_bin_from_description(
			"queue ! fakesink name=guest async=false signal-handoffs=true", TRUE, NULL);
		g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(branch), "guest");
		g_signal_connect_swapped(sink, "handoff", G_CALLBACK(on_buffer), seen);
		gst_bin_add(GST_BIN(pipeline), branch);
		gst_element_set_state(branch, GST_STATE_PLAYING);
		g_autoptr(GstPad) inlet = gst_element_get_static_pad(branch, "sink");
		g_autoptr(GstPad) outlet = request_busy_pad(tee);
		g_signal_connect_swapped(inlet, "linked", G_CALLBACK(await_buffers), seen);
		gst_pad_link(outlet, inlet);

		gst_element_release_request_pad(tee, outlet);
		gst_element_set_state(branch, GST_STATE_NULL);
		gst_bin_remove(GST_BIN(pipeline), branch);
		g_async_queue_unref(seen);
	}
	gst_element_send_event(pipeline, gst_event_new_eos());
}

/* A compositor that sleeps on a device for each frame. */
static void plant_device(GstElement *mixer, int us)
{
	g_object_set(mixer, "emit-signals", TRUE, NULL);
	g_signal_connect_swapped(mixer, "samples-selected", G_CALLBACK(g_usleep),
				 GINT_TO_POINTER(us));
}

static GstPadProbeReturn lose_packet(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info G_GNUC_UNUSED,
				     void *every)
{
	static int count;
	return ++count % GPOINTER_TO_INT(every) ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
}

static void plant_loss(GstElement *element, int every)
{
	g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "sink");
	gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, lose_packet, GINT_TO_POINTER(every),
			  NULL);
}

/* The application's own threads, each at one end of the pipeline. */
struct end {
	GstElement *element;
	int us;
	GThread *thread;
};

static GSList *ends;
static int staleness_us;

static void start_end(GThreadFunc run, GstElement *element, int us)
{
	struct end *end = g_new(struct end, 1);
	*end = (struct end){ element, us };
	end->thread = g_thread_new("application", run, end);
	ends = g_slist_prepend(ends, end);
}

static void finish_end(void *data)
{
	struct end *end = data;
	g_thread_join(end->thread);
	g_free(end);
}

static bool take_sample(GstElement *appsink, int us)
{
	g_autoptr(GstSample) sample = NULL;
	g_signal_emit_by_name(appsink, "pull-sample", &sample);
	if (sample)
		on_sleep(&(struct nap){ GST_OBJECT_NAME(appsink), us });
	return sample;
}

static void *run_consumer(void *data)
{
	const struct end *end = data;
	while (take_sample(end->element, end->us))
		continue;
	return NULL;
}

static void consume(GstElement *appsink, int us)
{
	start_end(run_consumer, appsink, us);
}

static GstFlowReturn on_new_sample(GstElement *appsink, void *us)
{
	take_sample(appsink, GPOINTER_TO_INT(us));
	return GST_FLOW_OK;
}

static void consume_in_callback(GstElement *appsink, int us)
{
	g_object_set(appsink, "emit-signals", TRUE, NULL);
	g_signal_connect(appsink, "new-sample", G_CALLBACK(on_new_sample), GINT_TO_POINTER(us));
}

/* Frames of the appsrc's caps, as many as its num-buffers, stamped with the time of capture. */
static void *run_producer(void *data)
{
	const struct end *end = data;
	g_autoptr(GstCaps) caps = NULL;
	int count;
	GstVideoInfo format;
	g_object_get(end->element, "caps", &caps, "num-buffers", &count, NULL);
	gst_video_info_from_caps(&format, caps);
	g_usleep(staleness_us);
	gint64 due_us = g_get_monotonic_time();
	for (int i = 0; i < count; i++, due_us += end->us) {
		gint64 early_us = due_us - g_get_monotonic_time();
		g_usleep(MAX(early_us, 0));
		g_autoptr(GstBuffer) frame = gst_buffer_new_allocate(NULL, format.size, NULL);
		gst_buffer_memset(frame, 0, i, format.size);
		GST_BUFFER_OFFSET(frame) = i;
		GstClockTime now = gst_element_get_current_running_time(end->element);
		if (GST_CLOCK_TIME_IS_VALID(now))
			GST_BUFFER_PTS(frame) = now - MIN(now, staleness_us * GST_USECOND);
		GstFlowReturn result;
		g_signal_emit_by_name(end->element, "push-buffer", frame, &result);
	}
	g_signal_emit_by_name(end->element, "end-of-stream", &(GstFlowReturn){ 0 });
	return NULL;
}

static void produce(GstElement *appsrc, int interval_us)
{
	start_end(run_producer, appsrc, interval_us);
}

static void make_stale(GstElement *element G_GNUC_UNUSED, int us)
{
	staleness_us = us;
}

static void announce_port(GstElement *element, int unused G_GNUC_UNUSED)
{
	int port = 0;
	if (element)
		g_object_get(element, "port", &port, NULL);
	printf("port %d\n", port);
	fflush(stdout);
}

/* Ends the stream when the program's input ends. */
static void serve(GstElement *element, int unused)
{
	announce_port(element, unused);
	while (getchar() != EOF)
		continue;
	gst_element_send_event(pipeline, gst_event_new_eos());
}

static void await_end(void)
{
	g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
	g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
		bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
	if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
		g_autofree char *text = gst_structure_to_string(gst_message_get_structure(message));
		g_printerr("%s\n", text);
		exit(1);
	}
}

/* Lets the stream end, rests, and plays it again. */
static void replay(GstElement *element G_GNUC_UNUSED, int rest_us)
{
	await_end();
	g_usleep(rest_us);
	gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0);
}

static void preroll(GstElement *element G_GNUC_UNUSED, int us)
{
	gst_element_set_state(pipeline, GST_STATE_PAUSED);
	gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
	g_usleep(us);
}

/* Exits at the end of the stream without stopping anything. */
static void abandon(GstElement *element G_GNUC_UNUSED, int unused G_GNUC_UNUSED)
{
	await_end();
	exit(0);
}

static const struct {
	const char *name;
	GstState state; /* in which it is done */
	void (*act)(GstElement *element, int number);
} actions[] = {
	{ "sleep", GST_STATE_NULL, plant_sleep },
	{ "burn", GST_STATE_NULL, plant_burn },
	{ "regions", GST_STATE_NULL, plant_regions },
	{ "preroll", GST_STATE_NULL, preroll },
	{ "churn", GST_STATE_PLAYING, churn },
	{ "replay", GST_STATE_PLAYING, replay },
	{ "objects", GST_STATE_NULL, plant_objects },
	{ "abandon", GST_STATE_PLAYING, abandon },
	{ "device", GST_STATE_NULL, plant_device },
	{ "lose", GST_STATE_NULL, plant_loss },
	{ "consume", GST_STATE_PLAYING, consume },
	{ "callback", GST_STATE_NULL, consume_in_callback },
	{ "produce", GST_STATE_PLAYING, produce },
	{ "stale", GST_STATE_NULL, make_stale },
	{ "serve", GST_STATE_PLAYING, serve },
	{ "announce", GST_STATE_PLAYING, announce_port },
};

static void act(char **words, GstState state)
{
	for (; *words; words++) {
		g_auto(GStrv) parts = g_strsplit_set(*words, "=,", 3);
		g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), parts[1]);
		for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
			if (actions[i].state == state && !strcmp(actions[i].name, parts[0]))
				actions[i].act(element, parts[2] ? atoi(parts[2]) : 0);
		}
	}
}

int main(int argc, char **argv)
{
	gst_init(NULL, NULL);
	tracer_factories = gst_tracer_factory_get_list();
	g_autoptr(GError) error = NULL;
	if (argc < 2 || !(pipeline = gst_parse_launch(argv[1], &error)) || error) {
		g_printerr("%s\n", error ? error->message : "expected a pipeline");
		return 2;
	}
	act(argv + 2, GST_STATE_NULL);
	gst_element_set_state(pipeline, GST_STATE_PLAYING);
	act(argv + 2, GST_STATE_PLAYING);
	await_end();
	g_slist_free_full(ends, finish_end);
	gst_element_set_state(pipeline, GST_STATE_NULL);
	gst_object_unref(pipeline);
	gst_deinit();
	return 0;
}
