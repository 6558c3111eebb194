/*
 * Allocation that cannot fail, for things of ordinary size: running out prints one line and ends
 * the process with status 1. What grows with a capture uses malloc() and returns an error instead.
 */
#pragma once

#include "base/cleanup.h"

#include <stddef.h>
#include <string.h>
#include <sys/param.h> /* MIN, MAX */

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *old, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF(1, 2);

/* Gives freed memory back to the system, so that what one job leaves does not add to the next. */
void mem_trim(void);

/*
 * Appends a zeroed element to a heap array and yields its address. The capacity follows from the
 * count, so the array must start as NULL and 0, and grow only in this way.
 */
#define ARRAY_PUSH(array, count)                                                                   \
	((array) = array_grow((array), (count), sizeof(*(array))), &(array)[(count)++])

/* Inline, as some arrays get millions of elements. */
NEVER_NULL static inline void *array_grow(void *array, size_t count, size_t size)
{
	if ((count & (count - 1)) == 0)
		array = xreallocarray(array, count ? 2 * count : 1, size);
	memset((char *)array + count * size, 0, size);
	return array;
}
