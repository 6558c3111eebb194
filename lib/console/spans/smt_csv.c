/* Latencies in the layout of Intel's sample_multi_transcode, for scripts that read its files. */
#include "console/spans/commands.h"

#include "base/clock.h"
#include "io/output.h"

#include <ctype.h>

/* Such scripts skip five lines. */
static const char preamble[] = "Each channel has four columns:\n"
			       "    the frame's number\n"
			       "    its start on the trace's clock, in ms\n"
			       "    its start from the trace's first event, in ms\n"
			       "    its latency, in ms\n";
#define CHANNEL_COLUMNS 4

/* The layout has no quoting. */
static void add_heading(FILE *stream, const char *name)
{
	for (const char *at = name; *at; at++)
		fputc(isalnum((unsigned char)*at) || strchr(" ._()", *at) ? *at : '_', stream);
	fputc(',', stream);
}

static void add_frame(FILE *stream, const struct view *view, const struct chain *chain,
		      enum chain_latency which)
{
	int64_t start_ns = chain->starts_ns[which];
	fprintf(stream, "%" PRIu32 ",%" PRId64 ",%" PRId64 ",%g,", chain->frame,
		start_ns / NS_PER_MS, (start_ns - view->spans->first_ns) / NS_PER_MS,
		(double)chain_latency(chain, which) / NS_PER_MS);
}

struct error *save_smt_csv(const struct view *view, const struct chains *chains,
			   enum chain_latency which, const char *path)
{
	AUTO(output) *output = NULL;
	TRY(output_open(path, &output));
	FILE *stream = output_stream(output);
	const struct channel *channels = chains->channels;
	size_t rows = 0;
	fputs(preamble, stream);
	for (size_t i = 0; i < chains->channel_count * CHANNEL_COLUMNS; i++)
		add_heading(stream, channels[i / CHANNEL_COLUMNS].name);
	fputc('\n', stream);
	for (size_t i = 0; i < chains->channel_count; i++) {
		fputs("fr#, ts, ts, latency,", stream);
		rows = MAX(rows, channels[i].end - channels[i].begin);
	}
	fputc('\n', stream);
	for (size_t row = 0; row < rows; row++) {
		for (size_t i = 0; i < chains->channel_count; i++) {
			if (channels[i].begin + row < channels[i].end)
				add_frame(stream, view, &chains->items[channels[i].begin + row],
					  which);
			else
				fputs(",,,,", stream);
		}
		fputc('\n', stream);
	}
	return output_commit(output);
}
