#include "base/progress.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

#include <inttypes.h>
#include <pthread.h>

#define VISIBLE_AFTER_NS (300 * NS_PER_MS)
#define REDRAW_EVERY_NS (100 * NS_PER_MS)
#define PLAIN_EVERY_NS (10 * NS_PER_S)
#define BAR_CELLS 16

struct progress {
	struct progress *next;
	char *label;
	bool live, plain;
	struct strbuf phase; /* empty between phases */
	enum progress_unit unit;
	uint64_t done, total;
	int64_t started_ns, shown_ns;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct progress *all;

static void add_minutes(struct strbuf *line, double seconds)
{
	int64_t whole = (int64_t)MIN(seconds + 0.5, 1e9);
	strbuf_addf(line, "%" PRId64 ":%02" PRId64, whole / 60, whole % 60);
}

static void add_count(struct strbuf *line, const struct progress *progress, double seconds)
{
	double rate = progress->done / seconds;
	if (progress->unit == PROGRESS_BYTES) {
		strbuf_adds(line, text_bytes(progress->done).text);
		if (progress->total)
			strbuf_addf(line, " of %s", text_bytes(progress->total).text);
		strbuf_addf(line, ", %s/s", text_bytes(rate).text);
	} else {
		strbuf_addf(line, "frame %" PRIu64, progress->done);
		if (progress->total)
			strbuf_addf(line, " of %" PRIu64, progress->total);
		strbuf_addf(line, ", %.1f/s", rate);
	}
	if (progress->done < progress->total) {
		strbuf_adds(line, ", ");
		add_minutes(line, (progress->total - progress->done) / rate);
		strbuf_adds(line, " left");
	}
}

static void add_state(struct strbuf *line, const struct progress *progress, int64_t now_ns)
{
	double seconds = (double)MAX(now_ns - progress->started_ns, 1) / NS_PER_S;
	strbuf_addf(line, "%s: %s  ", progress->label, strbuf_text(&progress->phase));
	if (progress->unit == PROGRESS_TIME || !progress->done) {
		add_minutes(line, seconds);
		return;
	}
	if (progress->live && progress->total) {
		double filled = (double)BAR_CELLS * progress->done / progress->total;
		strbuf_addc(line, '[');
		for (int cell = 1; cell <= BAR_CELLS; cell++)
			strbuf_addc(line, cell <= filled ? '#' : '.');
		strbuf_adds(line, "] ");
	}
	add_count(line, progress, seconds);
}

static void redraw(int64_t now_ns)
{
	STRBUF(lines);
	for (const struct progress *each = all; each; each = each->next) {
		if (each->phase.length && now_ns - each->started_ns >= VISIBLE_AFTER_NS) {
			add_state(&lines, each, now_ns);
			strbuf_addc(&lines, '\n');
		}
	}
	log_set_footer(strbuf_text(&lines));
}

struct progress *progress_create(const char *label, bool plain_lines)
{
	struct progress *progress = xcalloc(1, sizeof(*progress));
	progress->label = xstrdup(label);
	progress->live = log_is_live();
	progress->plain = plain_lines && !progress->live;

	pthread_mutex_lock(&lock);
	struct progress **last = &all;
	while (*last)
		last = &(*last)->next;
	*last = progress;
	pthread_mutex_unlock(&lock);
	return progress;
}

void progress_destroy(struct progress *progress)
{
	if (!progress)
		return;
	progress_end(progress);
	pthread_mutex_lock(&lock);
	for (struct progress **link = &all; *link; link = &(*link)->next) {
		if (*link == progress) {
			*link = progress->next;
			break;
		}
	}
	pthread_mutex_unlock(&lock);
	free(progress->label);
	free(progress);
}

void progress_begin(struct progress *progress, enum progress_unit unit, uint64_t total,
		    const char *format, ...)
{
	if (!progress)
		return;
	pthread_mutex_lock(&lock);
	strbuf_truncate(&progress->phase, 0);
	STRBUF_ADD_ARGS(&progress->phase, format);
	progress->unit = unit;
	progress->done = 0;
	progress->total = total;
	progress->started_ns = progress->shown_ns = clock_now_ns();
	if (progress->plain)
		log_note("%s: %s", progress->label, strbuf_text(&progress->phase));
	pthread_mutex_unlock(&lock);
}

static void advance(struct progress *progress, bool relative, uint64_t count)
{
	if (!progress || !(progress->live || progress->plain))
		return;
	pthread_mutex_lock(&lock);
	progress->done = relative ? progress->done + count : count;
	int64_t now_ns = clock_now_ns();
	int64_t period_ns = progress->live ? REDRAW_EVERY_NS : PLAIN_EVERY_NS;
	if (progress->phase.length && now_ns - progress->shown_ns >= period_ns) {
		progress->shown_ns = now_ns;
		if (progress->live) {
			redraw(now_ns);
		} else {
			STRBUF(line);
			add_state(&line, progress, now_ns);
			log_note("%s", strbuf_text(&line));
		}
	}
	pthread_mutex_unlock(&lock);
}

void progress_set(struct progress *progress, uint64_t done)
{
	advance(progress, false, done);
}

void progress_add(struct progress *progress, uint64_t more)
{
	advance(progress, true, more);
}

void progress_end(struct progress *progress)
{
	if (!progress)
		return;
	pthread_mutex_lock(&lock);
	strbuf_deinit(&progress->phase);
	if (progress->live)
		redraw(clock_now_ns());
	pthread_mutex_unlock(&lock);
}
