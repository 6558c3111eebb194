/* Reads the files of our own plugin. gst-plugin/records.h says what they hold. */
#include "formats/format.h"

#include "formats/gst_plugin/corrections.h"
#include "formats/gst_plugin/loader.h"
#include "formats/tracer_file/rotated.h"

#include <inttypes.h>

static void loader_deinit(struct plugin_loader *loader)
{
	struct id_map *maps[] = { &loader->elements, &loader->pads, &loader->routes,
				  &loader->threads,  &loader->cpus, &loader->cpu_waits,
				  &loader->workers };
	for (size_t i = 0; i < ARRAY_SIZE(maps); i++) {
		names_deinit(&maps[i]->ids);
		free(maps[i]->items);
	}
	free(loader->kinds);
	free(loader->links);
	free(loader->dropped);
	pipeline_destroy(loader->pipeline);
}

static int by_time(const void *a, const void *b)
{
	const struct late_link *left = a, *right = b;
	return (left->at_ns > right->at_ns) - (left->at_ns < right->at_ns);
}

static void add_links(struct plugin_loader *loader)
{
	struct pipeline *pipeline = loader->pipeline;
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		if (!pipeline->pads[i]->element)
			element_adopt(pipeline_add_element(pipeline, UNNAMED), pipeline->pads[i]);
	}
	if (loader->link_count)
		qsort(loader->links, loader->link_count, sizeof(*loader->links), by_time);
	for (size_t i = 0; i < loader->link_count; i++) {
		const struct late_link *link = &loader->links[i];
		pipeline_link(pipeline, link->src, link->sink->element, link->sink->name,
			      link->at_ns);
	}
}

static bool lacks_readings(const struct series *series, int64_t lost)
{
	return series->total_count && (lost || !series->count) &&
	       series->totals[series->total_count - 1].count > 0;
}

/* Where records were lost or turned off, what was counted in memory takes their place. */
static struct error *use_totals(struct plugin_loader *loader)
{
	struct pipeline *pipeline = loader->pipeline;
	struct window all = { pipeline->times.first_ns, pipeline->times.last_ns };
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		struct pad *pad = pipeline->pads[i];
		pad->pushes.partial = pad->list_extra.partial =
			lacks_readings(&pad->pushes, pipeline->lost);
	}
	for (size_t i = 0; i < loader->dropped_count; i++) {
		struct element *element = pipeline->elements[i];
		element->work.partial = element->side_work.partial = element->cpu.partial =
			element->wait.partial = element->cpu_wait.partial =
				lacks_readings(&element->work, pipeline->lost);
		int64_t unseen = loader->dropped[i].greatest - loader->dropped[i].before_window;
		enum drop_reason reason = element->leaky ? DROP_FULL : DROP_LATE;
		for (int each = 0; each < DROP_REASONS; each++) {
			unseen -= series_sums(&element->drops[each], all).sum;
			reason = element->drops[each].count ? (enum drop_reason)each : reason;
		}
		if (unseen > 0)
			TRY(series_add(&element->drops[reason], all.last_ns, unseen));
	}
	return NULL;
}

static struct error *conclude(struct plugin_loader *loader)
{
	struct pipeline *pipeline = loader->pipeline;
	pipeline->complete = loader->ending == TRACER_CLOSED && !loader->lacks_files;
	for (int kind = 0; kind < GSTREC_KINDS; kind++) {
		if (loader->counts[kind])
			*ARRAY_PUSH(pipeline->record_counts, pipeline->record_kind_count) =
				(struct record_count){ plugin_record_type(kind),
						       loader->counts[kind] };
	}
	if (loader->ending == TRACER_CUT)
		strlist_add(&pipeline->warnings,
			    "it ends early: the program was killed, or is still running");
	else if (!pipeline->complete)
		strlist_add(
			&pipeline->warnings,
			loader->file_count == 1
				? "it is one of a rotated set; open their directory to read all"
				: "files of its rotated set are absent, so it is a part of a run");
	if (pipeline->lost)
		strlist_addf(&pipeline->warnings,
			     "%" PRId64 " records came faster than they could be written: %s, and "
			     "percentiles come from the %" PRId64 " that were kept",
			     pipeline->lost,
			     loader->lacks_files ? "counts and totals are too low"
						 : "counts and totals of the whole run are exact",
			     pipeline->records);
	if (loader->window_ns)
		pipeline->times.first_ns = MIN(loader->window_ns + 1, pipeline->times.last_ns);
	for (size_t i = 0; i < pipeline->element_count; i++) {
		struct element *element = pipeline->elements[i];
		if (element->thread)
			element->thread_cpu_wait = plugin_loader_cpu_waits(loader, element->thread);
	}
	add_links(loader);
	pipeline_finish(pipeline);
	if (!loader->lacks_files)
		TRY(use_totals(loader));
	return plugin_records_correct(pipeline);
}

static struct error *read_file(struct plugin_loader *loader, struct input *input)
{
	AUTO(tracer_reader) *reader = NULL;
	TRY(tracer_reader_open(input, &reader));
	loader->reader = reader;
	for (;;) {
		TRY(tracer_reader_next(reader, &loader->record));
		if (!loader->record)
			break;
		TRY(error_prefix(plugin_loader_add_record(loader), "%s", input_name(input)));
	}
	struct pipeline *pipeline = loader->pipeline;
	const struct tracer_process *process = tracer_reader_process(reader);
	const struct tracer_totals *totals = tracer_reader_totals(reader);
	pipeline->program = arena_strdup(&pipeline->arena, process->name);
	pipeline->pid = process->pid;
	if (*process->boot_id)
		pipeline->boot_id = arena_strdup(&pipeline->arena, process->boot_id);
	pipeline->lost += (int64_t)MIN(totals->lost, (uint64_t)(SUM_LIMIT - pipeline->lost));
	loader->lacks_files |= process->sequence != loader->file_count ||
			       (loader->file_count && loader->ending != TRACER_ROTATED);
	loader->ending = totals->ending;
	loader->file_count++;
	return NULL;
}

/* Moves the files that were rotated with @path from @rest to @set. */
static void take_rotated(const char *path, struct strlist *rest, struct strlist *set)
{
	AUTO_FREE char *own = rest->count ? rotated_set_of(path) : NULL;
	for (size_t left = rest->count; own && left; left--) {
		AUTO_FREE char *other = strlist_take_first(rest);
		AUTO_FREE char *others = rotated_set_of(other);
		strlist_add(others && !strcmp(own, others) ? set : rest, other);
	}
}

/* A pipeline is of one process. */
static struct error *read_process(struct capture_files *files, struct parts *parts)
{
	CLEANUP(loader_deinit) struct plugin_loader loader = { pipeline_create(ORIGIN_PLUGIN) };
	const char *name = input_name(files->input);
	STRLIST(paths);
	take_rotated(name, &files->rest, &paths);
	if (paths.count) {
		strlist_add(&paths, name);
		TRY(rotated_sort(&paths));
	} else {
		TRY(read_file(&loader, files->input));
	}
	for (size_t i = 0; i < paths.count; i++) {
		AUTO(input) *rotated = NULL;
		TRY(input_open(paths.items[i], &rotated));
		TRY(read_file(&loader, rotated));
	}
	TRY(error_prefix(conclude(&loader), "%s", name));
	parts_take_pipeline(parts, TAKE(loader.pipeline), name);
	return NULL;
}

static bool sniff(const char *head, size_t length)
{
	return tracer_file_sniff(head, length, TRACER_PRODUCER_GSTREAMER);
}

const struct format gst_plugin_format = { PART_PIPELINE, sniff, read_process, tracer_recording };
