#include "formats/format.h"

extern const struct format apitrace_format, gstreamer_format, spans_format, sched_format;

const struct format *const formats[] = {
	&apitrace_format, &gstreamer_format, &spans_format, &sched_format, NULL,
};

const struct format *format_recognise(const char *head, size_t length)
{
	for (const struct format *const *format = formats; *format; format++) {
		if ((*format)->sniff(head, length))
			return *format;
	}
	return NULL;
}
