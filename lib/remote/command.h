/*
 * Running scripts on a board. The login shell only ever sees one fixed line, which starts sh; the
 * script follows on stdin. So the login shell may be of any kind, a script has no length limit and
 * shows in no argument list, and whatever the login prints first is left out of the output.
 */
#pragma once

#include "base/progress.h"
#include "base/strbuf.h"
#include "remote/board.h"

#define COMMAND_MAX_OUTPUT_BYTES (64 << 20)
#define COMMAND_NO_TIMEOUT (-1)

/*
 * A shell that stays on a board between commands, and runs each in a subshell. Such a command takes
 * one round trip and a fork, where a shell of its own takes three and a login. It has no stdin, and
 * must leave nothing behind that writes to its stdout or stderr.
 */
struct kept_shell {
	struct board *board; /* NULL while there is none, or a command has it */
	struct process process;
	struct strbuf definitions;
	size_t known_bytes; /* of those, to the present shell */
};

/* Has all later commands know the functions of @text, which are sent and parsed only once. */
void kept_shell_define(struct kept_shell *shell, const char *text);

/* Before the board is disconnected. The definitions stay, for the next one. */
void kept_shell_close(struct kept_shell *shell);
void kept_shell_deinit(struct kept_shell *shell);

struct board_command {
	const char *script;
	struct kept_shell *shell; /* to take one from, and leave one in; NULL: it gets its own */

	/* Its stdin: a stretch of a file, if there is one. */
	int input_fd;
	uint64_t input_offset, input_length;
	struct progress *progress; /* counts what is sent, and is kept ticking */

	/* Takes stdout as it comes; without one it is kept in @output. */
	struct error *(*sink)(void *context, const char *bytes, size_t length);
	struct error *(*tick)(void *context); /* optional; an error from it ends the wait */
	void *context;

	/* For a command that stays: stdin is left open, with a heartbeat, and the first wait ends
	 * when the output ends in this text. */
	const char *ready;

	int64_t timeout_ns; /* in all; 0 means ten minutes in which no byte moves */
	bool is_cleanup;    /* is waited for after a first Ctrl-C, and left to run after a second */

	/* Results. */
	struct strbuf output, errors; /* of stderr, the end is kept */
	int status;

	struct command_state *running; /* NULL before the start and after the end */
};

/* Declares a command that is given up and freed at the end of the scope. */
#define COMMAND(name, ...) CLEANUP(command_deinit) struct board_command name = { __VA_ARGS__ }
void command_deinit(struct board_command *command);

MUST_CHECK struct error *command_start(struct board *board, struct board_command *command);

/* Serves all of them until each has ended, or is ready. An exit status is no error here. */
MUST_CHECK struct error *command_wait(struct board_command *commands, size_t count);

/* Gives a running command this long from now on. */
void command_set_timeout(struct board_command *command, int64_t timeout_ns);

/*
 * Sends last words to a command that stays, closes its stdin and waits for its end. However often
 * Ctrl-C is pressed, the words get a second to leave.
 */
MUST_CHECK struct error *command_dismiss(struct board_command *command, const char *words);

/* Adds @script as one line, from which printf %b gives it back. */
void command_add_as_line(struct strbuf *line, const char *script);

/* Whether a command that stays has ended, or been cut off. Does not wait. */
bool command_is_gone(const struct board_command *command);

/* An error made of stderr, if the status is not 0. */
MUST_CHECK struct error *command_check(const struct board_command *command);

/* Starts, waits and checks. */
MUST_CHECK struct error *command_run(struct board *board, struct board_command *command);

/* The same for a plain script, whose stdout is added to @output unless that is NULL. */
MUST_CHECK struct error *board_run(struct board *board, const char *script, struct strbuf *output);

/* Scripts answer in "KEY VALUE" lines. Returns a copy of the first value for @key, or NULL. */
char *answer_text(const struct strbuf *output, const char *key);
bool answer_int(const struct strbuf *output, const char *key, int64_t *value);
