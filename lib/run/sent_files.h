/*
 * The files of -send, which commands and variables find in [[files]]. That is a directory of ours
 * beside the traces. It outlasts the lease, so that what has not changed is not sent again; and all
 * else is removed from it, so that no library of an earlier harvest is found there.
 */
#pragma once

#include "run/side.h"

#define FILES_PLACEHOLDER "[[files]]"
#define MAX_SENT_FILES 500 /* each stays open */

/* Opens all within @dir. */
MUST_CHECK struct error *file_set_add_contents(struct file_set *set, const char *dir);
void file_set_deinit(struct file_set *set);

/* One try, to the same @dir each time. */
MUST_CHECK struct error *file_set_upload(struct file_set *set, struct lease *lease,
					 const char *dir);

/* Opens those that the testbed's config names, and all within its directories. */
MUST_CHECK struct error *sent_files_list(struct testbed *testbed);

/* One try. */
MUST_CHECK struct error *sent_files_upload(struct testbed *testbed);

/* Whether any of the side's settings has the placeholder. */
bool sent_files_are_named(const struct side *side);

/* After the upload: puts the directory in its place, in all of them. */
MUST_CHECK struct error *sent_files_place(struct side *side);
