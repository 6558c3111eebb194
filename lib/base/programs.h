/*
 * How the five programs find each other. They lie in one directory: bin/ of a checkout, or
 * libexec/boardprof/. Installed, each is on PATH as boardprof-NAME, and as NAME unless another
 * program has that name.
 */
#pragma once

/* @name, from the directory of the running program. The caller frees it. */
char *programs_path(const char *name);

/*
 * What the user must type before @command, which starts with a program's name: "boardprof-" or "".
 *	log_note("Try: %sanalyze %s", programs_prefix("analyze"), path);
 */
const char *programs_prefix(const char *command);
