#include "console/directory.h"

#include "base/path.h"
#include "base/text.h"
#include "console/culprit_commands.h"
#include "console/history_commands.h"
#include "console/selection.h"
#include "console/verdict_commands.h"
#include "formats/tracer_file/rotated.h"
#include "results/gather.h"
#include "verdict/runs.h"

#include <sys/stat.h>

/* A directory of shards holds result directories, which hold a folder for each side. */
#define MAX_DEPTH 2
#define GREETED_FILES 5

/* Where the one capture of part @kind lies, or NULL. All names have that @start. */
static struct error *find_by_start(const struct gathering *found, const char *start,
				   enum part_kind kind, struct capture ***place)
{
	*place = NULL;
	for (const struct operand *run = found->runs; run < found->runs + found->count; run++) {
		for (size_t i = 0; i < run->count; i++) {
			const struct capture *capture = run->captures[i];
			if (!capture || capture->format->part != kind)
				continue;
			if (*place)
				return error_new(
					"both %s and %s start with \"%s\"; give more of the name",
					(**place)->label, capture->label, start);
			*place = &run->captures[i];
		}
	}
	return NULL;
}

/* By itself, the first file of a program that forks gives no sign that spans are missing. */
static void warn_of_other_processes(struct capture *capture)
{
	AUTO_FREE char *dir = path_dir(capture->path);
	const char *name = path_base(capture->path), *ending = strrchr(name, '.');
	size_t stem = ending ? (size_t)(ending - name) : strlen(name);
	STRLIST(names);
	error_destroy(path_list(dir, &names));
	for (size_t i = 0; i < names.count; i++) {
		const char *other = names.items[i];
		if (strncmp(other, name, stem) != 0 || !strcmp(other, name) ||
		    !strstr(other + stem, ".p"))
			continue;
		AUTO_FREE char *path = path_join(dir, other);
		struct stat status;
		if (stat(path, &status) || !S_ISREG(status.st_mode))
			continue;
		AUTO_FREE char *run = tracer_run_of(path);
		if (strcmp(path_base(run), name) != 0)
			continue;
		strlist_addf(&capture->parts.warnings,
			     "%s: other processes, as in %s, are left out; to read all, open their "
			     "directory or give the start of their names",
			     capture->path, other);
		return;
	}
}

struct error *operand_open_run(const char *path, struct operand *operand)
{
	if (!strcmp(path, "-") || path_exists(path)) {
		TRY(operand_open(path, operand));
		struct capture *spans = operand_find(operand, PART_SPANS);
		if (spans && spans->rereadable)
			warn_of_other_processes(spans);
		return NULL;
	}
	GATHERING(found);
	AUTO_FREE char *dir = path_dir(path), *start = xasprintf("%s.", path_base(path));
	if (path_is_dir(dir) && !access(dir, R_OK | X_OK))
		TRY(gather_starting(dir, start, &found));
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++) {
		struct capture **place;
		TRY(find_by_start(&found, start, kind, &place));
		if (place)
			*ARRAY_PUSH(operand->captures, operand->count) = TAKE(*place);
	}
	return operand->count ? NULL : operand_open(path, operand);
}

/* What profile leaves beside its captures, and what analyze writes, needs no remark. */
static bool is_expected(const char *path)
{
	static const char *const endings[] = { ".html", ".md", ".png", ".svg", ".csv" };
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (text_ends_with(path, endings[i]))
			return true;
	}
	return is_attachment(path);
}

static void enter_run(struct operand *operand, struct gathering *gathering)
{
	gathering->runs->run_directory = TAKE(operand->directory);
	*operand = gathering->runs[--gathering->count];
	STRLIST(others);
	for (size_t i = 0; i < gathering->others.count; i++) {
		if (!is_expected(gathering->others.items[i]))
			strlist_add(&others, path_base(gathering->others.items[i]));
	}
	AUTO_FREE char *names = strlist_join(&others, ", ");
	if (others.count)
		strlist_addf(&operand->captures[0]->parts.warnings,
			     "%s: left out, as no captures: %.300s", operand->run_directory, names);
}

