#include "console/session.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/text.h"
#include "console/arguments.h"
#include "console/catalogue.h"
#include "console/directory.h"
#include "console/scheduled/join.h"

#include <pthread.h>
#include <string.h>

struct error *session_open(const struct strlist *paths, struct session **out)
{
	AUTO(session) *session = xcalloc(1, sizeof(*session));
	struct workspace *workspace = &session->workspace;
	if (!paths->count || paths->count > ARRAY_SIZE(workspace->operands))
		return error_of(ERROR_USAGE, "expected one capture, or two to compare; found %zu",
				paths->count);
	workspace->range = workspace->times.range = RANGE_ALL;
	for (size_t i = 0; i < paths->count; i++)
		TRY(operand_open_run(paths->items[i], &workspace->operands[workspace->count++]));
	TRY(workspace_enter_runs(workspace));
	*out = TAKE(session);
	return NULL;
}

void session_destroy(struct session *session)
{
	if (!session)
		return;
	for (size_t i = 0; i < session->workspace.count; i++)
		operand_deinit(&session->workspace.operands[i]);
	free(session);
}

static void *load_operand(void *context)
{
	const struct operand *operand = context;
	for (size_t i = 0; i < operand->count; i++)
		TRY(capture_load(operand->captures[i]));
	return NULL;
}

static struct error *load_operands(struct workspace *workspace)
{
	struct operand *second = &workspace->operands[1];
	pthread_t thread;
	bool threaded = second->count && !pthread_create(&thread, NULL, load_operand, second);
	struct error *err = load_operand(&workspace->operands[0]);
	void *second_err = NULL;
	if (threaded)
		pthread_join(thread, &second_err);
	else if (!err)
		second_err = load_operand(second);
	return error_first(err, second_err);
}

static void announce_start(const struct capture *capture, void *unused)
{
	(void)unused;
	log_note("Reading %s.... ", capture->path);
}

static void announce_end(const struct capture *capture, void *unused)
{
	(void)unused;
	log_note("%s read from %s", capture->extent, capture->path);
	for (size_t i = 0; i < capture->warnings.count; i++)
		log_warning("%s", capture->warnings.items[i]);
}

static void for_each_capture(const struct workspace *workspace,
			     void (*visit)(const struct capture *capture, void *context),
			     void *context)
{
	for (size_t side = 0; side < workspace->count; side++) {
		for (size_t i = 0; i < workspace->operands[side].count; i++)
			visit(workspace->operands[side].captures[i], context);
	}
}

static void add_warnings(const struct capture *capture, void *report)
{
	for (size_t i = 0; i < capture->warnings.count; i++)
		report_warning(report, "%s", capture->warnings.items[i]);
}

void session_add_warnings(const struct session *session, struct report *report)
{
	for_each_capture(&session->workspace, add_warnings, report);
}

static struct error *check_formats(const struct operand *one, const struct operand *other)
{
	for (size_t i = 0; i < one->count && other->count; i++) {
		const struct capture *capture = one->captures[i];
		if (!operand_find(other, capture->format))
			return error_new("%s is %s, and %s %s: open them one at a time",
					 capture->path, capture->format->summary,
					 text_or(other->run_directory, other->captures[0]->path),
					 other->run_directory ? "holds none" : "is not");
	}
	return NULL;
}

static struct error *check_sides(const struct workspace *workspace, bool skip_check)
{
	const struct operand *first = &workspace->operands[0], *second = &workspace->operands[1];

	for (size_t i = 0; i < second->count; i++) {
		const struct capture *b = second->captures[i], *a = operand_find(first, b->format);
		if (skip_check || !a->format->check)
			continue;
		STRLIST(notes);
		struct error *err = a->format->check(a, b, &notes);
		for (size_t note = 0; note < notes.count; note++)
			log_note("%s", notes.items[note]);
		TRY(error_append(err, "; -no-check compares them all the same"));
	}
	return NULL;
}

struct error *session_load(struct session *session)
{
	if (session->loaded || workspace_directory(&session->workspace))
		return NULL;
	session->broken = true;
	const struct operand *operands = session->workspace.operands;
	TRY(check_formats(&operands[1], &operands[0]));
	TRY(check_formats(&operands[0], &operands[1]));
	for_each_capture(&session->workspace, announce_start, NULL);
	TRY(load_operands(&session->workspace));
	for_each_capture(&session->workspace, announce_end, NULL);
	TRY(check_sides(&session->workspace, session->skip_check));
	session->broken = false;
	session->loaded = true;
	return NULL;
}

static struct error *attach_captures(struct session *session, const struct format *format,
				     struct query *query)
{
	TRY(session_load(session));
	for (size_t side = 0; side < session->workspace.count; side++)
		query->captures[side] = operand_find(&session->workspace.operands[side], format);
	return NULL;
}

