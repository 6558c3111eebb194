#include "formats/frame_logs/columns.h"

#include "base/mem.h"

#include <string.h>
#include <strings.h>

/* Of several for one column, the first that the header has counts. */
static const struct {
	const char *name;
	enum frame_column column;
} names[] = {
	{ "MsBetweenPresents", COLUMN_TIME },
	{ "frametime", COLUMN_TIME },
	{ "frame_timing(us)", COLUMN_TIME },
	{ "fps", COLUMN_FPS },
	{ "elapsed", COLUMN_ELAPSED },
	{ "frame", COLUMN_FRAMES },
	{ "Application", COLUMN_PROGRAM },
	{ "ProcessID", COLUMN_PROCESS },
	{ "SwapChainAddress", COLUMN_SWAP_CHAIN },
};

static inline bool is_blank(char byte, char separator)
{
	return byte == ' ' || (byte == '\t' && separator != '\t') || byte == '\r';
}

int csv_split(const char *line, const char *end, char separator, struct csv_field *fields, int most)
{
	int count = 0;
	for (const char *at = line; count < most && at <= end; at++) {
		while (at < end && is_blank(*at, separator))
			at++;
		const char *start = at, *stop = NULL;
		if (at < end && *at == '"') {
			bool is_open = true;
			for (start = ++at; at < end && (is_open || *at != separator); at++) {
				is_open ^= *at == '"';
				stop = *at == '"' ? at : stop;
			}
		}
		while (at < end && *at != separator)
			at++;
		for (stop = stop ? stop : at; stop > start && is_blank(stop[-1], separator);)
			stop--;
		while (start < stop && is_blank(*start, separator))
			start++;
		fields[count++] = (struct csv_field){ start, stop - start };
	}
	return count;
}

static int place_of(const struct csv_field *fields, int count, const char *name)
{
	for (int i = 0; i < count; i++)
		if (fields[i].length == strlen(name) &&
		    !strncasecmp(fields[i].text, name, fields[i].length))
			return i;
	return NO_COLUMN;
}

static bool read_with(const char *line, const char *end, char separator,
		      struct frame_header *header)
{
	struct csv_field fields[MAX_FIELDS];
	int count = csv_split(line, end, separator, fields, MAX_FIELDS), *places = header->places;
	*header = (struct frame_header){ .separator = separator, .count = count };
	for (size_t i = 0; i < FRAME_COLUMNS; i++)
		places[i] = NO_COLUMN;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (places[names[i].column] == NO_COLUMN)
			places[names[i].column] = place_of(fields, count, names[i].name);

	/* Early PresentMon 2 has a FrameTime too, but no fps. */
	if (place_of(fields, count, "Average FPS") != NO_COLUMN &&
	    place_of(fields, count, "1% Min FPS") != NO_COLUMN)
		header->writer = WRITER_MANGOHUD_SUMMARY;
	else if (places[COLUMN_TIME] == NO_COLUMN || count < 2)
		return false;
	else if (place_of(fields, count, "frame_timing(us)") != NO_COLUMN)
		header->writer = WRITER_OVERLAY;
	else if (place_of(fields, count, "MsBetweenPresents") != NO_COLUMN ||
		 places[COLUMN_PROCESS] != NO_COLUMN)
		header->writer = WRITER_PRESENTMON;
	else
		return places[COLUMN_FPS] != NO_COLUMN && places[COLUMN_ELAPSED] != NO_COLUMN;
	return true;
}

bool frame_header_read(const char *line, const char *end, struct frame_header *header)
{
	return read_with(line, end, ',', header) || read_with(line, end, ';', header) ||
	       read_with(line, end, '\t', header);
}
