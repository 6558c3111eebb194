#include "run/collectors/gstreamer_top.h"

#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "console/session.h"
#include "onboard/gst-plugin/live.h"
#include "results/gather.h"

static const struct table_column live_columns[] = {
	{ "element", "element", UNIT_TEXT },
	{ "factory", "factory", UNIT_TEXT },
	{ "turns_per_s", "per second", UNIT_NUMBER },
	{ "busy_pct", "busy", UNIT_PERCENT },
	{ "cpu_pct", "CPU", UNIT_PERCENT },
	{ "dropped", "dropped", UNIT_COUNT },
	{ 0 },
};
static const struct table_schema live_schema = { .name = "live", .columns = live_columns };

static void add_live_row(struct table *table, const char *line)
{
	enum {
		RATE,
		BUSY,
		ON_CPU,
		DROPPED,
		FACTORY,
		NAME,
		FIELDS
	};
	STRLIST(fields);
	strlist_split(&fields, line, "\t");
	int64_t numbers[FACTORY];
	if (fields.count != FIELDS)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!text_to_int(fields.items[i], &numbers[i]))
			return;
	TABLE_ADD(table, cell_text(fields.items[NAME]), cell_text(fields.items[FACTORY]),
		  cell_real(numbers[RATE] / 1e3), cell_real(numbers[BUSY] / 1e4),
		  cell_real(numbers[ON_CPU] / 1e4), cell_int(numbers[DROPPED]));
}

void gstreamer_show_live(void *progress, const char *text)
{
	STRLIST(lines);
	strlist_split(&lines, text_or(text_after(text, LIVE_HEADER), ""), "\n");
	AUTO(report) *report = report_create();
	struct table *table = report_table(report, &live_schema);
	for (size_t i = 0; i < MIN(lines.count, LIVE_MAX_ELEMENTS); i++)
		add_live_row(table, lines.items[i]);

	AUTO_FREE char *shown = NULL;
	size_t length;
	FILE *stream = table->row_count ? open_memstream(&shown, &length) : NULL;
	if (!stream)
		return;
	struct render_options options = { .columns = (int)terminal_columns(STDERR_FILENO) };
	AUTO(error) *err = report_render(report, &options, stream);
	if (!fclose(stream) && !err)
		progress_show(progress, shown);
}

/* Takes the first of @rest, and the files that were rotated with it. */
static struct error *show_ranking(struct strlist *rest)
{
	static const char *const commands[] = { "show-elements", "bottleneck" };
	STRLIST(paths);
	AUTO_FREE char *first = strlist_take_first(rest);
	strlist_add(&paths, first);
	AUTO(session) *session = NULL;
	AUTO(error) *unknown = session_open(&paths, &session);
	struct capture *capture = unknown ? NULL : session->workspace.operands[0].captures[0];
	if (!capture || capture->format->part != PART_PIPELINE)
		return NULL;
	gather_recording(capture, rest);
	AUTO(report) *report = report_create();
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		STRLIST(words);
		strlist_add(&words, commands[i]);
		TRY(session_run(session, &words, report));
	}
	struct render_options rendering = render_options_for(stderr, REPORT_TEXT);
	return report_render(report, &rendering, stderr);
}

void gstreamer_show_rankings(struct strlist *paths)
{
	while (paths->count) {
		AUTO(error) *err = show_ranking(paths);
		if (err)
			log_warning("%s", err->message);
	}
}
