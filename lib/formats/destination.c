#include "formats/destination.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "report/picture.h"

const struct command_option option_picture = {
	.name = "out",
	.type = OPTION_FILE,
	.argument = "FILE",
	.help = "where the picture goes: a .png or .svg file",
};
const struct command_option option_page = {
	.name = "file",
	.type = OPTION_FILE,
	.argument = "FILE.html",
	.help = "where the page goes; a name ending in .md gets Markdown",
	.positional = true,
	.required = true,
};
const struct command_option option_trace = {
	.name = "file",
	.type = OPTION_FILE,
	.argument = "FILE.json",
	.help = "where the trace goes",
	.positional = true,
	.required = true,
};

static bool is_file_of(const char *path, const struct capture *capture)
{
	for (size_t i = 0; i < capture->parts.count; i++) {
		if (path_is_same_file(path, capture->parts.items[i]))
			return true;
	}
	return path_is_same_file(path, capture->path);
}

struct error *query_destination(const struct query *query, const struct command_option *option,
				const char *fallback, const char **path)
{
	*path = query_text(query, option, fallback);
	const struct workspace *workspace = query->workspace;
	for (size_t side = 0; side < workspace->count; side++) {
		for (size_t i = 0; i < workspace->operands[side].count; i++) {
			if (is_file_of(*path, workspace->operands[side].captures[i]))
				return error_new("%s is a capture that is open; name another file",
						 *path);
		}
	}
	return NULL;
}

struct error *query_save_plot(const struct query *query, const struct plot *plot,
			      const char *fallback, struct report *report)
{
	const char *path;
	TRY(query_destination(query, &option_picture, fallback, &path));
	TRY(interrupt_check());
	TRY(picture_save(plot, path));
	report_note(report, "Wrote %s.", path);
	if (query->workspace->interactive)
		picture_show(path);
	return NULL;
}

void page_add_warnings(const struct capture *capture, struct report *page)
{
	for (size_t i = 0; i < capture->warnings.count; i++) {
		const char *warning = capture->warnings.items[i];
		const char *rest = text_after(warning, capture->path);
		report_warning(page, "%s%s", rest ? capture->label : "", rest ? rest : warning);
	}
}

struct error *query_save_page(const struct query *query, const struct report *page,
			      struct report *report)
{
	const char *path;
	TRY(query_destination(query, &option_page, NULL, &path));
	TRY(report_save(page, text_ends_with(path, ".md") ? REPORT_MARKDOWN : REPORT_HTML, path));
	report_note(report, "Wrote %s.", path);
	return NULL;
}
