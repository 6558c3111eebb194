#include "results/capture.h"

#include "base/path.h"
#include "base/text.h"
#include "io/input.h"
#include "model/summary.h"

#include <sys/stat.h>

static struct error *unknown_format(const char *name, const char *head, size_t length)
{
	if (!length)
		return error_new("%s is empty", name);
	STRBUF(known);
	for (const struct format *const *format = formats; *format; format++)
		strbuf_addf(&known, "%s%s", known.length ? ", or " : "", (*format)->summary);
	if (memchr(head, 0, length))
		return error_new("%s: expected %s, found binary data", name, strbuf_text(&known));
	head += strspn(head, " \t\r\n");
	return error_new("%s: expected %s, found \"%.*s\"", name, strbuf_text(&known),
			 (int)MIN(strcspn(head, "\r\n"), 60), head);
}

struct error *capture_open(const char *path, struct capture **out)
{
	AUTO(capture) *capture = xcalloc(1, sizeof(*capture));
	TRY(input_open(path, &capture->input));
	capture->path = xstrdup(input_name(capture->input));
	capture->label = xstrdup(path_base(capture->path));
	struct stat status;
	capture->rereadable = strcmp(path, "-") && !stat(path, &status) && S_ISREG(status.st_mode);
	size_t length;
	const char *head = input_head(capture->input, &length);
	capture->format = format_recognise(head, length);
	if (!capture->format)
		return unknown_format(capture->path, head, length);
	*out = TAKE(capture);
	return NULL;
}

void capture_destroy(struct capture *capture)
{
	if (!capture)
		return;
	if (capture->data)
		capture->format->destroy(capture->data);
	input_destroy(capture->input);
	strlist_deinit(&capture->warnings);
	strlist_deinit(&capture->more_files);
	free(capture->extent);
	free(capture->label);
	free(capture->path);
	free(capture);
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
	if (summary && capture->format->summarise_files)
		return capture->format->summarise_files(input, &capture->more_files, summary);
	return summary ? capture->format->summarise(input, summary)
		       : capture->format->load(input, capture);
}

struct error *capture_load(struct capture *capture)
{
	return capture->data ? NULL : read_capture(capture, NULL);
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

struct capture *operand_find(const struct operand *operand, const struct format *format)
{
	for (size_t i = 0; i < operand->count; i++) {
		if (operand->captures[i]->format == format)
			return operand->captures[i];
	}
	return NULL;
}
