#include "onboard/gst-plugin/settings.h"

#include "base/clock.h"

#include <string.h>

#define ALL_TRACERS ((1U << TRACER_COUNT) - 1)
#define OBSERVERS (ALL_TRACERS & ~GSTREC_NUMERATOR)
#define DEFAULT_TRACERS (OBSERVERS & ~(GSTREC_BUFFERS | GSTREC_DETECTIONS))
#define MIN_PERIOD_S 0.1
#define MAX_PERIOD_S 86400

const char *const tracer_names[TRACER_COUNT] = {
	"proctime",   "interlatency", "scheduletime", "framerate",     "bitrate",
	"queuelevel", "bufferdrop",   "cpuusage",     "threadmonitor", "graphic",
	"buffer",     "detections",   "numerator",
};

struct plugin_settings settings = { .shortest_period_ns = MAX_PERIOD_S * NS_PER_S };

static struct {
	int64_t period_ns;
	GSList *filters; /* of GRegex: one must match */
} chosen[TRACER_COUNT];

/* One entry of GST_TRACERS. */
struct tracer_request {
	unsigned tracers;
	int64_t period_ns;
	GPtrArray *filters;
};

static unsigned tracers_named(const char *name)
{
	for (unsigned i = 0; i < TRACER_COUNT; i++) {
		if (!strcmp(name, tracer_names[i]))
			return 1U << i;
	}
	if (!strcmp(name, "default") || !strcmp(name, PLUGIN_NAME))
		return DEFAULT_TRACERS;
	return strcmp(name, "all") ? 0 : OBSERVERS;
}

/* Each of these returns NULL, or what is wrong. */

static char *read_tracers(struct tracer_request *request, const char *value)
{
	g_auto(GStrv) names = g_strsplit(value, "+", -1);
	request->tracers = 0;
	for (char **name = names; *name && tracers_named(*name); name++) {
		request->tracers |= tracers_named(*name);
		if (!name[1])
			return NULL;
	}
	GString *known = g_string_new("expected default, all");
	for (unsigned i = 0; i < TRACER_COUNT; i++)
		g_string_append_printf(known, ", %s", tracer_names[i]);
	return g_string_free(g_string_append(known, ", or several joined by +"), FALSE);
}

static char *read_period(struct tracer_request *request, const char *value)
{
	char *end;
	double seconds = g_ascii_strtod(value, &end);
	if (*end || !(seconds >= MIN_PERIOD_S && seconds <= MAX_PERIOD_S))
		return g_strdup("expected seconds, from " G_STRINGIFY(
			MIN_PERIOD_S) " to " G_STRINGIFY(MAX_PERIOD_S));
	request->period_ns = (int64_t)(seconds * NS_PER_S);
	return NULL;
}

static char *read_filter(struct tracer_request *request, const char *value)
{
	g_autoptr(GError) error = NULL;
	GRegex *filter = g_regex_new(value, G_REGEX_RAW, 0, &error);
	if (!filter)
		return g_strdup(error->message);
	g_ptr_array_add(request->filters, filter);
	return NULL;
}

static const struct {
	const char *key;
	char *(*read)(struct tracer_request *request, const char *value);
} parameters[] = {
	{ "tracers", read_tracers },
	{ "period", read_period },
	{ "filter", read_filter },
};

static char *read_parameter(struct tracer_request *request, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, "=", 2);
	for (size_t i = 0; g_strv_length(parts) == 2 && i < G_N_ELEMENTS(parameters); i++) {
		if (strcmp(g_strstrip(parts[0]), parameters[i].key))
			continue;
		char *value = g_strstrip(parts[1]);
		size_t length = strlen(value);
		if (length >= 2 && value[0] == '"' && value[length - 1] == '"') {
			value[length - 1] = '\0';
			value++;
		}
		return parameters[i].read(request, value);
	}
	return g_strdup("expected tracers=, period= or filter=");
}

static void grant(const struct tracer_request *request)
{
	for (unsigned i = 0; i < TRACER_COUNT; i++) {
		if (!(request->tracers & 1U << i))
			continue;
		chosen[i].period_ns = request->period_ns;
		for (unsigned j = 0; j < request->filters->len; j++)
			chosen[i].filters = g_slist_prepend(
				chosen[i].filters, g_regex_ref(request->filters->pdata[j]));
	}
	settings.tracers |= request->tracers;
	settings.shortest_period_ns = MIN(settings.shortest_period_ns, request->period_ns);
}

bool settings_add(const char *name, const char *params)
{
	g_autoptr(GPtrArray) filters =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
	struct tracer_request request = { tracers_named(name), NS_PER_S, filters };
	/* A comma separates only where a key follows, since a filter may hold one. */
	g_auto(GStrv) items =
		g_regex_split_simple(",(?=\\s*[\\w-]+\\s*=)", params ? params : "", G_REGEX_RAW, 0);
	g_autofree char *problem = NULL;
	for (char **item = items; *item && !problem; item++) {
		if ((problem = read_parameter(&request, *item)))
			complain("GST_TRACERS: %s is off: %s: %s", name, *item, problem);
	}
	if (!problem)
		grant(&request);
	return !problem;
}

int64_t settings_period_ns(enum gstrec_tracer tracer)
{
	return chosen[__builtin_ctz(tracer)].period_ns;
}

bool settings_has_filter(enum gstrec_tracer tracer)
{
	return chosen[__builtin_ctz(tracer)].filters;
}

unsigned settings_tracers_for(const char *element)
{
	/* A path needs all its steps. */
	unsigned tracers = GSTREC_INTERLATENCY;
	for (unsigned i = 0; i < TRACER_COUNT; i++) {
		bool matches = !chosen[i].filters;
		for (GSList *filter = chosen[i].filters; filter && !matches; filter = filter->next)
			matches = g_regex_match(filter->data, element, 0, NULL);
		tracers |= (unsigned)matches << i;
	}
	return tracers & settings.tracers;
}

const char *settings_location(void)
{
	const char *location = g_getenv("GST_SHARK_LOCATION");
	if (!location || !*location)
		location = g_getenv("HAILO_PROFILE_LOCATION");
	if (location && g_str_has_prefix(location, "file://"))
		location += strlen("file://");
	return location && *location ? location : NULL;
}
