/*
 * PROGRAM -complete WORD... answers the scripts in packaging/completion/, which thus know no flag.
 * The last word is the one at the cursor. The first line says what the shell should add by itself:
 * "files", "directories", "hosts" or "nothing". Each further line is a candidate, perhaps with a
 * tab and a description. For -flag=VALUE, they stand for the value alone.
 */
#pragma once

#include "base/flags.h"

void flags_complete(const struct program *program, char *const *words, size_t count);
