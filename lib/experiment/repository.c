#include "experiment/repository.h"

#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "run/products.h"
#include "run/sent_files.h"
#include "run/template.h"

#include <inttypes.h>

#define MAX_SUBJECT_BYTES 1000

static const char repository_script[] = {
#include "experiment/repository.sh.inc"
};

/* Calls a function of repository.sh. @words end in NULL. */
static struct error *call(const char *repo, const char *const *words, struct progress *progress,
			  struct strbuf *output)
{
	STRBUF(script);
	shell_assign(&script, "repo", repo);
	strbuf_adds(&script, repository_script);
	for (; *words; words++) {
		shell_add_word(&script, *words);
		strbuf_addc(&script, words[1] ? ' ' : '\n');
	}
	AUTO(board) *here = board_create_local();
	COMMAND(command, .script = script.data, .progress = progress,
		.timeout_ns = COMMAND_NO_TIMEOUT);
	TRY(command_run(here, &command));
	strbuf_add(output, command.output.data, command.output.length);
	return NULL;
}
#define CALL(repo, output, ...) call(repo, (const char *const[]){ __VA_ARGS__, NULL }, NULL, output)

/* @row is "HASH PARENT...", a tab and the subject. */
static void add_commit(struct line_record *line, const char *row)
{
	size_t hash = strcspn(row, " \t"), hashes = strcspn(row, "\t");
	AUTO_FREE char *raw = xstrndup(row + hashes + !!row[hashes], MAX_SUBJECT_BYTES);
	STRBUF(subject);
	strbuf_add_printable(&subject, raw);
	*ARRAY_PUSH(line->commits, line->count) =
		(struct commit_record){ xstrndup(row, hash), strbuf_take(&subject),
					hashes > 2 * hash + 1 };
}

static struct error *take_rows(const struct strbuf *output, struct line_record *line)
{
	STRLIST(rows);
	strlist_split(&rows, strbuf_text(output), "\n");
	if (rows.count > BISECTION_MAX_COMMITS + 1)
		return error_new("it has more than %d commits: choose ends that are nearer",
				 BISECTION_MAX_COMMITS);
	for (size_t i = rows.count; i-- > 0;)
		add_commit(line, rows.items[i]);
	return line->count ? NULL : error_new("git listed no commit");
}

struct error *repository_list_range(const char *repo, const char *range, struct line_record *line)
{
	const char *dots = strstr(range, "..");
	if (!dots || dots == range || dots[2] == '.')
		return error_of(ERROR_USAGE,
				"-bisect: expected GOOD..BAD, as in v1..main, found \"%s\"", range);
	AUTO_FREE char *git = path_find_program("git");
	if (!git)
		return error_new("-bisect needs the program git, which is not on PATH");
	AUTO_FREE char *good = xstrndup(range, (size_t)(dots - range));
	STRBUF(output);
	return error_prefix(CALL(repo, &output, "list_range", good, text_or(dots + 2, "HEAD"))
				    ?: take_rows(&output, line),
			    "-bisect %s", range);
}

struct error *repository_add_branches(const char *repo, const char *merge,
				      const struct strlist *known, struct bisection_record *record)
{
	STRBUF(answer);
	TRY(CALL(repo, &answer, "list_parents", merge));
	STRLIST(parents);
	strlist_split(&parents, strbuf_text(&answer), " \n");
	AUTO_FREE char *hidden = strlist_join(known, " ");
	CLEANUP(strlist_deinit) struct strlist listings = { 0 };
	for (size_t i = 0; i < parents.count; i++) {
		STRBUF(output);
		if (strcmp(parents.items[i], known->items[0]))
			TRY(CALL(repo, &output, "list_branch", parents.items[i], hidden));
		if (output.length)
			strlist_add(&listings, output.data);
	}
	for (size_t i = 0; i < listings.count; i++) {
		struct line_record line = { xstrdup(merge) };
		struct strbuf rows = { listings.items[i], strlen(listings.items[i]) };
		struct error *err = take_rows(&rows, &line);
		if (err) {
			line_record_deinit(&line);
			return error_prefix(err, "the branch of %s", merge);
		}
		*ARRAY_PUSH(record->lines, record->line_count) = line;
	}
	return listings.count ? NULL : error_new("%s has no second parent in %s", merge, repo);
}

struct error *repository_build(const char *repo, const char *hash, const char *line,
			       const char *dir, struct build_record *build)
{
	AUTO_FREE char *root = realpath(dir, NULL);
	if (!root)
		return error_errno("%s", dir);
	AUTO_FREE char *folder = xasprintf(BUILDS_FOLDER "/%s", commit_name(hash).text);
	AUTO_FREE char *kept = path_join(root, folder);
	/* A build that outlived an earlier harvest may still write to that one's. */
	AUTO_FREE char *scratch =
		xasprintf("%s/" BUILDS_FOLDER "/.scratch-%d", root, (int)getpid());
	AUTO_FREE char *staged = path_join(scratch, "files"), *placed = NULL;
	AUTO(error) *unplaced = template_place(line, FILES_PLACEHOLDER, staged, &placed);
	if (unplaced)
		return error_new(
			"the build line has " FILES_PLACEHOLDER
			" inside a quoted command, so %s needs a name without spaces or special characters",
			root);

	AUTO(progress) *progress = progress_create("here", false);
	progress_begin(progress, PROGRESS_TIME, 0, "building %s", commit_name(hash).text);
	STRBUF(answer);
	TRY(error_prefix(call(repo,
			      (const char *const[]){ "build", hash, placed, scratch, kept, NULL },
			      progress, &answer),
			 "building %s", commit_name(hash).text));
	*build = (struct build_record){ xstrdup(hash), path_join(folder, "build.log"),
					.error = answer_text(&answer, "failed") };
	if (build->error)
		return NULL;
	AUTO_FREE char *products = path_join(kept, "files");
	char digest[65];
	AUTO(error) *err = products_digest(products, digest);
	if (err && err->kind == ERROR_INTERRUPTED)
		return TAKE(err);
	build->error = err ? xstrdup(err->message) : NULL;
	build->files = err ? NULL : path_join(folder, "files");
	build->sha256 = err ? NULL : xstrdup(digest);
	return NULL;
}
