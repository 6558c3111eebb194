#include "base/text.h"
#include "formats/apitrace/lines.h"
#include "formats/apitrace/trace_calls.h"

#include <ctype.h>

/* Any program may print "error: ", so that alone counts only in a file as short as a refusal. */
#define LONGEST_REFUSAL_BYTES 4096

bool head_is_trace(const char *head, size_t length)
{
	/* Snappy's mark, then a chunk's size, which is below 16 MiB; or what gzip held. */
	AUTO_FREE char *function = trace_first_function(head, length);
	return (length > 6 && text_after(head, "at") && !head[5]) || function;
}

static bool is_profile_line(const char *line)
{
	const char *call = text_after(line, "call ");
	struct apitrace_rendered rendered;
	return line_is_header(line) || line_parse_rendered(line, &rendered) ||
	       (call && isdigit((unsigned char)*call)) || text_after(line, APITRACE_TRAILER_MARK);
}

bool apitrace_sniff(const char *head, size_t length)
{
	if (head_is_trace(head, length) || text_after(head, "Profile error:") ||
	    text_after(head, "Available metrics"))
		return true;
	bool after_headings = false;
	for (const char *line = head; line; line = strchr(line, '\n')) {
		line += strspn(line, " \t\r\n");
		while (text_after(line, "\033["))
			line += 2 + strspn(line + 2, "0123456789;m");
		if (is_profile_line(line) || (after_headings && text_after(line, "frame\t")) ||
		    (length <= LONGEST_REFUSAL_BYTES && line_is_error(line)))
			return true;
		after_headings = text_after(line, "#\t");
	}
	return false;
}