static struct error *enter_runs(struct workspace *workspace)
{
	GATHERING(first);
	GATHERING(second);
	struct gathering *gatherings[] = { &first, &second };
	for (size_t side = 0; side < ARRAY_SIZE(gatherings); side++) {
		const char *dir = workspace->operands[side].directory;
		if (dir && !results_lie_in(dir))
			TRY(gather_directory(dir, gatherings[side]));
		if (dir && gatherings[side]->count != 1)
			return NULL;
	}
	for (size_t side = 0; side < ARRAY_SIZE(gatherings); side++) {
		if (gatherings[side]->count)
			enter_run(&workspace->operands[side], gatherings[side]);
	}
	return NULL;
}

/* The capture that leads a run goes by the name that the user gave its directory. */
static void label_run(struct operand *operand)
{
	if (!operand->run_directory)
		return;
	AUTO_FREE char *path = xstrdup(operand->run_directory);
	for (size_t length = strlen(path); length && path[length - 1] == '/';)
		path[--length] = 0;
	const char *name = path_base(path);
	if (!name[strspn(name, ".")])
		return;
	free(operand->captures[0]->label);
	operand->captures[0]->label = xstrdup(name);
}

struct error *workspace_enter_runs(struct workspace *workspace)
{
	TRY(enter_runs(workspace));
	for (size_t side = 0; side < workspace->count; side++)
		label_run(&workspace->operands[side]);
	operands_tell_apart(workspace->operands);
	return NULL;
}

static const struct table_column columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	{ "file", "file" },
	{ "format", "format" },
	{ 0 },
};
static const struct table_schema schema = { "profiles", columns };

static void add_captures(const struct operand *run, const struct query *query, struct table *table)
{
	for (size_t i = 0; i < run->count; i++) {
		const struct capture *capture = run->captures[i];
		if (query_wants(query, capture->path))
			TABLE_ADD(table, cell_text(capture->label), cell_text(capture->path),
				  cell_text(part_types[capture->format->part].name));
	}
}

static struct error *add_directory(const char *dir, int depth, const struct query *query,
				   struct table *table)
{
	GATHERING(found);
	TRY(gather_directory(dir, &found));
	for (size_t i = 0; i < found.count; i++)
		add_captures(&found.runs[i], query, table);
	for (size_t i = 0; i < found.others.count && depth < MAX_DEPTH; i++) {
		const char *path = found.others.items[i];
		if (path_is_dir(path) && !access(path, R_OK | X_OK))
			TRY(add_directory(path, depth + 1, query, table));
	}
	return NULL;
}

static struct error *list_captures(const struct query *query, struct selection selection,
				   struct report *report)
{
	const struct workspace *workspace = query->workspace;
	struct table *table = report_table(report, &schema);
	for (size_t side = 0; side < workspace->count; side++) {
		const struct operand *operand = &workspace->operands[side];
		size_t first = table->row_count;
		if (operand->directory)
			TRY(add_directory(operand->directory, 0, query, table));
		add_captures(operand, query, table);
		if (table->row_count == first && !selection.filtered)
			return error_new("%s holds no captures; name a file or directory that "
					 "profile or harvest wrote",
					 operand->directory);
		selection_cut(selection, table, first, "captures", report);
	}
	return NULL;
}

static struct error *run(const struct query *query, struct report *report)
{
	return list_captures(query, query_selection(query), report);
}

const struct command directory_prof_command = {
	.name = "show-prof",
	.summary = "list the captures in each directory",
	.help = "To look into one of them, or two, start analyze with those.",
	.options = OPTIONS(&option_filter, &option_limit),
	.run = run,
};

struct error *greet_directory(struct workspace *workspace, struct report *report,
			      struct strlist *next)
{
	if (workspace_is_bisection(workspace)) {
		strlist_split(next, "culprit,culprit all,explain,report FILE.html", ",");
		return culprit_greet(workspace, report);
	}
	if (workspace_is_history(workspace)) {
		strlist_split(next, "history,history all,verdict,report FILE.html", ",");
		return history_greet(workspace, report);
	}
	if (verdict_has_sides(workspace)) {
		strlist_split(next, "verdict,verdict all,explain,report FILE.html,show-prof", ",");
		return verdict_greet(workspace, report);
	}
	report_heading(report, "p1 = %s, a directory of runs", workspace_directory(workspace));
	TRY(list_captures(&(struct query){ workspace },
			  (struct selection){ .limit = GREETED_FILES }, report));
	report_finding(report, "To look into a run, start analyze with its file. For a verdict, "
			       "start it with this directory and a second one.");
	strlist_add(next, "show-prof");
	return NULL;
}
