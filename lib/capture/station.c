#include "capture/station.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"

#define DEFAULT_TIMEOUT_S 900

int64_t station_timeout_ns(const struct station *station)
{
	const struct profiler_config *profiler = station->profiler;
	int64_t default_s = DEFAULT_TIMEOUT_S + (int64_t)profiler->duration_s;
	return (profiler->timeout_s ? profiler->timeout_s : default_s) * NS_PER_S;
}

static struct error *add_tool(struct station *station, const char *local, const char *remote)
{
	struct tool *tool = ARRAY_PUSH(station->tools, station->tool_count);
	tool->path = xstrdup(remote);
	tool->upload =
		(struct upload){ .path = tool->path, .force = station->options.reinstall_tools };
	return payload_open(local, &tool->upload.payload);
}

char *station_tool_dir(const struct station *station)
{
	const struct profiler_config *profiler = station->profiler;
	return profiler->local_tools ? path_dir(text_or(profiler->target_tools, "")) : NULL;
}

static struct error *list_tools(struct station *station)
{
	const char *local = station->profiler->local_tools;
	const char *remote = text_or(station->profiler->target_tools, "./");
	if (!local)
		return NULL;
	AUTO_FREE char *dir = station_tool_dir(station);
	if (!path_is_dir(local)) {
		AUTO_FREE char *inside = path_join(dir, path_base(local));
		return add_tool(station, local, text_ends_with(remote, "/") ? inside : remote);
	}
	STRLIST(names);
	TRY(path_list(local, &names));
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *from = path_join(local, names.items[i]);
		AUTO_FREE char *to = path_join(dir, names.items[i]);
		if (!path_is_dir(from))
			TRY(add_tool(station, from, to));
	}
	return NULL;
}

struct error *station_create(struct tenant *tenant, const struct device_config *device,
			     const char *name, const struct station_options *options,
			     struct station **out)
{
	static const struct profiler_config defaults;
	AUTO(station) *station = xcalloc(1, sizeof(*station));
	station->profiler = device->profile.profiler ? device->profile.profiler : &defaults;
	station->control = &device->profile.control;
	station->options = *options;
	TRY(lease_create(tenant, device, name, &station->lease));
	station->lease->lost = error_prefix(list_tools(station), "localProfAppPath");
	*out = TAKE(station);
	return NULL;
}

void station_destroy(struct station *station)
{
	if (!station)
		return;
	lease_destroy(station->lease);
	for (size_t i = 0; i < station->tool_count; i++) {
		payload_destroy(station->tools[i].upload.payload);
		free(station->tools[i].path);
	}
	free(station->tools);
	readings_deinit(&station->pinned);
	strlist_deinit(&station->uncleaned);
	free(station->trace_path);
	free(station);
}

static struct error *equip(struct station *station)
{
	for (size_t i = 0; i < station->tool_count; i++) {
		TRY(upload_run(station->lease, &station->tools[i].upload));
		station->tools[i].upload.force = false;
	}
	return control_pin(station->lease, station->control, &station->pinned);
}

struct error *station_prepare(struct station *station, const struct trace *trace)
{
	struct lease *lease = station->lease;
	if (station->equipped_generation != lease->generation)
		TRY(equip(station));
	station->equipped_generation = lease->generation;
	if (!trace || station->staged_generation == lease->generation)
		return NULL;

	if (!station->trace) {
		station->trace = trace;
		station->trace_path = xasprintf("%s/%s", lease->trace_dir, trace->name);
		station->trace_upload = (struct upload){ trace->payload, station->trace_path,
							 station->options.always_copy_traces };
	}
	TRY(upload_run(lease, &station->trace_upload));
	station->trace_upload.force = false;
	station->staged_generation = lease->generation;
	return NULL;
}

struct staging {
	struct station *station;
	const struct trace *trace;
};

static struct error *try_stage(void *context)
{
	const struct staging *staging = context;
	return station_prepare(staging->station, staging->trace);
}

struct error *station_stage(struct station *station, const struct trace *trace)
{
	struct error *err =
		lease_persist(station->lease, try_stage, &(struct staging){ station, trace });
	progress_end(station->lease->progress);
	return err;
}

static void write_deletion(const struct station *station, struct strbuf *script)
{
	strbuf_adds(script, "rm -f ");
	shell_add_word(script, station->trace_path);
	strbuf_addc(script, '\n');
}

static struct error *try_delete(void *context)
{
	const struct station *station = context;
	STRBUF(script);
	write_deletion(station, &script);
	return board_run(station->lease->board, script.data, NULL);
}

/* After Ctrl-C it falls to the keeper, which first ends any upload or replay of the trace. */
static struct error *delete_trace(struct station *station)
{
	struct error *err = interrupt_check();
	if (!err && station->staged_generation)
		err = lease_persist(station->lease, try_delete, station);
	if (err && err->kind == ERROR_INTERRUPTED)
		write_deletion(station, &station->lease->farewell);
	return error_prefix(err, "deleting %s", station->trace_path);
}

struct error *station_unstage(struct station *station)
{
	bool may_be_there = station->staged_generation || station->trace_upload.lanes;
	struct error *err = NULL;
	if (may_be_there && !station->profiler->keep_trace_on_target &&
	    !station->trace_upload.is_original && !station->lease->lost)
		err = delete_trace(station);
	station->trace_upload = (struct upload){ 0 };
	station->trace = NULL;
	station->staged_generation = 0;
	free(TAKE(station->trace_path));
	return err;
}
