#include "base/strlist.h"

#include "base/strbuf.h"

#include <string.h>

void strlist_deinit(struct strlist *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strlist){ 0 };
}

static void add_owned(struct strlist *list, char *text)
{
	if (!list->items)
		list->items = xcalloc(1, sizeof(char *));
	list->items[list->count++] = text;
	list->items = array_grow(list->items, list->count, sizeof(char *));
}

void strlist_add(struct strlist *list, const char *text)
{
	add_owned(list, xstrdup(text));
}

void strlist_addf(struct strlist *list, const char *format, ...)
{
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	add_owned(list, strbuf_take(&text));
}

void strlist_add_all(struct strlist *list, const struct strlist *more)
{
	for (size_t i = 0; i < more->count; i++)
		strlist_add(list, more->items[i]);
}

void strlist_split(struct strlist *list, const char *text, const char *separators)
{
	while (*(text += strspn(text, separators))) {
		size_t length = strcspn(text, separators);
		add_owned(list, xstrndup(text, length));
		text += length;
	}
}

char *strlist_take_first(struct strlist *list)
{
	char *first = list->items[0];
	memmove(list->items, list->items + 1, list->count-- * sizeof(*list->items));
	return first;
}

bool strlist_has(const struct strlist *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->items[i], text))
			return true;
	return false;
}

static int compare_items(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strlist_sort(struct strlist *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(char *), compare_items);
}

char *strlist_join(const struct strlist *list, const char *separator)
{
	STRBUF(text);
	for (size_t i = 0; i < list->count; i++)
		strbuf_addf(&text, "%s%s", i ? separator : "", list->items[i]);
	return strbuf_take(&text);
}
