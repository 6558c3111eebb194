/* Frame times in a table: the logs of MangoHud, Mesa's overlay layer, PresentMon and CapFrameX. */
#include "base/clock.h"
#include "base/names.h"
#include "base/text.h"
#include "formats/format.h"
#include "formats/frame_logs/columns.h"
#include "io/input_lines.h"
#include "model/understood.h"

#include <inttypes.h>
#include <math.h>

#define MAX_LINES_BEFORE_HEADER 64
#define MAX_NUMBER_BYTES 40
#define MAX_SWAP_CHAINS 4096
#define MAX_NAMED_PROGRAMS 8
/* So many rows of MangoHud's show whether each is a frame. */
#define PROBED_ROWS 1000

/* The frames of one swap chain. A file of PresentMon's has those of every program. */
struct swap_chain {
	char *program, *process;
	struct frame_log *log;
};

struct frame_table {
	struct frame_header header;
	int needed; /* of the fields, from the left */
	double unit_ns;
	uint64_t rows, untimed, strange;
	char first_strange[128]; /* where, and why */

	struct swap_chain *chains;
	struct names chain_keys;
	uint32_t last_chain;

	double elapsed_ns;	  /* of MangoHud's last row */
	uint64_t in_step, probed; /* its rows that lasted as long as their frame; of so many */
	double frames, frames_ns; /* that the overlay layer's rows stand for */
};

static void frame_table_deinit(struct frame_table *table)
{
	for (size_t i = 0; i < table->chain_keys.count; i++) {
		free(table->chains[i].program);
		free(table->chains[i].process);
		frame_log_destroy(table->chains[i].log);
	}
	free(table->chains);
	names_deinit(&table->chain_keys);
}

static bool sniff(const char *head, size_t length)
{
	const char *end = head + length;
	for (int i = 0; i < MAX_LINES_BEFORE_HEADER && head < end; i++) {
		const char *line_end = memchr(head, '\n', end - head) ?: end;
		if (frame_header_read(head, line_end, &(struct frame_header){ 0 }))
			return true;
		head = line_end + 1;
	}
	return false;
}

/* NaN if it is none. Only where commas do not part the fields can one be a decimal mark. */
static double number_of(struct csv_field field, char separator)
{
	static const double tenths[] = { 1,	1e-1,  1e-2,  1e-3,  1e-4,  1e-5,
					 1e-6,	1e-7,  1e-8,  1e-9,  1e-10, 1e-11,
					 1e-12, 1e-13, 1e-14, 1e-15, 1e-16, 1e-17 };
	uint64_t digits = 0;
	size_t at = 0, point = field.length;
	for (; at < field.length && field.length <= ARRAY_SIZE(tenths); at++) {
		unsigned digit = (unsigned char)field.text[at] - '0';
		if (digit < 10)
			digits = digits * 10 + digit;
		else if (field.text[at] == '.' && point == field.length && at)
			point = at + 1;
		else
			break;
	}
	if (at && at == field.length)
		return (double)digits * tenths[at - point];

	char text[MAX_NUMBER_BYTES];
	double value;
	snprintf(text, sizeof(text), "%.*s", (int)MIN(field.length, sizeof(text)), field.text);
	char *comma = strchr(text, ',');
	if (comma && separator != ',')
		*comma = '.';
	return field.length < sizeof(text) && text_to_double(text, &value) ? value : NAN;
}

static struct csv_field field_of(const struct frame_table *table, const struct csv_field *fields,
				 enum frame_column column)
{
	int place = table->header.places[column];
	return place == NO_COLUMN ? (struct csv_field){ "" } : fields[place];
}

static double value_of(const struct frame_table *table, const struct csv_field *fields,
		       enum frame_column column)
{
	return number_of(field_of(table, fields, column), table->header.separator);
}

static struct error *find_chain(struct frame_table *table, const struct csv_field *fields,
				struct swap_chain **chain)
{
	static const char *const sources[] = { "MangoHud", "Mesa's overlay layer", "PresentMon" };
	size_t known = table->chain_keys.count;
	if (!known || table->header.writer == WRITER_PRESENTMON) {
		struct csv_field process = field_of(table, fields, COLUMN_PROCESS);
		struct csv_field address = field_of(table, fields, COLUMN_SWAP_CHAIN);
		char key[2 * MAX_NUMBER_BYTES + 1];
		size_t first = MIN(process.length, MAX_NUMBER_BYTES);
		size_t second = MIN(address.length, MAX_NUMBER_BYTES);
		*(char *)mempcpy(key, process.text, first) = ' ';
		memcpy(key + first + 1, address.text, second);
		table->last_chain = names_intern(&table->chain_keys, key, first + 1 + second);
		if (table->last_chain == known) {
			struct csv_field program = field_of(table, fields, COLUMN_PROGRAM);
			*ARRAY_PUSH(table->chains, known) = (struct swap_chain){
				xstrndup(program.text, program.length),
				xstrndup(process.text, first),
				frame_log_create(sources[table->header.writer])
			};
		}
	}
	*chain = &table->chains[table->last_chain];
	return known > MAX_SWAP_CHAINS
		       ? error_new("more than the limit of %d swap chains", MAX_SWAP_CHAINS)
		       : NULL;
}

