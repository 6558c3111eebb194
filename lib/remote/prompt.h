/* Asking the user for a secret. Only a terminal is ever asked, so an unattended run cannot hang. */
#pragma once

#include "base/mem.h"

#include <stdbool.h>

/* What was typed, without echo unless @echo; NULL if there is no terminal, or no answer. */
char *prompt_ask(bool echo, const char *format, ...) PRINTF(2, 3);

/* Wipes and frees. */
void secret_free(char *secret);
