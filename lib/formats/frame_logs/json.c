/* Frame times in JSON: gfxreconstruct's measurements, and CapFrameX's captures. */
#include "formats/frame_logs/measurements.h"

#include "base/clock.h"
#include "base/text.h"
#include "formats/format.h"
#include "io/jsonfile.h"

#include <inttypes.h>
#include <math.h>

#define MAX_BYTES (256 << 20)
#define BLOCK_BYTES (1 << 20)

static bool sniff(const char *head, size_t length)
{
	(void)length;
	return head[strspn(head, " \t\r\n")] == '{' && !strstr(head, "\"traceEvents\"") &&
	       (strstr(head, "\"frame_range\"") || strstr(head, "\"CaptureData\""));
}

static bool is_number(struct json_object *json)
{
	return json_object_is_type(json, json_type_int) ||
	       json_object_is_type(json, json_type_double);
}

static struct error *add_times(struct frame_log *log, struct json_object *owner, const char *key,
			       double unit_ns, uint64_t *untimed)
{
	struct json_object *times = jsonfile_member(owner, key);
	if (!json_object_is_type(times, json_type_array))
		return error_new("%s: expected an array of frame times", key);
	for (size_t i = 0; i < jsonfile_length(times); i++) {
		struct json_object *time = json_object_array_get_idx(times, i);
		double ns = is_number(time) ? json_object_get_double(time) * unit_ns : NAN;
		if (!(ns >= 0 && ns < 0x1p62))
			return error_new("%s[%zu]: expected a frame time, found %.40s", key, i,
					 json_object_to_json_string(time));
		if (ns < 1)
			++*untimed;
		else
			TRY(error_prefix(frame_log_add(log, llround(ns)), "%s[%zu]", key, i));
	}
	return NULL;
}

static struct error *read_capframex(struct json_object *root, struct frame_log *log,
				    uint64_t *untimed)
{
	struct json_object *runs = jsonfile_member(root, "Runs");
	for (size_t i = 0; i < jsonfile_length(runs); i++) {
		struct json_object *run = json_object_array_get_idx(runs, i);
		TRY(error_prefix(add_times(log, jsonfile_member(run, "CaptureData"),
					   "MsBetweenPresents", NS_PER_MS, untimed),
				 "Runs[%zu].CaptureData", i));
	}
	return log->count ? NULL : error_new("it holds no frames");
}

static struct error *read_measurements(struct json_object *root, struct frame_log *log,
				       uint64_t *untimed)
{
	struct json_object *range = jsonfile_member(root, "frame_range");
	struct json_object *ours = jsonfile_member(root, "boardprof");
	int version = json_object_get_int(jsonfile_member(ours, "version"));
	if (version > MEASUREMENTS_VERSION)
		return error_new("version %d is newer than this boardprof reads (%d): upgrade it",
				 version, MEASUREMENTS_VERSION);
	double start_s = json_object_get_double(jsonfile_member(range, "start_time_monotonic"));
	if ((log->monotonic = start_s > 0 && start_s < 1e9))
		log->first_ns = log->last_ns = llround(start_s * NS_PER_S);
	if (jsonfile_member(range, "frame_durations"))
		TRY(error_prefix(add_times(log, range, "frame_durations", 1, untimed),
				 "frame_range"));

	int64_t frames = json_object_get_int64(jsonfile_member(range, "frame_count"));
	double fps = json_object_get_double(jsonfile_member(range, "fps"));
	if (frames > 0)
		frame_log_add_trait(log, "frame count", xasprintf("%" PRId64, frames));
	const char *hash = jsonfile_text(ours, "trace_sha256");
	if (hash)
		frame_log_add_trait(log, "trace hash", xasprintf("%.*s", TRAIT_HASH_DIGITS, hash));
	if (log->count && !ours)
		return NULL;
	if (frames <= 0 || !(fps > 0 && isfinite(fps)))
		return error_new("frame_range: expected frame_durations, or fps and frame_count");
	log->stated = (struct stated_rate){ frames, fps };
	if (!log->count)
		log->why_untimed = "it gives only the frame rate of the whole replay";
	return NULL;
}

static struct error *read_json(struct capture_files *files, struct parts *parts)
{
	const char *name = input_name(files->input);
	STRBUF(text);
	for (size_t length = BLOCK_BYTES; length == BLOCK_BYTES;) {
		if (text.length >= MAX_BYTES)
			return error_new("%s is larger than the limit of %d MiB", name,
					 MAX_BYTES >> 20);
		TRY(input_read(files->input, strbuf_extend(&text, BLOCK_BYTES), BLOCK_BYTES,
			       &length));
		strbuf_truncate(&text, text.length - BLOCK_BYTES + length);
	}
	AUTO(json_object) *root = NULL;
	TRY(jsonfile_parse(name, text.data, &root));
	bool is_replay = jsonfile_member(root, "frame_range");
	struct frame_log *log = parts->frame_log =
		frame_log_create(is_replay ? "gfxreconstruct" : "CapFrameX");
	uint64_t untimed = 0;
	TRY(error_prefix((is_replay ? read_measurements : read_capframex)(root, log, &untimed),
			 "%s", name));
	parts_warn_of_untimed_frames(parts, name, untimed);
	return NULL;
}

const struct format frame_json_format = { PART_FRAMES, sniff, read_json };

static void add_texts(struct json_object *object, const char *key, const struct strlist *texts)
{
	struct json_object *array = json_object_new_array();
	for (size_t i = 0; i < texts->count; i++)
		json_object_array_add(array, json_object_new_string(texts->items[i]));
	json_object_object_add(object, key, array);
}

char *measurements_format(const struct measurements *measurements)
{
	AUTO(json_object) *root = json_object_new_object();
	struct json_object *range = jsonfile_add_object(root, "frame_range");
	AUTO_FREE char *fps = xasprintf("%.6f", measurements->fps);
	json_object_object_add(range, "fps", json_object_new_double_s(measurements->fps, fps));
	json_object_object_add(range, "frame_count",
			       json_object_new_int64((int64_t)measurements->frames));
	struct json_object *times = json_object_new_array();
	for (size_t i = 0; i < measurements->timed_count; i++)
		json_object_array_add(times, json_object_new_int64(measurements->timed[i].time_ns));
	json_object_object_add(range, "frame_durations", times);

	struct json_object *ours = jsonfile_add_object(root, "boardprof");
	json_object_object_add(ours, "version", json_object_new_int(MEASUREMENTS_VERSION));
	jsonfile_set_text(ours, "trace_sha256", measurements->trace_sha256);
	jsonfile_set_text(ours, "renderer", measurements->renderer);
	add_texts(ours, "commands", measurements->commands);
	add_texts(ours, "env", measurements->env);
	jsonfile_set_text(ours, "stderr", measurements->said);
	return jsonfile_format(root);
}
