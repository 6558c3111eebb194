#include "base/progress.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/width.h"

#include <inttypes.h>

#define VISIBLE_AFTER_NS (300 * NS_PER_MS)
#define REDRAW_EVERY_NS (100 * NS_PER_MS)
#define PLAIN_EVERY_NS (10 * NS_PER_S)
#define BAR_CELLS 16

struct progress {
	struct progress *next;
	char *label;
	bool live, plain;
	struct strbuf phase; /* empty between phases */
	struct strbuf below;
	enum progress_unit unit;
	uint64_t done, total;
	int64_t started_ns, shown_ns;
};

/* Redraws the live lines, so that they also move while their owners are blocked. */
struct ticker {
	pthread_t thread;
	pthread_cond_t dismissed;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct progress *all;
static struct ticker *ticker; /* for as long as there is a live progress */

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

static void add_bar(struct strbuf *line, const struct progress *progress)
{
	double filled = (double)BAR_CELLS * progress->done / progress->total;
	strbuf_addc(line, '[');
	for (int cell = 1; cell <= BAR_CELLS; cell++)
		strbuf_addc(line, cell <= filled ? '#' : '.');
	strbuf_adds(line, "] ");
}

/* Where @width is short, the bar gives way first, then the phase, then the label; the figures stay.
 */
static void add_state(struct strbuf *line, const struct progress *progress, int64_t now_ns,
		      size_t width)
{
	double seconds = (double)MAX(now_ns - progress->started_ns, 1) / NS_PER_S;
	bool counts = progress->unit != PROGRESS_TIME && progress->done;
	STRBUF(figures);
	if (counts)
		add_count(&figures, progress, seconds);
	else
		add_minutes(&figures, seconds);

	size_t room = width - MIN(width, strlen(":   ") + figures.length);
	STRBUF(label);
	strbuf_adds(&label, progress->label);
	readable_shorten_middle(&label, MAX(room, 4));
	room -= MIN(room, readable_width(strbuf_text(&label)));
	const char *phase = strbuf_text(&progress->phase), *mark = "";
	size_t shown = progress->phase.length;
	if (readable_width(phase) > room) {
		mark = room >= 2 ? ".." : "";
		shown = readable_prefix(phase, room - MIN(room, 2));
	}
	strbuf_addf(line, "%s: %.*s%s  ", strbuf_text(&label), (int)shown, phase, mark);
	if (counts && progress->live && progress->total &&
	    readable_width(phase) + BAR_CELLS + strlen("[] ") <= room)
		add_bar(line, progress);
	strbuf_adds(line, figures.data);
}

static void redraw(int64_t now_ns)
{
	size_t columns = terminal_columns(STDERR_FILENO);
	STRBUF(lines);
	for (const struct progress *each = all; each; each = each->next) {
		if (each->phase.length && now_ns - each->started_ns >= VISIBLE_AFTER_NS) {
			add_state(&lines, each, now_ns, columns ? columns : SIZE_MAX);
			strbuf_addf(&lines, "\n%s", strbuf_text(&each->below));
		}
	}
	log_set_footer(strbuf_text(&lines));
}

static void *tick(void *argument)
{
	struct ticker *own = argument;
	pthread_mutex_lock(&lock);
	while (ticker == own) {
		int64_t now_ns = clock_now_ns(), next_ns = now_ns + REDRAW_EVERY_NS;
		redraw(now_ns);
		pthread_cond_clockwait(
			&own->dismissed, &lock, CLOCK_MONOTONIC,
			&(struct timespec){ next_ns / NS_PER_S, next_ns % NS_PER_S });
	}
	pthread_mutex_unlock(&lock);
	return NULL;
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
	if (progress->live && !ticker) {
		ticker = xcalloc(1, sizeof(*ticker));
		pthread_cond_init(&ticker->dismissed, NULL);
		ticker->thread = thread_start(tick, ticker);
	}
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
	AUTO_FREE struct ticker *idle = all ? NULL : TAKE(ticker);
	pthread_mutex_unlock(&lock);
	if (idle) {
		pthread_cond_signal(&idle->dismissed);
		pthread_join(idle->thread, NULL);
		pthread_cond_destroy(&idle->dismissed);
	}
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
	strbuf_truncate(&progress->below, 0);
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
	if (progress->plain && progress->phase.length &&
	    now_ns - progress->shown_ns >= PLAIN_EVERY_NS) {
		progress->shown_ns = now_ns;
		STRBUF(line);
		add_state(&line, progress, now_ns, SIZE_MAX);
		log_note("%s", strbuf_text(&line));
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

void progress_show(struct progress *progress, const char *lines)
{
	if (!progress)
		return;
	pthread_mutex_lock(&lock);
	strbuf_truncate(&progress->below, 0);
	if (progress->live) {
		strbuf_adds(&progress->below, lines);
		redraw(clock_now_ns());
	} else {
		add_state(&progress->below, progress, clock_now_ns(), SIZE_MAX);
		log_note("%s\n%s", progress->below.data, lines);
	}
	pthread_mutex_unlock(&lock);
}

void progress_end(struct progress *progress)
{
	if (!progress)
		return;
	pthread_mutex_lock(&lock);
	strbuf_deinit(&progress->phase);
	strbuf_deinit(&progress->below);
	if (progress->live)
		redraw(clock_now_ns());
	pthread_mutex_unlock(&lock);
}
