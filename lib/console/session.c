#include "console/session.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/text.h"
#include "console/catalogue.h"
#include "console/directory.h"
#include "console/join.h"
#include "console/spans/commands.h"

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
	FOR_EACH_PART(kind, capture_parts(capture))
		log_note("%s read from %s", part_facts(&capture->parts, kind).extent,
			 capture->path);
	for (size_t i = 0; i < capture->parts.warnings.count; i++)
		log_warning("%s", capture->parts.warnings.items[i]);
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
	for (size_t i = 0; i < capture->parts.warnings.count; i++)
		report_warning(report, "%s", capture->parts.warnings.items[i]);
}

void session_add_warnings(const struct session *session, struct report *report)
{
	for_each_capture(&session->workspace, add_warnings, report);
}

static struct error *check_formats(const struct operand *one, const struct operand *other)
{
	for (size_t i = 0; i < one->count && other->count; i++) {
		const struct capture *capture = one->captures[i];
		if (!operand_find(other, capture->format->part))
			return error_new("%s is %s, and %s %s: open them one at a time",
					 capture->path,
					 part_types[capture->format->part].description,
					 text_or(other->run_directory, other->captures[0]->path),
					 other->run_directory ? "holds none" : "is not");
	}
	return NULL;
}

static struct error *check_sides(const struct workspace *workspace, bool skip_check)
{
	const struct operand *first = &workspace->operands[0], *second = &workspace->operands[1];

	FOR_EACH_PART(kind, operand_parts(first) & operand_parts(second)) {
		if (skip_check || !part_consoles[kind]->check_pair)
			continue;
		STRLIST(notes);
		struct error *err = part_consoles[kind]->check_pair(
			operand_find(first, kind), operand_find(second, kind), &notes);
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

static struct error *greet_side(struct session *session, int side, struct report *report,
				struct strlist *next)
{
	unsigned parts = operand_parts(&session->workspace.operands[side]);
	FOR_EACH_PART(kind, parts) {
		struct query query = { &session->workspace };
		TRY(query_turn_to(&query, kind));
		const struct view *view = side ? query_last_view(&query) : query_first_view(&query);
		struct part_facts facts = part_facts(&query.captures[side]->parts, kind);
		AUTO_FREE char *lead = parts & (PART_BIT(kind) - 1) ? xstrdup("with")
								    : xasprintf("p%d =", side + 1);
		report_heading(report, "%s %s, %s%s", lead, view->label,
			       part_types[kind].description, facts.complete ? "" : " (incomplete)");
		if (part_consoles[kind]->greet)
			part_consoles[kind]->greet(&query, view, report, next);
		else
			report_line(report, "  %s", facts.extent);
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
		TRY(session_load(session));
		unsigned parts = operand_parts(workspace->operands);
		if (workspace->count == 2 && parts & parts_contributing(EXPLAIN))
			strlist_add(&next, "explain");
		for (size_t side = 0; side < workspace->count; side++)
			TRY(greet_side(session, (int)side, report, side ? &of_second : &next));
		if (parts & split_spans_command.needs && parts & PART_BIT(PART_SCHED))
			strlist_add(&next, split_spans_command.name);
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

static struct error *run_usage(const struct usage *usage, char *const *words, struct query *query,
			       struct report *report)
{
	const struct command *command = usage->command;
	TRY(arguments_parse(usage, words, query));
	if (usage->parts)
		TRY(query_turn_to(query, usage->part));
	for (size_t i = 0; i < query->views.count && command->check; i++)
		TRY(command->check(&query->views.items[i]));
	struct error *err = command->run ? command->run(query, report)
					 : query_run_each(query, command->run_each, report);
	/* A computation that is interrupted may stop short, and leave the rest to this check. */
	return error_first(query_check(query), err);
}

/* Which commands there are depends on what was recorded. Help on one that is sure to be among them
 * need not wait for that. */
static bool needs_load(const struct workspace *workspace, const struct strlist *words)
{
	if (strcmp(words->items[0], help_command.name) &&
	    strcmp(words->items[0], help_command.alias))
		return catalogue_needs_parts(words->items[0]);
	if (words->count == 1)
		return true;
	struct usage usage;
	AUTO(error) *unknown = catalogue_find(workspace, words->items[1], NULL, &usage);
	return unknown && catalogue_needs_parts(words->items[1]);
}

struct error *session_run(struct session *session, const struct strlist *words,
			  struct report *report)
{
	const char *name = words->items[0];
	if (needs_load(&session->workspace, words))
		TRY(session_load(session));
	struct workspace *workspace = &session->workspace;
	struct usage usage;
	TRY(catalogue_find(workspace, name, words->items + 1, &usage));
	const struct command *command = usage.command;
	if (command->sides == BOTH_SIDES && workspace->count < 2)
		return error_new("%s needs two captures; start analyze with both", command->name);

	CLEANUP(arguments_deinit) struct query query = { workspace, command->sides, usage.parts };
	const struct workspace before = *workspace;
	TRY(error_prefix(run_usage(&usage, words->items + 1, &query, report), "%s", command->name));
	if (usage.parts) {
		remind_of_range(before.range_text, workspace->range_text, report);
		remind_of_range(before.times.text, workspace->times.text, report);
	}
	return NULL;
}

struct error *session_check_read(struct session *session)
{
	if (workspace_directory(&session->workspace))
		return NULL;
	return session->workspace.operands[0].captures[0]->input ? session_load(session) : NULL;
}
