/* The one place where text is made safe for a POSIX shell. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"
#include "base/strlist.h"

/* Whether a shell takes @word as it is, in any position and under any quoting. */
bool shell_is_plain(const char *word);

/* Adds @word, quoted if it needs to be. */
void shell_add_word(struct strbuf *script, const char *word);

/* The same for a path, so that no program takes it for a flag. */
void shell_add_operand(struct strbuf *script, const char *path);

/* Adds the words, with spaces between. */
void shell_add_words(struct strbuf *script, char *const *words, size_t count);

/* Adds the line NAME=VALUE. NULL is the empty text. */
void shell_assign(struct strbuf *script, const char *name, const char *value);
void shell_assign_int(struct strbuf *script, const char *name, long long value);

/* The same for a path, in which a leading "~/" or "$HOME/" is that shell's home directory. */
void shell_assign_path(struct strbuf *script, const char *name, const char *path);

/* Adds an export line for each "NAME=value". */
void shell_export(struct strbuf *script, const struct strlist *assignments);

/* Length of the variable name that @text starts with; 0 if there is none. */
size_t shell_name_length(const char *text);

/* An ERROR_USAGE unless each value of @flag is a NAME=VALUE. */
MUST_CHECK struct error *shell_check_assignments(const char *flag,
						 const struct strlist *assignments);
