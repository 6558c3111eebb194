#include "results/capture.h"

#include "base/path.h"
#include "base/text.h"
#include "io/input.h"
#include "measures/summarise.h"

#include <sys/stat.h>

static struct error *unknown_format(const struct input *input)
{
	size_t length;
	const char *name = input_name(input), *head = input_head(input, &length);
	if (!length)
		return error_new("%s is empty", name);
	STRBUF(known);
	FOR_EACH_PART(kind, formats_parts())
		strbuf_addf(&known, "%s%s", known.length ? ", or " : "",
			    part_types[kind].description);
	if (memchr(head, 0, length))
		return error_new("%s: expected %s, found binary data", name, strbuf_text(&known));
	head += strspn(head, " \t\r\n");
	return error_new("%s: expected %s, found \"%.*s\"", name, strbuf_text(&known),
			 (int)MIN(strcspn(head, "\r\n"), 60), head);
}

struct error *capture_open(const char *path, struct capture **out)
{
	AUTO(capture) *capture = xcalloc(1, sizeof(*capture));
	const char *mark = strrchr(path_base(path), '#');
	AUTO_FREE char *file = mark ? xstrndup(path, mark - path) : NULL;
	if (file && !path_exists(path) && path_exists(file)) {
		capture->choice = xstrdup(mark + 1);
		path = file;
	}
	TRY(input_open(path, &capture->input));
	capture->path = xstrdup(input_name(capture->input));
	capture->label = xasprintf("%s%s", path_base(capture->path), capture->choice ? mark : "");
	struct stat status;
	capture->rereadable = strcmp(path, "-") && !stat(path, &status) && S_ISREG(status.st_mode);
	capture->format = format_recognise(capture->input);
	if (!capture->format)
		return unknown_format(capture->input);
	if (capture->choice && !capture->format->has_choices)
		return error_new("%s names no programs to choose from", capture->path);
	*out = TAKE(capture);
	return NULL;
}

void capture_destroy(struct capture *capture)
{
	if (!capture)
		return;
	parts_deinit(&capture->parts);
	input_destroy(capture->input);
	strlist_deinit(&capture->more_files);
	free(capture->choice);
	free(capture->label);
	free(capture->path);
	free(capture);
}

unsigned capture_parts(const struct capture *capture)
{
	return capture->loaded ? parts_stored(&capture->parts) : PART_BIT(capture->format->part);
}

/* Pipelines that ran at the same time may feed one another. One that cannot be read is left out. */
static struct error *add_other_pipelines(struct capture_files *files, struct parts *parts)
{
	struct pipeline *first = parts->pipeline;
	while (files->rest.count) {
		PARTS(other);
		AUTO_FREE char *path = xstrdup(files->rest.items[0]);
		struct error *err = capture_files_next(files);
		err = err ? err : files->format->read(files, &other);
		if (err && err->kind == ERROR_INTERRUPTED)
			return err;
		if (!err && other.pipeline->element_count &&
		    pipelines_coincide(first, other.pipeline)) {
			other.pipeline->label =
				arena_strdup(&other.pipeline->arena, path_base(path));
			strlist_add_all(&parts->warnings, &other.warnings);
			*ARRAY_PUSH(first->others, first->other_count) = TAKE(other.pipeline);
		}
		error_destroy(err);
	}
	return NULL;
}

/* The commands look at one process: the first that holds anything. */
static struct error *load_files(struct capture_files *files, struct capture *capture)
{
	PARTS(parts);
	strlist_add_all(&parts.warnings, &capture->parts.warnings);
	TRY(files->format->read(files, &parts));
	while (files->rest.count && part_facts(&parts, files->format->part).empty) {
		struct parts next = { .warnings = parts.warnings };
		parts.warnings = (struct strlist){ 0 };
		parts_deinit(&parts);
		parts = next;
		TRY(capture_files_next(files));
		TRY(files->format->read(files, &parts));
	}
	AUTO_FREE char *others = strlist_join(&files->rest, ", ");
	bool has_others = files->rest.count;
	if (parts.pipeline && parts.pipeline->boot_id)
		TRY(add_other_pipelines(files, &parts));
	if (has_others)
		strlist_addf(
			&parts.warnings, "%s: %s; open each by name: %.300s", capture->path,
			parts.pipeline && parts.pipeline->other_count
				? "only bottleneck, show-elements and show-latency also cover the "
				  "processes that ran beside it"
				: "the other processes of its run are left out",
			others);
	parts_deinit(&capture->parts);
	capture->parts = parts;
	parts = (struct parts){ 0 };
	capture->loaded = true;
	return NULL;
}

/* Fills @summary, or loads if that is NULL. */
static struct error *read_capture(struct capture *capture, struct summary *summary)
{
	AUTO(progress) *progress = progress_create(capture->label, false);
	AUTO(input) *input = TAKE(capture->input);
	if (!input && !capture->rereadable)
		return error_new("%s can be read only once; save it to a file", capture->path);
	if (!input)
		TRY(input_open(capture->path, &input));
	input_show_progress(input, progress);
	CAPTURE_FILES(files, capture->format, input, capture->choice);
	strlist_add_all(&files.rest, &capture->more_files);
	return summary ? summarise_files(&files, summary) : load_files(&files, capture);
}

struct error *capture_load(struct capture *capture)
{
	return capture->loaded ? NULL : read_capture(capture, NULL);
}

struct error *capture_summarise(struct capture *capture, struct summary **out)
{
	mem_trim();
	AUTO(summary) *summary = summary_create();
	TRY(read_capture(capture, summary));
	*out = TAKE(summary);
	return NULL;
}

struct error *operand_open(const char *path, struct operand *operand)
{
	if (strcmp(path, "-") && path_is_dir(path)) {
		operand->directory = xstrdup(path);
		return NULL;
	}
	struct capture *capture = NULL;
	TRY(capture_open(path, &capture));
	*ARRAY_PUSH(operand->captures, operand->count) = capture;
	return NULL;
}

void operand_deinit(struct operand *operand)
{
	for (size_t i = 0; i < operand->count; i++)
		capture_destroy(operand->captures[i]);
	free(operand->captures);
	free(operand->directory);
	free(operand->run_directory);
}

static void tell_apart(struct capture *a, struct capture *b)
{
	if (strcmp(a->label, b->label))
		return;
	char *labels[2];
	path_tell_apart(a->path, b->path, labels);
	free(a->label);
	free(b->label);
	a->label = labels[0];
	b->label = labels[1];
}

void operands_tell_apart(const struct operand operands[2])
{
	for (size_t i = 0; i < operands[0].count; i++) {
		for (size_t j = 0; j < operands[1].count; j++)
			tell_apart(operands[0].captures[i], operands[1].captures[j]);
	}
}

unsigned operand_parts(const struct operand *operand)
{
	unsigned set = 0;
	for (size_t i = 0; i < operand->count; i++)
		set |= capture_parts(operand->captures[i]);
	return set;
}

struct capture *operand_find(const struct operand *operand, enum part_kind kind)
{
	/* A file of its own goes before one that has the part on the side. */
	struct capture *found = NULL;
	kind = part_host(operand_parts(operand), kind);
	for (size_t i = 0; i < operand->count; i++) {
		struct capture *capture = operand->captures[i];
		if (capture->format->part == kind ||
		    (!found && capture_parts(capture) & PART_BIT(kind)))
			found = capture;
	}
	return found;
}
