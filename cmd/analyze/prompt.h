/* Reads lines at a terminal, with editing, Tab completion, and a history kept between runs. */
#pragma once

#include "console/command.h"

#include <stdio.h>

struct prompt;

/* The prompt and what is typed show on @screen. */
MUST_CHECK struct error *prompt_create(const struct workspace *workspace, FILE *screen,
				       struct prompt **out);
void prompt_destroy(struct prompt *prompt);
DEFINE_AUTO(prompt)

/* The next line, valid until the next call; NULL at the end of input. Ctrl-C starts afresh. */
const char *prompt_read(struct prompt *prompt);
