/* Names of files, and the folders they lie in. A char * that is returned belongs to the caller. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

/* What follows the last slash. */
const char *path_base(const char *path);

/* Names for two paths that tell them apart: their base names, with as many folders as it takes. */
void path_tell_apart(const char *first, const char *second, char *names[2]);

/* What precedes the last slash: "." if there is none, "/" for a file in the root. */
char *path_dir(const char *path);

/* @name within @dir; @name alone if it is absolute, or @dir is NULL or empty. */
char *path_join(const char *dir, const char *name);

/* Replaces a leading "~" or "~user" by that home directory, where there is one. */
char *path_expand_home(const char *path);

/* "$VARIABLE/boardprof", or "~/FALLBACK/boardprof", as in the XDG base directory rules. */
char *path_user_dir(const char *variable, const char *fallback);

bool path_exists(const char *path);
bool path_is_dir(const char *path);

/* Whether both names lead to one regular file. */
bool path_is_same_file(const char *first, const char *second);

/* Like mkdir -p. */
MUST_CHECK struct error *path_make_dirs(const char *path);

/* Adds the names in @dir, sorted, without "." and "..". */
MUST_CHECK struct error *path_list(const char *dir, struct strlist *names);

/* The executable @name on PATH, or NULL. */
char *path_find_program(const char *name);
