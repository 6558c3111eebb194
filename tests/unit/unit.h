/* cmocka, the headers it needs first, and assertions about errors. */
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static inline void assert_ok(struct error *err)
{
	if (err)
		fail_msg("unexpected error: %s", err->message);
}

static inline void assert_error(struct error *err, const char *part)
{
	if (!err || !strstr(err->message, part))
		fail_msg("expected an error with \"%s\", got: %s", part,
			 err ? err->message : "none");
	error_destroy(err);
}
