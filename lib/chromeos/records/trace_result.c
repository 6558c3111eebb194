#include "chromeos/records/trace_result.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/apitrace/scan.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <time.h>

#define STAMP_LENGTH 15
#define FOUR_DIGITS "[0-9][0-9][0-9][0-9]"
#define STAMP_PATTERN "." FOUR_DIGITS FOUR_DIGITS "-" FOUR_DIGITS "[0-9][0-9]*"
#define LONGEST_REPLAY_S 1e9

/* The trailer's keys that become labels. */
static const struct {
	const char *key, *name, *grouping;
} labels[] = {
	{ "CMD", "CMD", "apitrace" },
	{ "DELAY", "DELAY", "harvest" },
	{ "TIMEOUT", "TIMEOUT", "harvest" },
#define GL(name)                                                                                   \
	{                                                                                          \
		"OpenGL " name " string", name, "glxinfo"                                          \
	}
	GL("vendor"),
	GL("renderer"),
	GL("version"),
	GL("shading language version"),
	GL("core profile version"),
	GL("core profile shading language version"),
	GL("ES profile version"),
	GL("ES profile shading language version"),
};

static const char *const environments[] = { "UNKNOWN", "HOST",	"TERMINA", "CROSTINI", "STEAM",
					    "ARC",     "ARCVM", "CROUTON", "CROSVM" };

/* The last ".YYYYMMDD-HHMMSS" of a base name, without the dot; or NULL. */
static char *find_stamp(const char *name)
{
	for (const char *at = strchr(name, '\0'); at-- > name;)
		if (!fnmatch(STAMP_PATTERN, at, 0))
			return xstrndup(at + 1, STAMP_LENGTH);
	return NULL;
}

/* As local time, with the offset that held on that day. */
static bool parse_stamp(const char *stamp, time_t *time)
{
	struct tm tm = { .tm_isdst = -1 };
	const char *rest = strptime(stamp, "%Y%m%d-%H%M%S", &tm);
	int day = tm.tm_mday, year = tm.tm_year + 1900;
	*time = mktime(&tm);
	return rest && !*rest && tm.tm_mday == day && year >= 1970 && year < 9000;
}

/* FNV-1a, with the final NUL. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	while (*text++);
	return hash;
}

/* Stem and stamp alone are the same for two devices that began in one second, so a hash of what
 * tells runs apart follows. The same file always gets the same id. */
static char *make_id(const char *user, const char *name, const char *stamp, const char *machine,
		     const struct apitrace_facts *facts)
{
	const char *parts[] = { name, text_or(machine, ""), strbuf_text(&facts->trailer),
				facts->rendered[facts->rendered_count - 1].line };
	uint64_t hash = UINT64_C(0xcbf29ce484222325);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		hash = hash_text(hash, parts[i]);
	return xasprintf("user/%s-%.*s-%s-%016" PRIx64, user, stamp ? (int)strcspn(name, ".") : 0,
			 name, text_or(stamp, ""), hash);
}

static void add_metric(struct json_object *result, const char *name, double value,
		       const char *units, bool larger_is_better)
{
	struct json_object *metric = jsonfile_append_object(result, "metrics");
	jsonfile_set_text(metric, "name", name);
	json_object_object_add(metric, "value", json_object_new_double(value));
	jsonfile_set_text(metric, "units", units);
	json_object_object_add(metric, "largerIsBetter", json_object_new_boolean(larger_is_better));
}

static void add_labels(struct json_object *result, const struct apitrace_facts *facts)
{
	for (size_t i = 0; i < facts->key_count; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(labels); j++) {
			if (strcmp(facts->keys[i].key, labels[j].key))
				continue;
			struct json_object *label = jsonfile_append_object(result, "labels");
			jsonfile_set_text(label, "name", labels[j].name);
			jsonfile_set_text(label, "value", facts->keys[i].value);
			jsonfile_set_text(label, "grouping", labels[j].grouping);
		}
	}
}

static const char *find_environment(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(environments); i++)
		if (!strcasecmp(name, environments[i]))
			return environments[i];
	return NULL;
}

static void fill_result(struct json_object *result, const char *path,
			const struct apitrace_facts *facts,
			const struct trace_result_options *options, struct strlist *warnings)
{
	const struct apitrace_rendered *rendered = &facts->rendered[facts->rendered_count - 1];
	const char *machine =
		text_or(options->machine, apitrace_trailer_value(facts, "MACHINE_NAME"));
	AUTO_FREE char *stamp = find_stamp(path_base(path));
	AUTO_FREE char *id = make_id(options->user, path_base(path), stamp, machine, facts);
	AUTO_FREE char *source = xasprintf("user/%s", options->user);
	time_t start;

	record_set_id(result, "id", id);
	if (stamp && parse_stamp(stamp, &start)) {
		record_set_time(result, "startTime", start);
		record_set_time(result, "endTime", start + (int64_t)rendered->seconds);
	} else if (stamp) {
		strlist_addf(warnings, "%s: %s is no date and time, so the times are left out",
			     path, stamp);
	}
	record_set_id(result, "machine", machine);
	if (!text_is_empty(options->software))
		record_set_id(result, "softwareConfig", options->software);
	jsonfile_set_text(result, "executionEnvironment",
			  find_environment(apitrace_trailer_value(facts, "EXEC_ENV")));
	jsonfile_set_text(result, "invocationSource", source);
	jsonfile_set_text(result, "commandLine", apitrace_trailer_value(facts, "CMD"));
	jsonfile_set_text(result, "benchmark", "apitrace");
	record_set_id(result, "trace", apitrace_trailer_value(facts, "TRACE_ID"));
	add_metric(result, "frame_count", rendered->frames, "frames", false);
	add_metric(result, "duration", rendered->seconds, "seconds", false);
	add_metric(result, "frame_rate", rendered->fps, "fps", true);
	jsonfile_set_text(result, "primaryMetricName", "frame_rate");
	add_labels(result, facts);
}

static struct error *add_result(struct json_object *list, const char *path,
				const struct trace_result_options *options,
				struct strlist *warnings)
{
	struct apitrace_facts facts;
	TRY(apitrace_overview(path, NULL, &facts));
	double seconds =
		facts.rendered_count ? facts.rendered[facts.rendered_count - 1].seconds : -1;
	struct error *err = NULL;
	if (seconds >= 0 && seconds < LONGEST_REPLAY_S) {
		strlist_add_all(warnings, &facts.warnings);
		fill_result(jsonfile_append_object(list, "value"), path, &facts, options, warnings);
	} else {
		err = error_new("%s: no usable \"Rendered\" line: %s", path,
				text_or(facts.error_line, "the replay did not finish"));
	}
	apitrace_facts_deinit(&facts);
	return err;
}

struct error *trace_results_describe(const struct strlist *paths,
				     const struct trace_result_options *options,
				     struct strlist *warnings, struct json_object **out)
{
	AUTO(json_object) *list = json_object_new_object();
	for (size_t i = 0; i < paths->count; i++) {
		const char *path = paths->items[i];
		AUTO(error) *err = add_result(list, path, options, warnings);
		TRY(interrupt_check());
		if (err && (paths->count == 1 || access(path, R_OK)))
			return TAKE(err);
		if (err)
			strlist_addf(warnings, "%s; skipped", err->message);
	}
	if (!jsonfile_member(list, "value"))
		return error_new("none of the %zu profiles has a result", paths->count);
	*out = TAKE(list);
	return NULL;
}
