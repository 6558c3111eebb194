#include "console/destination.h"

#include "base/path.h"
#include "base/text.h"
#include "report/picture.h"

const struct command_option option_picture = {
	.name = "out",
	.type = OPTION_FILE,
	.argument = "FILE",
	.help = "where the picture goes: a .png or .svg file",
	.alias = "file",
};

static bool is_file_of(const char *path, const struct capture *capture)
{
	for (size_t i = 0; i < capture->more_files.count; i++) {
		if (path_is_same_file(path, capture->more_files.items[i]))
			return true;
	}
	return path_is_same_file(path, capture->path);
}

struct error *query_destination(const struct query *query, const struct command_option *option,
				const char *fallback, const char **path)
{
	TRY(query_check(query));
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

void warn_of_ending(const char *path, const char *ending, struct report *report)
{
	static const char *const known[] = {
		".html", ".md", ".json", ".csv", ".pdf", ".png", ".svg"
	};
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (text_ends_with(path, known[i]) && strcmp(known[i], ending))
			report_warning(report, "%s is no %s file; rename it to end in %s", path,
				       known[i], ending);
	}
}

struct error *query_save_plot(const struct query *query, const struct plot *plot,
			      const char *fallback, struct report *report)
{
	if (!fallback && !query_argument(query, &option_picture))
		return NULL;
	const char *path;
	TRY(query_destination(query, &option_picture, fallback, &path));
	TRY(picture_save(plot, path));
	report_note(report, "Wrote %s.", path);
	if (query->workspace->interactive)
		picture_show(path);
	return NULL;
}
