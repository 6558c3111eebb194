#include "formats/apitrace/pairing.h"

#include <string.h>
#include <sys/param.h>

static uint32_t *list_of(struct pairing *pairing, uint32_t number, unsigned bits)
{
	return &pairing->first[number * UINT32_C(0x9e3779b1) >> (32 - bits)];
}

/* From row @from on, gives the Nth occurrence of each number the Nth in the other window. */
static void match_by_number(struct pairing *pairing, size_t from)
{
	struct row_window *gpu = &pairing->gpu, *cpu = &pairing->cpu;
	unsigned bits = 1;
	while (((size_t)1 << bits) < 2 * (cpu->count - from))
		bits++;
	memset(pairing->first, 0xff, sizeof(*pairing->first) << bits);
	for (size_t row = cpu->count; row-- > from;) {
		uint32_t *list = list_of(pairing, cpu->rows[row].number, bits);
		pairing->next[row] = *list;
		*list = row;
		cpu->partners[row] = NO_PARTNER;
	}
	for (size_t row = from; row < gpu->count; row++) {
		uint32_t *link = list_of(pairing, gpu->rows[row].number, bits);
		while (*link != NO_PARTNER && cpu->rows[*link].number != gpu->rows[row].number)
			link = &pairing->next[*link];
		gpu->partners[row] = *link;
		if (*link != NO_PARTNER) {
			cpu->partners[*link] = row;
			*link = pairing->next[*link];
		}
	}
}

static void match(struct pairing *pairing)
{
	struct row_window *gpu = &pairing->gpu, *cpu = &pairing->cpu;
	size_t row = 0, common = MIN(gpu->count, cpu->count);
	for (; row < common && gpu->rows[row].number == cpu->rows[row].number; row++)
		gpu->partners[row] = cpu->partners[row] = row;
	match_by_number(pairing, row);
}

/* The rows up to the last that has a partner. */
static size_t through_last_pair(const struct row_window *window)
{
	size_t count = window->count;
	while (count && window->partners[count - 1] == NO_PARTNER)
		count--;
	return count;
}

/* Within a frame longer than the windows: how many rows of each are done with. */
static void choose_cut(const struct pairing *pairing, size_t *gpu_count, size_t *cpu_count)
{
	const struct row_window *gpu = &pairing->gpu, *cpu = &pairing->cpu;
	*gpu_count = through_last_pair(gpu);
	*cpu_count = through_last_pair(cpu);
	if (*gpu_count)
		return;
	/* With no pair in sight, the file that lags behind moves on. */
	if (!cpu->count ||
	    (gpu->count && gpu->rows[gpu->count - 1].number < cpu->rows[cpu->count - 1].number))
		*gpu_count = gpu->count;
	else
		*cpu_count = cpu->count;
}

/* A lone CPU row follows the pairs that it followed, so occurrences keep their order. */
static bool goes_before(const struct pairing *pairing, size_t cpu_row, size_t gpu_row)
{
	const struct row_window *gpu = &pairing->gpu, *cpu = &pairing->cpu;
	if (cpu->partners[cpu_row] != NO_PARTNER)
		return cpu->partners[cpu_row] < gpu_row;
	if (gpu->partners[gpu_row] != NO_PARTNER)
		return cpu_row < gpu->partners[gpu_row];
	return cpu->rows[cpu_row].number < gpu->rows[gpu_row].number;
}

static void drop_rows(struct row_window *window, size_t count)
{
	window->count -= count;
	memmove(window->rows, window->rows + count, window->count * sizeof(*window->rows));
}

bool pairing_flush(struct pairing *pairing, pairing_fn *emit, void *context)
{
	struct row_window *gpu = &pairing->gpu, *cpu = &pairing->cpu;
	match(pairing);
	size_t gpu_count = gpu->count, cpu_count = cpu->count;
	if (!gpu->ends_frame || !cpu->ends_frame)
		choose_cut(pairing, &gpu_count, &cpu_count);

	/* The GPU file sets the order. */
	size_t next_cpu = 0;
	for (size_t row = 0; row < gpu_count; row++) {
		uint32_t partner = gpu->partners[row];
		for (; next_cpu < cpu_count; next_cpu++) {
			if (!goes_before(pairing, next_cpu, row))
				break;
			bool lone = cpu->partners[next_cpu] == NO_PARTNER;
			if (lone && !emit(context, NULL, &cpu->rows[next_cpu]))
				return false;
		}
		if (!emit(context, &gpu->rows[row],
			  partner != NO_PARTNER ? &cpu->rows[partner] : NULL))
			return false;
	}
	for (; next_cpu < cpu_count; next_cpu++)
		if (cpu->partners[next_cpu] == NO_PARTNER &&
		    !emit(context, NULL, &cpu->rows[next_cpu]))
			return false;
	drop_rows(gpu, gpu_count);
	drop_rows(cpu, cpu_count);
	return true;
}
