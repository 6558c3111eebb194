/* A list of strings that it owns. Once it has an item, a NULL follows the last, as in argv. */
#pragma once

#include "base/mem.h"

#include <stdbool.h>

struct strlist {
	char **items;
	size_t count;
};

/* Declares an empty list that is freed at the end of the scope. */
#define STRLIST(name) CLEANUP(strlist_deinit) struct strlist name = { 0 }
void strlist_deinit(struct strlist *list);

void strlist_add(struct strlist *list, const char *text);
void strlist_addf(struct strlist *list, const char *format, ...) PRINTF(2, 3);
void strlist_add_all(struct strlist *list, const struct strlist *more);

/* Adds the non-empty pieces of @text between any of the bytes in @separators. */
void strlist_split(struct strlist *list, const char *text, const char *separators);

/* Removes the first item, of which there must be one, and hands it to the caller. */
char *strlist_take_first(struct strlist *list);

bool strlist_has(const struct strlist *list, const char *text);
void strlist_sort(struct strlist *list);
char *strlist_join(const struct strlist *list, const char *separator);