static struct error *greet_side(struct session *session, int side, struct report *report,
				struct strlist *next)
{
	const struct operand *operand = &session->workspace.operands[side];
	for (size_t i = 0; i < operand->count; i++) {
		const struct capture *capture = operand->captures[i];
		struct query query = { .workspace = &session->workspace };
		TRY(attach_captures(session, capture->format, &query));
		AUTO_FREE char *lead = i ? xstrdup("with") : xasprintf("p%d =", side + 1);
		report_heading(report, "%s %s, %s%s", lead, capture->label,
			       capture->format->summary, capture->complete ? "" : " (incomplete)");
		if (capture->format->greet)
			TRY(capture->format->greet(&query, side, report, next));
		else
			report_line(report, "  %s", capture->extent);
	}
	return NULL;
}

struct error *session_greet(struct session *session, struct report *report)
{
	struct workspace *workspace = &session->workspace;
	STRLIST(next);
	STRLIST(of_second);
	if (workspace_directory(workspace)) {
		TRY(greet_directory(workspace, report, &next));
	} else {
		const struct format *lead = workspace->operands->captures[0]->format;
		if (workspace->count == 2 && format_find_command(lead, "explain"))
			strlist_add(&next, "explain");
		for (size_t side = 0; side < workspace->count; side++)
			TRY(greet_side(session, (int)side, report, side ? &of_second : &next));
		if (joins_scheduler(workspace))
			strlist_add(&next, split_spans_command.name);
		if (format_find_command(lead, "report"))
			strlist_add(&next, "report FILE.html");
	}
	AUTO_FREE char *commands = strlist_join(&next, ", ");
	report_note(report, "\nTry %s%shelp. Tab completes; quit leaves.", commands,
		    next.count ? ", or " : "");
	return NULL;
}

/* Not after the command that has just set the range. */
static void remind_of_range(const char *before, const char *now, struct report *report)
{
	if (*now && !strcmp(before, now))
		report_note(report, "Only %s; \"range all\" brings back the rest.", now);
}

static struct error *run_entry(struct session *session, struct catalogue_entry entry,
			       const struct strlist *words, struct report *report)
{
	const struct command *command = entry.command;
	if ((size_t)command->captures > session->workspace.count)
		return error_new("%s needs two captures; start analyze with both", command->name);

	CLEANUP(arguments_deinit) struct query query = { .workspace = &session->workspace };
	struct error *err =
		arguments_parse(command, entry.format ? entry.format->tolerated_options : NULL,
				words->items + 1, &query);
	if (!err && command->captures)
		TRY(attach_captures(session, entry.format, &query));
	const struct workspace before = session->workspace;
	if (!err)
		err = run_joined(command, &query, report);
	if (command->captures) {
		remind_of_range(before.range_text, session->workspace.range_text, report);
		remind_of_range(before.times.text, session->workspace.times.text, report);
	}
	/* A computation that is interrupted may stop short, and leave the rest to this check. */
	return error_prefix(err ? err : interrupt_check(), "%s", command->name);
}

static bool accepts(struct workspace *workspace, const struct command *command,
		    const struct strlist *words)
{
	CLEANUP(arguments_deinit) struct query query = { .workspace = workspace };
	AUTO(error) *err = arguments_parse(command, NULL, words->items + 1, &query);
	return !err;
}

/* Beside a kernel trace, "latency" is a thread's if it names one, and else the leading format's. */
static struct catalogue_entry
settle_alias(struct workspace *workspace, struct catalogue_entry entry, const struct strlist *words)
{
	if (!entry.format || entry.format == workspace->operands->captures[0]->format)
		return entry;
	const struct format *lead = workspace->operands->captures[0]->format;
	const struct command *other = format_find_command(lead, words->items[0]);
	if (other && !accepts(workspace, entry.command, words) && accepts(workspace, other, words))
		return (struct catalogue_entry){ other, lead };
	return entry;
}

struct error *session_run(struct session *session, const struct strlist *words,
			  struct report *report)
{
	struct catalogue_entry entry;
	TRY(catalogue_find(&session->workspace, words->items[0], &entry));
	/* The list of commands depends on what was recorded. */
	if (entry.command == &help_command && words->count == 1)
		TRY(session_load(session));
	TRY(run_entry(session, settle_alias(&session->workspace, entry, words), words, report));
	/* This one command is about all that is open. */
	const struct operand *first = &session->workspace.operands[0];
	for (size_t i = 1;
	     entry.format && i < first->count && !strcmp(words->items[0], "show-prof"); i++) {
		entry.format = first->captures[i]->format;
		entry.command = format_find_command(entry.format, words->items[0]);
		if (entry.command)
			TRY(run_entry(session, entry, words, report));
	}
	return NULL;
}

struct error *session_check_read(struct session *session)
{
	if (workspace_directory(&session->workspace))
		return NULL;
	return session->workspace.operands[0].captures[0]->input ? session_load(session) : NULL;
}
