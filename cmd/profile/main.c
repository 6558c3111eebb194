#include "experiment/command_line.h"

static struct command_line line = { .options.plan = { .program = "profile",
						      .single_board = true } };

static const struct flag flags[] = {
	BOARD_FLAGS(line),
	{ "out", "DIR", "where results go (default: here)", .text = &line.out },
	{ "result-dir", "DIR", "the same, spelt as for harvest", .text = &line.out },
	{ "live", NULL, "with -collect gstreamer: show the busiest elements, until Ctrl-C",
	  .boolean = &line.live },
	RUN_FLAGS(line),
	{ 0 },
};

static const struct program program = {
	.name = "profile",
	.summary = "run traces or a command on one board, and bring the results back",
	.usage = "-target BOARD [FLAG]... TRACE...\n"
		 "-target BOARD [FLAG]... -- COMMAND...\n"
		 "-target BOARD [FLAG]... -pid PID|NAME -duration SECONDS\n"
		 "-config FILE [FLAG]... [TRACE]...",
	.details =
		"Each profile is announced on stdout as OutProfile=PATH, any other file as OutFile=PATH.\n"
		"BOARDPROF_PASSWORD may hold a password, and BOARDPROF_PASSPHRASE a key's passphrase.\n"
		"To repeat runs and compare them, use harvest.\n\n"
		"Example: profile -target pi@board.local -passes fps,cpu -out results game.trace\n",
	.flags = flags,
};

static struct error *run(struct config *config, enum exit_status *status)
{
	return harvest_run(config, &line.options, status);
}

int main(int argc, char **argv)
{
	return command_line_main(&program, &line, argc, argv, run);
}
