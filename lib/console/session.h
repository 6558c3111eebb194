/*
 * One or two operands, and the commands that are run on them. Captures are loaded when the first
 * command needs their rows, so a command that reads summaries alone stays cheap.
 */
#pragma once

#include "console/command.h"
#include "report/report.h"

struct session {
	struct workspace workspace;
	bool skip_check; /* that the two sides are runs of one workload */
	bool loaded;
	bool broken; /* the load failed, and no further command can work */
};

MUST_CHECK struct error *session_open(const struct strlist *paths, struct session **out);
void session_destroy(struct session *session);
DEFINE_AUTO(session)

/* Loads all captures in parallel, and checks the two sides against each other; only once. */
MUST_CHECK struct error *session_load(struct session *session);

/* Adds the warnings that the load has printed. */
void session_add_warnings(const struct session *session, struct report *report);

/* Loads, and adds what a person wants to see first. */
MUST_CHECK struct error *session_greet(struct session *session, struct report *report);

/* Runs the command in @words, of which there is at least one. */
MUST_CHECK struct error *session_run(struct session *session, const struct strlist *words,
				     struct report *report);

/* For the end of a session: loads if no command has read the captures, so that a bad one fails. */
MUST_CHECK struct error *session_check_read(struct session *session);
