#include "onboard/gst-plugin/output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define SAMPLE_MS 50
#define UNBUFFERED_MS 5
#define RING_BYTES (4 << 20)
#define MAX_RING_BYTES (1 << 30)

struct bpt_type *output_types[GSTREC_KINDS];
bool output_logs;

static struct bpt_tracer *tracer;
static GstDebugCategory *log_category;
static void (*sample_function)(void);
static void (*window_function)(bool opens);

struct handed {
	const struct bpt_type *type;
	uint32_t track;
	unsigned count;
	int64_t time_ns;
	uint64_t values[BPT_MAX_VALUES];
};

static GMutex handed_lock;
static GArray *handed; /* NULL once stopped */

void output_hand_over(const struct bpt_type *type, uint32_t track, int64_t time_ns,
		      const uint64_t *values, unsigned count)
{
	struct handed record = { type, track, count, time_ns };
	memcpy(record.values, values, count * sizeof(*values));
	g_mutex_lock(&handed_lock);
	if (handed && bpt_is_on(type))
		g_array_append_val(handed, record);
	g_mutex_unlock(&handed_lock);
}

static void record_handed(void)
{
	g_mutex_lock(&handed_lock);
	for (unsigned i = 0; i < handed->len; i++) {
		const struct handed *record = &g_array_index(handed, struct handed, i);
		bpt_record(record->type, record->track, record->time_ns, record->values,
			   record->count);
	}
	g_array_set_size(handed, 0);
	g_mutex_unlock(&handed_lock);
}

static void on_sample(void *data G_GNUC_UNUSED)
{
	sample_function();
	record_handed();
}

static void on_window(void *data G_GNUC_UNUSED, bool opens)
{
	window_function(opens);
	record_handed();
}

/* "" for no file. */
static char *choose_path(void)
{
	const char *named = g_getenv("BOARDPROF_OUTPUT"), *location = settings_location();
	if (named)
		return g_strdup(named);
	if (g_getenv("GST_SHARK_CTF_DISABLE"))
		return g_strdup("");
	if (location && strstr(location, "://")) {
		complain("%s is not a folder, and is ignored", location);
	} else if (location) {
		g_mkdir_with_parents(location, 0777); /* opening the file reports a failure */
		return g_build_filename(location, "gstreamer.bpt", NULL);
	}
	char *path = g_strdup_printf("gstreamer-%d.bpt", (int)getpid());
	complain("writing %s; BOARDPROF_OUTPUT chooses another name", path);
	return path;
}

static void choose_buffering(struct bpt_options *options)
{
	const char *text = g_getenv("GST_SHARK_FILE_BUFFERING");
	guint64 bytes;
	if (!text)
		return;
	if (!g_ascii_string_to_unsigned(text, 10, 0, MAX_RING_BYTES, &bytes, NULL))
		complain(
			"GST_SHARK_FILE_BUFFERING is ignored: expected 0 to %d bytes, found \"%s\"",
			MAX_RING_BYTES, text);
	else if (bytes)
		options->ring_bytes = MAX(bytes, RING_BYTES);
	else
		options->interval_ms = options->sample_ms = UNBUFFERED_MS;
}

bool output_start(void (*sample)(void), void (*window)(bool opens))
{
	g_autofree char *path = choose_path();
	struct bpt_options options = {
		.size = sizeof(options),
		.output = path,
		.producer = GSTREC_PRODUCER,
		.ring_bytes = RING_BYTES,
		.policy = BPT_DROP_NEWEST,
		.sample_ms = SAMPLE_MS,
		.sample = on_sample,
		.window = on_window,
	};
	choose_buffering(&options);
	sample_function = sample;
	window_function = window;
	handed = g_array_new(FALSE, FALSE, sizeof(struct handed));
	GST_DEBUG_CATEGORY_GET(log_category, "GST_TRACER");
	output_logs =
		log_category && gst_debug_category_get_threshold(log_category) >= GST_LEVEL_TRACE;

	tracer = bpt_create();
#define REGISTER(kind, name, fields)                                                               \
	output_types[GSTREC_##kind] = bpt_register(tracer, name, fields);
	GSTREC_TYPES(REGISTER)
	int error = tracer ? -bpt_start(tracer, &options) : ENOMEM;
	if (error)
		complain("not tracing: %s: %s", path, g_strerror(error));
	return !error;
}

/* The tracer itself stays, since streaming threads may outlive this. */
void output_stop(void)
{
	bpt_stop(tracer);
	g_mutex_lock(&handed_lock);
	g_clear_pointer(&handed, g_array_unref);
	g_mutex_unlock(&handed_lock);
}

uint32_t output_text(const char *text)
{
	return bpt_intern(tracer, text);
}

void output_log(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	gst_debug_log_valist(log_category, GST_LEVEL_TRACE, "", "", 0, NULL, format, args);
	va_end(args);
}
