#include "model/window.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

struct short_text seconds_text(int64_t ns)
{
	struct short_text result;
	int length = snprintf(result.text, sizeof(result.text), "%s%" PRId64 ".%09" PRId64,
			      ns < 0 ? "-" : "", imaxabs(ns / NS_PER_S), imaxabs(ns % NS_PER_S));
	while (result.text[length - 1] == '0')
		length--;
	length -= result.text[length - 1] == '.';
	memcpy(result.text + length, "s", 2);
	return result;
}
