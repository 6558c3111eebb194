#include "chromeos/fps_table.h"

#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "experiment/scores.h"
#include "io/textfile.h"

#include <fcntl.h>
#include <sys/file.h>

#define HEADER_END "%  Trace name"
#define LEAST_REFERENCE_FPS 0.001

struct fps_row {
	struct score test, reference;
	const struct workload *workload;
	double percent; /* NaN without both scores */
};

static struct error *check(const struct plan *plan, const char *path)
{
	if (plan->settings.command)
		return error_of(ERROR_USAGE,
				"-compare-fps is for traces, and this config runs a command");
	if (plan->side_count < 2)
		log_warning("-compare-fps needs two devices, so %s is not written", path);
	AUTO_FREE char *dir = path_dir(path);
	if (path_is_dir(path))
		return error_new("cannot write %s: it is a directory", path);
	return access(path_exists(path) ? path : dir, W_OK) ? error_errno("cannot write %s", path)
							    : NULL;
}

/* By rising percent, with failures last; ties keep the order of the config. */
static int compare_rows(const void *first, const void *second)
{
	const struct fps_row *a = first, *b = second;
	if (isnan(a->percent) != isnan(b->percent))
		return isnan(a->percent) ? 1 : -1;
	if (a->percent < b->percent || a->percent > b->percent)
		return a->percent < b->percent ? -1 : 1;
	return a->workload < b->workload ? -1 : 1;
}

static void add_row(struct strbuf *text, const struct fps_row *row)
{
	const char *name = text_or(row->test.workload, row->workload->source);
	if (isnan(row->percent)) {
		const char *reason =
			isnan(row->test.value) ? row->test.reason : row->reference.reason;
		strbuf_addf(text, "%s error getting FPS: %.*s\n", name, (int)strcspn(reason, "\n"),
			    reason);
		return;
	}
	strbuf_addf(text, "%8.2f,  %8.2f,    ", row->test.value, row->reference.value);
	if (isinf(row->percent))
		strbuf_addf(text, "%7s  %s\n", "INF!", name);
	else
		strbuf_addf(text, "%6.2f%%  %s\n", row->percent, name);
}

static const char *heading_of(const struct side *side, const struct side *other)
{
	const char *own = side->testbed->lease->device->device.exec_env;
	return own && side->testbed != other->testbed ? own : side->name;
}

/* Rows may only go under a header of the same pair. */
static bool is_last_header(const char *text, const char *header)
{
	const char *last = NULL;
	for (const char *at = text; (at = strstr(at, HEADER_END)); at++)
		last = at + strlen(HEADER_END);
	size_t length = strlen(header);
	return last && (size_t)(last - text) >= length && !strncmp(last - length, header, length);
}

static void add_comparison(const struct store *store, const struct side *test, struct strbuf *text)
{
	const struct plan *plan = store->plan;
	const struct side *reference = &plan->sides[plan->baseline];
	AUTO_FREE struct fps_row *rows = xcalloc(plan->workload_count, sizeof(*rows));
	for (size_t i = 0; i < plan->workload_count; i++) {
		struct fps_row *row = &rows[i];
		row->workload = &plan->workloads[i];
		row->test = score_of(store, row->workload, test);
		row->reference = score_of(store, row->workload, reference);
		row->percent = 100 * row->test.value / row->reference.value;
		if (row->reference.value <= LEAST_REFERENCE_FPS && !isnan(row->percent))
			row->percent = INFINITY;
	}
	qsort(rows, plan->workload_count, sizeof(*rows), compare_rows);

	AUTO_FREE char *header = xasprintf("%8s   %8s           %s", heading_of(test, reference),
					   heading_of(reference, test), HEADER_END);
	if (text->length && !text_ends_with(text->data, "\n"))
		strbuf_addc(text, '\n');
	if (!is_last_header(strbuf_text(text), header))
		strbuf_addf(text, "%s\n", header);
	for (size_t i = 0; i < plan->workload_count; i++)
		add_row(text, &rows[i]);
}

static struct error *append(const struct store *store, const char *path, struct report *report)
{
	const struct plan *plan = store->plan;
	if (!plan->workload_count || plan->side_count < 2)
		return NULL;
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
	struct stat status;
	if (fd < 0 || (flock(fd, LOCK_EX), fstat(fd, &status))) /* shards may share the file */
		return error_errno("cannot write %s", path);
	AUTO_FREE char *before = NULL;
	if (S_ISREG(status.st_mode))
		TRY(textfile_read(path, &before));

	STRBUF(text);
	strbuf_adds(&text, text_or(before, ""));
	size_t done = text.length;
	for (size_t i = 0; i < plan->side_count; i++)
		if (i != plan->baseline)
			add_comparison(store, &plan->sides[i], &text);
	while (done < text.length) {
		ssize_t written = write(fd, text.data + done, text.length - done);
		if (written < 0) {
			struct error *err = error_errno("cannot write %s", path);
			if (before && ftruncate(fd, status.st_size))
				return error_append(err, "; its last row may be cut short");
			return err;
		}
		done += written;
	}
	report_line(report, "FPS table: %s", path);
	return NULL;
}

struct harvest_output fps_table_output(const char *path)
{
	return (struct harvest_output){ path, check, append };
}
