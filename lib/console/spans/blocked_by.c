#include "console/spans/blocked_by.h"

#include "console/sched/late_words.h"
#include "report/columns.h"

/* Of the latency, in percent. */
#define LEAST_SHOWN 1
#define LEAST_TOLD 10

static const struct table_column columns[] = {
	LABEL_COLUMN,
	{ "channel", "channel" },
	{ "name", "stage" },
	{ "time_ns", "blocked", UNIT_NS },
	{ "total_ns", .unit = UNIT_NS, FOR_PROGRAMS },
	{ "pid", .unit = UNIT_COUNT, FOR_PROGRAMS },
	{ "thread", "by thread" },
	{ "span", "in span" },
	{ "kind", .audience = FOR_PROGRAMS },
	{ "cause", "main cause" },
	{ "state", "how" },
	{ "via", .audience = FOR_PROGRAMS },
	{ 0 },
};

static void add_row(struct blocked_by *blocked_by, enum audience audience,
		    const struct blockers *blockers, const struct blocker *blocker,
		    struct blocked_path path)
{
	struct table **table =
		audience == FOR_PEOPLE ? &blocked_by->for_people : &blocked_by->for_programs;
	if (!*table)
		*table = report_sided_table(
			blocked_by->rest, &(struct table_schema){ "blocked_by", columns, audience },
			blocked_by->sides);
	const struct names *names = &blockers->spans->names;
	const struct sched_task *thread = &blockers->sched->tasks[blocker->thread];
	bool by_thread = sched_is_thread(thread);
	struct cause_words words = cause_words(blockers->sched, blocker->causes.items);
	int64_t ns = blocker->causes.total_ns;
	TABLE_ADD(*table, cell_text(path.label), cell_text(path.channel),
		  cell_text(names_text(names, blocker->stage)),
		  cell_int((ns + path.frames / 2) / path.frames), cell_int(ns),
		  by_thread ? cell_int(thread->tid) : cell_omitted(),
		  by_thread ? cell_text(thread->name) : cell_omitted(),
		  blocker->span == NO_SPAN_NAME ? cell_omitted()
						: cell_text(names_text(names, blocker->span)),
		  cell_text(words.kind), cell_text(words.name), cell_text(words.state),
		  cell_text(words.via));
	free(words.via);
}

static void add_finding(const struct blockers *blockers, struct blocked_path path,
			struct report *report)
{
	const struct blocker *blocker = blockers->items;
	const struct names *names = &blockers->spans->names;
	const struct sched_task *thread = &blockers->sched->tasks[blocker->thread];
	bool by_thread = sched_is_thread(thread);
	STRBUF(text);
	strbuf_addf(&text, "%s%s was blocked for %s", path.frames > 1 ? "In all frames, " : "",
		    names_text(names, blocker->stage), TIME_TEXT(blocker->causes.total_ns));
	if (by_thread)
		strbuf_addf(&text, " by %s, which", thread->name);
	else
		strbuf_adds(&text, ": its thread");
	if (blocker->span != NO_SPAN_NAME)
		strbuf_addf(&text, " was inside its span %s and", names_text(names, blocker->span));
	AUTO_FREE char *cause = cause_describe(&blocker->causes, blocker->causes.items, by_thread);
	report_finding(report, "%s %s.", strbuf_text(&text), cause);
}

void blocked_by_add(struct blocked_by *blocked_by, struct blockers *blockers,
		    struct blocked_path path)
{
	blockers_sort(blockers);
	for (const struct blocker *blocker = blockers->items;
	     blocker < blockers->items + blockers->count; blocker++) {
		double pct = 100.0 * (double)blocker->causes.total_ns / (double)path.latency_ns;
		if (pct >= LEAST_SHOWN)
			add_row(blocked_by, FOR_PEOPLE, blockers, blocker, path);
		add_row(blocked_by, FOR_PROGRAMS, blockers, blocker, path);
		if (blocker == blockers->items && path.tells && pct >= LEAST_TOLD)
			add_finding(blockers, path, blocked_by->findings);
	}
}
