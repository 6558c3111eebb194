/* Whether two files are the GPU pass and the CPU pass of one trace. */
#include "base/text.h"
#include "formats/apitrace/merger.h"

#include <inttypes.h>

/* A --loop can make a frame or two of sparse files look like another trace's. */
#define CROSSINGS_TO_REFUSE 3

static struct error *different_traces(const struct merger *merger, struct error *difference)
{
	return error_prefix(difference, "%s and %s are profiles of different traces",
			    merger->gpu.file, merger->cpu.file);
}

static struct error *swapped(const struct merger *merger)
{
	return error_new(
		"the files are swapped: %s, given as -gpu, has CPU times, and %s, given as "
		"-cpu, has GPU times",
		merger->gpu.file, merger->cpu.file);
}

static bool is_same_name(struct merger *merger, uint32_t gpu_name, uint32_t cpu_name)
{
	if (!merger->same_name[gpu_name] && strcmp(names_text(merger->gpu.names, gpu_name),
						   names_text(merger->cpu.names, cpu_name)) == 0)
		merger->same_name[gpu_name] = cpu_name + 1;
	return merger->same_name[gpu_name] == cpu_name + 1;
}

struct error *merger_check_pair(struct merger *merger, const struct apitrace_row *gpu,
				const struct apitrace_row *cpu)
{
	if (!is_same_name(merger, gpu->name, cpu->name) || gpu->program != cpu->program)
		return different_traces(
			merger,
			error_new("in frame %" PRIu64 ", call %" PRIu32
				  " is %s with program %" PRIu32
				  " in the first, but %s with program %" PRIu32 " in the second",
				  merger->result->frames, gpu->number,
				  names_text(merger->gpu.names, gpu->name), gpu->program,
				  names_text(merger->cpu.names, cpu->name), cpu->program));
	if (!merger->gpu.has_gpu && !merger->cpu.has_cpu && merger->gpu.has_cpu &&
	    merger->cpu.has_gpu)
		return swapped(merger);
	return NULL;
}

/* Only a run that was cut off may have fewer frames than the other. */
static struct error *check_length(const struct merger *merger, const struct merge_input *pass,
				  const struct merge_input *other)
{
	if (pass->event.kind != APITRACE_END || !pass->facts->complete)
		return NULL;
	return different_traces(
		merger, error_new("%s ends after %" PRIu64
				  " frames, but %s has more (or only one was looped or trimmed)",
				  pass->file, pass->facts->frames, other->file));
}

static bool lies_behind(const struct merge_input *pass, const struct merge_input *other)
{
	return pass->lowest.known && other->highest_before.known &&
	       pass->lowest.number <= other->highest_before.number;
}

static void note_crossing(struct merger *merger, const struct merge_input *pass,
			  const struct merge_input *other)
{
	if (!lies_behind(pass, other) || merger->crossings++)
		return;
	merger->first_crossing =
		xasprintf("call %" PRIu32 " is in frame %" PRIu64
			  " of %s, but %s has reached call %" PRIu32 " by frame %" PRIu64,
			  pass->lowest.number, pass->lowest.frame, pass->file, other->file,
			  other->highest_before.number, other->highest_before.frame);
}

/* Two traces may share no call number within any frame; then their frames end at other calls. */
static struct error *check_frame_bounds(struct merger *merger)
{
	struct merge_input *gpu = &merger->gpu, *cpu = &merger->cpu;
	gpu->went_back |= lies_behind(gpu, gpu);
	cpu->went_back |= lies_behind(cpu, cpu);
	if (gpu->went_back || cpu->went_back)
		return NULL;
	note_crossing(merger, gpu, cpu);
	note_crossing(merger, cpu, gpu);
	gpu->highest_before = gpu->highest;
	cpu->highest_before = cpu->highest;
	gpu->lowest.known = cpu->lowest.known = false;
	if (merger->crossings < CROSSINGS_TO_REFUSE)
		return NULL;
	return different_traces(merger, error_new("%s", merger->first_crossing));
}

static struct error *check_has_calls(const struct merge_input *pass, const char *flags)
{
	if (pass->event.kind != APITRACE_END || pass->facts->rows)
		return NULL;
	return error_new("%s: no calls to merge; replay with %s", pass->file, flags);
}

struct error *merger_check_frame(struct merger *merger)
{
	const struct merge_input *gpu = &merger->gpu, *cpu = &merger->cpu;
	TRY(check_frame_bounds(merger));
	TRY(check_has_calls(gpu, "--pgpu"));
	TRY(check_has_calls(cpu, "--pcpu --min-cpu-time=''"));
	if (merger_has_ended(merger))
		return NULL;
	TRY(check_length(merger, gpu, cpu));
	return check_length(merger, cpu, gpu);
}

static struct error *check_identity(const struct merger *merger)
{
	static const char *const keys[] = { "TRACE_SHA256", "TRACE_ID" };
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const char *gpu = apitrace_trailer_value(merger->gpu.facts, keys[i]);
		const char *cpu = apitrace_trailer_value(merger->cpu.facts, keys[i]);
		if (text_is_empty(gpu) || text_is_empty(cpu))
			continue;
		if (strcmp(gpu, cpu) != 0)
			return different_traces(
				merger, error_new("%s is %s in the first, but %s in the second",
						  keys[i], gpu, cpu));
		break; /* equal hashes settle it, whatever the ids */
	}
	if (!merger->result->paired)
		return different_traces(
			merger, error_new("they have no call in common; the first difference: %s",
					  merger->first_lone));
	return NULL;
}

static struct error *check_clock(struct merger *merger, const struct merge_input *pass,
				 bool measured, const char *clock, const char *flag)
{
	if (measured)
		return NULL;
	if (!merger->options->allow_unmeasured)
		return error_new("%s: no %s times; replay with %s", pass->file, clock, flag);
	strlist_addf(&merger->result->warnings, "%s: no %s times", pass->file, clock);
	return NULL;
}

struct error *merger_check_whole(struct merger *merger)
{
	const struct merge_input *gpu = &merger->gpu, *cpu = &merger->cpu;
	TRY(check_identity(merger));
	if (!(gpu->has_gpu && cpu->has_cpu) && gpu->has_cpu && cpu->has_gpu)
		return swapped(merger);
	TRY(check_clock(merger, gpu, gpu->has_gpu, "GPU", "--pgpu"));
	return check_clock(merger, cpu, cpu->has_cpu, "CPU", "--pcpu --min-cpu-time=''");
}
