/* Runs command lines, wherever they come from, and shows their reports on stdout. */
#pragma once

#include "console/session.h"

struct console {
	struct session *session;
	enum report_format format;
	bool failed; /* a command did, and the console went on */
};

/* These two stop at the first command that fails, as later ones may rest on it. */
MUST_CHECK struct error *console_run_line(struct console *console, const char *line);
MUST_CHECK struct error *console_run_script(struct console *console, const char *path);

/* Takes commands from standard input, with a prompt if that is a terminal, and goes on after one
 * that fails. */
MUST_CHECK struct error *console_run_stdin(struct console *console);
