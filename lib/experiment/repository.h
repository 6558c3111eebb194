/*
 * The user's git repository, which is only ever read, and builds of its commits. Each is made in a
 * new checkout that borrows the repository's objects, and is gone afterwards: so nothing of one
 * commit can be found by the build or the runs of another.
 */
#pragma once

#include "base/strlist.h"
#include "results/bisection_record.h"

/* The commits of "GOOD..BAD", by first parents wherever those lead to GOOD. */
MUST_CHECK struct error *repository_list_range(const char *repo, const char *range,
					       struct line_record *line);

/*
 * Adds a line to @record for each parent of @merge but those in @known: from the last commit that
 * those have too, up to that parent.
 */
MUST_CHECK struct error *repository_add_branches(const char *repo, const char *merge,
						 const struct strlist *known,
						 struct bisection_record *record);

/*
 * Runs @line on this machine, and keeps its products and log in the result directory @dir. That
 * the line fails is no error, but is recorded in @build.
 */
MUST_CHECK struct error *repository_build(const char *repo, const char *hash, const char *line,
					  const char *dir, struct build_record *build);