/* Its frame times are microseconds up to version 0.6.8, and milliseconds since. With a
 * log_interval, its rows are samples, which the clock beside them gives away. */
static void probe_mangohud(struct frame_table *table, const struct csv_field *fields, double time)
{
	double product = time * value_of(table, fields, COLUMN_FPS);
	if (!table->unit_ns && product > 0)
		table->unit_ns = product > 3e4 ? NS_PER_US : NS_PER_MS;
	double elapsed_ns = value_of(table, fields, COLUMN_ELAPSED), ns = time * table->unit_ns;
	if (table->rows > 1) {
		table->probed++;
		table->in_step += fabs(elapsed_ns - table->elapsed_ns - ns) <= fmax(ns / 20, 1e5);
	}
	table->elapsed_ns = elapsed_ns;
	if (table->rows == PROBED_ROWS)
		table->needed = table->header.places[COLUMN_TIME] + 1;
}

/* By default, a row of the overlay layer is the sum of half a second's frames. */
static void count_overlay_frames(struct frame_table *table, const struct csv_field *fields,
				 double ns)
{
	double frames = value_of(table, fields, COLUMN_FRAMES);
	if (isnan(frames))
		frames = round(value_of(table, fields, COLUMN_FPS) * ns / NS_PER_S);
	table->frames += frames >= 1 && frames < 1e9 ? frames : 1;
	table->frames_ns += ns;
}

static bool is_empty(const struct line *line)
{
	return strspn(line->text, " \t,;\"") >= line->length || *line->text == '#' ||
	       text_after(line->text, "//");
}

static void skip_row(struct frame_table *table, const struct line *line, int count,
		     struct csv_field time)
{
	char *text = table->first_strange;
	if (table->strange++)
		return;
	if (count < table->needed)
		snprintf(text, sizeof(table->first_strange),
			 "line %" PRIu64 ": expected %d columns, found %d", line->number,
			 table->header.count, count);
	else
		snprintf(text, sizeof(table->first_strange),
			 "line %" PRIu64 ": expected a frame time, found \"%.*s\"", line->number,
			 (int)MIN(time.length, MAX_NUMBER_BYTES), time.text);
}

static struct error *add_row(struct frame_table *table, const struct line *line)
{
	const struct frame_header *header = &table->header;
	struct csv_field fields[MAX_FIELDS];
	int count = csv_split(line->text, line->text + line->length, header->separator, fields,
			      table->needed);
	struct csv_field field = count < table->needed ? (struct csv_field){ "" }
						       : field_of(table, fields, COLUMN_TIME);
	double time = number_of(field, header->separator);
	if (!(time >= 0)) {
		if (is_empty(line) || frame_header_read(line->text, line->text + line->length,
							&(struct frame_header){ 0 }))
			return NULL;
		if (count < table->needed ||
		    (field.length && (field.length != 2 || strncasecmp(field.text, "NA", 2)))) {
			skip_row(table, line, count, field);
			return NULL;
		}
		time = 0;
	}
	if (++table->rows <= PROBED_ROWS && header->writer == WRITER_MANGOHUD)
		probe_mangohud(table, fields, time);
	/* Their first frame began before the log did. */
	if (table->rows == 1 && header->writer != WRITER_PRESENTMON)
		return NULL;
	double ns = time * table->unit_ns;
	if (ns < 1) {
		table->untimed++;
		return NULL;
	}
	if (header->writer == WRITER_OVERLAY)
		count_overlay_frames(table, fields, ns);
	struct swap_chain *chain;
	TRY(find_chain(table, fields, &chain));
	return frame_log_add(chain->log, (int64_t)(MIN(ns, 0x1p62) + 0.5));
}

static bool is_chosen(const struct swap_chain *chain, const char *choice)
{
	return !choice || !strcasecmp(chain->program, choice) || !strcmp(chain->process, choice);
}

