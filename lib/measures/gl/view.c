#include "measures/gl/view.h"

#include "base/parallel.h"

#include <math.h>

#define MIN_PART_ROWS 50000

const char *const clock_keys[] = { "cpu", "gpu", NULL };
const char *const clock_titles[] = { "CPU", "GPU" };

size_t view_parts(const struct view *view)
{
	size_t cores = parallel_cores();
	return MIN(MIN(cores, MAX_PARTS), (view->end_row - view->first_row) / MIN_PART_ROWS + 1);
}
