#include "report/timeline.h"

#include "report/scale.h"

#define FINEST_SHARE 1e-7

/* The latest of a row. */
struct last_block {
	size_t index;
	double to;
	bool is_open; /* to more */
};

size_t blocks_thin(const struct plot_series *series, size_t rows, double pitch,
		   struct plot_block *kept)
{
	struct last_block lasts[PLOT_MAX_CATEGORIES] = { 0 };
	size_t count = 0;
	for (size_t i = 0; i < series->block_count; i++) {
		const struct plot_block *block = &series->blocks[i];
		if (block->row >= MIN(rows, PLOT_MAX_CATEGORIES))
			continue;
		struct last_block *last = &lasts[block->row];
		bool is_short = block->to - block->from < pitch;
		bool joins = is_short && last->is_open && block->from - last->to < pitch;
		last->to = joins ? MAX(last->to, block->to) : block->to;
		if (!joins) {
			last->index = count++;
			if (kept)
				kept[last->index] = *block;
		} else if (kept) {
			kept[last->index].to = last->to;
			kept[last->index].count += block->count;
			kept[last->index].has_frame &=
				block->has_frame && block->frame == kept[last->index].frame;
		}
		last->is_open = is_short;
	}
	return count;
}

static size_t count_at(const struct plot *plot, double pitch)
{
	size_t count = 0;
	for (size_t i = 0; i < plot->series_count; i++)
		count += blocks_thin(plot->series[i], plot_row_count(plot), pitch, NULL);
	return count;
}

double blocks_pitch(const struct plot *plot, double extent, size_t limit)
{
	if (count_at(plot, 0) <= limit)
		return 0;
	double fine = extent * FINEST_SHARE, coarse = 2 * extent;
	while (coarse > 1.2 * fine) {
		double middle = sqrt(fine * coarse);
		*(count_at(plot, middle) <= limit ? &coarse : &fine) = middle;
	}
	return coarse;
}
