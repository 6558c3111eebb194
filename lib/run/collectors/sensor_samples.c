#include "run/collectors/sensor_samples.h"

#include "base/text.h"
#include "io/input_lines.h"
#include "run/board_state.h"

struct tally {
	const struct sampled_run *run;
	struct run_record *record;
	struct gpu_clients *gpu;
	struct readings first, previous;
	struct readings joules; /* by source; NaN for one that missed a sample */
	double busy_s, covered_s, celsius;
};

static void tally_deinit(struct tally *tally)
{
	gpu_clients_destroy(tally->gpu);
	readings_deinit(&tally->first);
	readings_deinit(&tally->previous);
	readings_deinit(&tally->joules);
}

/* Of what happened between two samples, the share that falls within the workload's time counts. */
static void add_interval(struct tally *tally, const struct readings *now)
{
	const struct sampled_span *workload = &tally->run->workload;
	double from_s = board_state_value(&tally->previous, "time_s"),
	       to_s = board_state_value(now, "time_s");
	double inside_s = fmin(to_s, workload->end_s) - fmax(from_s, workload->start_s);
	if (!(inside_s > 0))
		return;
	double load_pct = board_state_load_pct(&tally->previous, now);
	if (!isnan(load_pct)) {
		tally->busy_s += inside_s * load_pct / 100;
		tally->covered_s += inside_s;
	}
	for (size_t i = 0; i < tally->first.count; i++) {
		const char *name = tally->first.items[i].name, *source;
		double before = board_state_value(&tally->previous, name),
		       after = board_state_value(now, name);
		double watts;
		if ((source = text_after(name, "energy_uj:")))
			watts = after >= before ? (after - before) / 1e6 / (to_s - from_s) : NAN;
		else if ((source = text_after(name, "power_uw:")))
			watts = (before + after) / 2e6;
		else
			continue;
		readings_add(&tally->joules, source, watts * inside_s);
	}
}

static void add_sample(struct tally *tally, const char *text)
{
	struct readings now = { 0 };
	board_state_parse(text, &now);
	if (!tally->first.count)
		board_state_parse(text, &tally->first);
	else
		add_interval(tally, &now);
	tally->celsius = fmax(tally->celsius, board_state_celsius(&now));
	gpu_clients_end_sample(tally->gpu, board_state_value(&now, "time_s"));
	board_state_note_held_clocks(&tally->previous, &now);
	board_state_flag_throttling(&tally->first, &now, tally->run->pinned, &tally->record->flags);
	readings_deinit(&tally->previous);
	tally->previous = now;
}

struct error *sensor_samples_digest(const char *path, const struct sampled_run *run,
				    struct run_record *record)
{
	AUTO(input) *input = NULL;
	TRY(input_open(path, &input));
	AUTO(line_reader) *lines = line_reader_create(input);
	CLEANUP(tally_deinit)
	struct tally tally = { run, record, gpu_clients_create(run->workload), .celsius = NAN };
	STRBUF(sample);
	struct line line;
	do {
		TRY(line_reader_next(lines, &line));
		if (sample.length && (!line.text || text_after(line.text, "time_s "))) {
			add_sample(&tally, sample.data);
			strbuf_truncate(&sample, 0);
		}
		if (line.text && *line.text != '#' && !gpu_clients_add_line(tally.gpu, line.text))
			strbuf_addf(&sample, "%s\n", line.text);
	} while (line.text);

	readings_set_for(&record->metrics, "peak_celsius", NULL, tally.celsius);
	readings_set_for(&record->metrics, "cpu_load_pct", NULL,
			 tally.covered_s > 0 ? 100 * tally.busy_s / tally.covered_s : NAN);
	/* Meters may overlap, as a rail does with its supply, so none are added up. */
	for (size_t i = 0; i < tally.joules.count; i++) {
		const struct named_value *meter = &tally.joules.items[i];
		const char *source = tally.joules.count > 1 ? meter->name : NULL;
		readings_set_for(&record->metrics, "energy_j", source, meter->value);
		if (run->frames)
			readings_set_for(&record->metrics, "energy_per_frame_j", source,
					 meter->value / run->frames);
	}
	gpu_clients_conclude(tally.gpu, record);
	return NULL;
}
