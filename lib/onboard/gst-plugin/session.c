#include "onboard/gst-plugin/session.h"

#include "onboard/gst-plugin/appsink.h"
#include "onboard/gst-plugin/flow.h"
#include "onboard/gst-plugin/live.h"
#include "onboard/gst-plugin/periodic.h"
#include "onboard/gst-plugin/probes.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static GstTracer *carrier;
static pid_t owner;
static atomic_bool is_begun, is_ended;

/* As GstShark does in its folder; else where GStreamer puts graphs. The file has the graph too. */
static void write_graph(GstElement *pipeline)
{
	const char *location = settings_location();
	g_autofree char *folder = location ? g_build_filename(location, "graphic", NULL)
					   : g_strdup(g_getenv("GST_DEBUG_DUMP_DOT_DIR"));
	if (!folder || !*folder)
		return;
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *stamp = g_date_time_format(now, "%F_%H-%M-%S");
	g_autofree char *name = g_strdelimit(gst_element_get_name(pipeline), "/", '_');
	g_autofree char *path = g_strdup_printf("%s/%s_%s.dot", folder, name, stamp);
	g_autofree char *dot =
		gst_debug_bin_to_dot_data(GST_BIN(pipeline), GST_DEBUG_GRAPH_SHOW_ALL);
	g_autoptr(GError) error = NULL;
	g_mkdir_with_parents(folder, 0777); /* writing the file reports a failure */
	if (dot && !g_file_set_contents(path, dot, -1, &error))
		complain("%s", error->message);
}

/* The tracer's thread runs while GST_TRACERS is still being read, so it waits for an element. */
static void on_sample(void)
{
	if (is_begun && !is_ended)
		periodic_poll();
}

static void on_window(bool opens)
{
	live_offer(opens);
	if (!is_begun || is_ended)
		return;
	if (opens)
		graph_declare_again();
	int64_t now_ns = periodic_cut();
	g_autofree char *version = gst_version_string();
	/* Not handed over, so that it comes before the totals that it stands on. */
	if (opens)
		RECORD(WINDOW, now_ns, GSTREC_VERSION, settings.tracers, output_text(version));
}

static void begin(void)
{
	g_autofree char *version = gst_version_string();
	RECORD_SAFELY(START, bpt_now(), GSTREC_VERSION, settings.tracers, output_text(version));
	periodic_poll();
}

static bool is_pipeline(GstElement *object)
{
	return GST_IS_BIN(object) && !GST_OBJECT_PARENT(object);
}

static void before_change(HOOK, GstElement *object, GstStateChange change)
{
	if (change == GST_STATE_CHANGE_READY_TO_PAUSED ||
	    change == GST_STATE_CHANGE_PAUSED_TO_PLAYING) {
		if (!atomic_exchange(&is_begun, true))
			begin();
		probe_settings(graph_element(object), object);
	}
	struct traced_element *element = graph_find_element(object);
	if (!element)
		return;
	if (change == GST_STATE_CHANGE_PAUSED_TO_PLAYING) {
		graph_declare_pads(object);
		if (is_pipeline(object) && settings.tracers & GSTREC_GRAPHIC)
			write_graph(object);
		counter_set(&element->playing_ns, bpt_now());
	} else if (change == GST_STATE_CHANGE_PLAYING_TO_PAUSED) {
		counter_set(&element->playing_ns, NOT_PLAYING);
	} else if (change == GST_STATE_CHANGE_PAUSED_TO_READY && is_pipeline(object)) {
		periodic_finish(); /* while its threads are still there */
	} else if (change == GST_STATE_CHANGE_READY_TO_NULL ||
		   change == GST_STATE_CHANGE_READY_TO_PAUSED) {
		appsink_empty(element);
	}
}

static void after_change(HOOK, GstElement *object, GstStateChange change,
			 GstStateChangeReturn result)
{
	struct traced_element *element = graph_find_element(object);
	if (element && is_pipeline(object) && result != GST_STATE_CHANGE_FAILURE &&
	    GST_STATE_TRANSITION_CURRENT(change) != GST_STATE_TRANSITION_NEXT(change))
		RECORD_SAFELY(STATE, bpt_now(), element->id, GST_STATE_TRANSITION_NEXT(change));
}

static void end(void)
{
	if (getpid() != owner || atomic_exchange(&is_ended, true))
		return;
	if (is_begun)
		graph_record_totals(bpt_now());
	output_stop();
}

static void at_exit(void)
{
	if (getpid() == owner && is_begun && !is_ended)
		periodic_finish();
	end();
}

static void start(GstTracer *tracer)
{
	owner = getpid();
	if (!output_start(on_sample, on_window))
		return;
	carrier = tracer;
	live_set_path(g_getenv("BOARDPROF_GST_LIVE"));
	graph_init();
	flow_register_hooks(tracer);
	gst_tracing_register_hook(tracer, "element-change-state-pre", G_CALLBACK(before_change));
	gst_tracing_register_hook(tracer, "element-change-state-post", G_CALLBACK(after_change));
	atexit(at_exit);
}

void session_join(GstTracer *tracer, const char *name, const char *params)
{
	/* It makes a tracer just to describe it. */
	if (g_str_has_prefix(program_invocation_short_name, "gst-inspect"))
		return;
	if (settings_add(name, params) && !owner)
		start(tracer);
}

void session_leave(GstTracer *tracer)
{
	if (tracer == carrier)
		end();
}
