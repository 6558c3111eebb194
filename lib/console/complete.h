/* What Tab can make of a half-typed command line. */
#pragma once

#include "console/command.h"

struct completion {
	size_t start;		/* of the word that is being completed, in the line */
	char *replacement;	/* for the line from there on; NULL if nothing fits */
	struct strlist choices; /* to be listed, if there are several */
};

/* @line ends at the cursor. */
struct completion complete_line(const struct workspace *workspace, const char *line);
void completion_deinit(struct completion *completion);

/* Adds the names in a part of @capture, if that is loaded. */
void capture_list_names(const struct capture *capture, enum part_kind kind, struct strlist *names);