static struct error *choose_chain(struct frame_table *table, const struct capture_files *files,
				  struct parts *parts)
{
	const char *name = input_name(files->input);
	struct swap_chain *best = NULL;
	STRLIST(others);
	for (struct swap_chain *chain = table->chains;
	     chain < table->chains + table->chain_keys.count; chain++)
		if (is_chosen(chain, files->choice) &&
		    (!best || chain->log->count > best->log->count))
			best = chain;
	for (size_t i = 0; i < table->chain_keys.count && others.count <= MAX_NAMED_PROGRAMS; i++) {
		const struct swap_chain *chain = &table->chains[i];
		if (chain != best && (!best || !files->choice || is_chosen(chain, files->choice)))
			strlist_addf(&others,
				     others.count < MAX_NAMED_PROGRAMS
					     ? "%s (process %s, %zu frames)"
					     : "...",
				     chain->program, chain->process, chain->log->count);
	}
	AUTO_FREE char *listed = strlist_join(&others, ", ");
	if (!best && others.count && *table->chains->process)
		return error_new("%s has no program or process \"%s\", but %s", name, files->choice,
				 listed);
	if (!best)
		return error_new(others.count ? "%s names no programs to choose from"
					      : "%s holds no frames",
				 name);
	parts->frame_log = TAKE(best->log);
	if (!others.count)
		return NULL;
	frame_log_add_trait(parts->frame_log, "program", xstrdup(best->program));
	strlist_addf(
		&parts->warnings,
		"%s: these are the frames of %s (process %s), which has the most; it also holds %s. "
		"To choose, open FILE#PROGRAM or FILE#PROCESS",
		name, best->program, best->process, listed);
	return NULL;
}

/* Percentiles of samples or of sums would look like those of frames, and be wrong. */
static void drop_if_sampled(const struct frame_table *table, struct frame_log *log)
{
	if (2 * table->in_step < table->probed) {
		log->why_untimed =
			"its rows are samples, not frames, so they give no frame rate or "
			"percentiles; record with log_interval=0";
	} else if (table->frames > 1.5 * (double)log->count) {
		log->why_untimed =
			"each row is the sum of many frames, which gives no percentiles; "
			"record with fps_sampling_period=0";
		log->stated = (struct stated_rate){ (int64_t)table->frames,
						    table->frames / table->frames_ns * NS_PER_S };
	}
	if (log->why_untimed)
		log->count = 0;
}

static struct error *read_header(struct line_reader *lines, const char *name,
				 struct frame_table *table)
{
	struct line line;
	do
		TRY(line_reader_next(lines, &line));
	while (line.text && !frame_header_read(line.text, line.text + line.length, &table->header));
	if (!line.text)
		return error_new("%s holds no frames", name);
	if (table->header.writer == WRITER_MANGOHUD_SUMMARY)
		return error_new(
			"%s is MangoHud's summary, which holds no frames; open the log beside "
			"it, without \"_summary\" in its name",
			name);
	for (size_t i = 0; i < FRAME_COLUMNS; i++)
		table->needed = MAX(table->needed, table->header.places[i] + 1);
	if (table->header.writer != WRITER_MANGOHUD)
		table->unit_ns = table->header.writer == WRITER_OVERLAY ? NS_PER_US : NS_PER_MS;
	return NULL;
}

/* An editor may have dropped the last newline; then the row has all its fields. */
static bool is_cut(const struct frame_header *header, const struct line *line)
{
	struct csv_field fields[MAX_FIELDS];
	return line->unterminated && !is_empty(line) &&
	       (header->places[COLUMN_TIME] == header->count - 1 ||
		csv_split(line->text, line->text + line->length, header->separator, fields,
			  MAX_FIELDS) < header->count);
}

static struct error *read_table(struct capture_files *files, struct parts *parts)
{
	const char *name = input_name(files->input);
	AUTO(line_reader) *lines = line_reader_create(files->input);
	CLEANUP(frame_table_deinit) struct frame_table table = { 0 };
	TRY(read_header(lines, name, &table));
	struct line line;
	for (;;) {
		TRY(line_reader_next(lines, &line));
		if (!line.text || (line.unterminated && is_cut(&table.header, &line)))
			break;
		struct error *err = add_row(&table, &line);
		if (err)
			return error_prefix(err, "%s:%" PRIu64, name, line.number);
	}
	TRY(require_mostly_understood(name, table.rows, table.strange, "rows", "%s",
				      table.first_strange));
	if (table.strange)
		strlist_addf(&parts->warnings,
			     "%s: %" PRIu64 " rows are not understood, and are left out; %s", name,
			     table.strange, table.first_strange);
	if (2 * table.untimed > table.rows)
		return error_new("%s: %" PRIu64 " of its %" PRIu64 " rows have no frame time", name,
				 table.untimed, table.rows);
	TRY(choose_chain(&table, files, parts));
	drop_if_sampled(&table, parts->frame_log);
	parts_warn_of_untimed_frames(parts, name, table.untimed);
	if (parts->frame_log->why_untimed)
		strlist_addf(&parts->warnings, "%s: %s", name, parts->frame_log->why_untimed);
	if ((parts->frame_log->cut_off = line.text))
		strlist_addf(&parts->warnings, "%s ends inside line %" PRIu64 ", which is left out",
			     name, line.number);
	return NULL;
}

const struct format frame_table_format = { PART_FRAMES, sniff, read_table, .has_choices = true };
