/* The sensors collector: a shell loop (sensors.sh) that samples the board five times a second. */
#include "run/collector.h"

#include "base/clock.h"
#include "base/text.h"
#include "io/input_lines.h"
#include "run/board_state.h"

#define SUFFIX ".sensors"

static const char sensors_script[] = {
#include "run/collectors/sensors.sh.inc"
};

static struct error *call(struct run *run, const char *function)
{
	struct lease *lease = run->side->testbed->lease;
	STRBUF(script);
	board_state_begin_script(lease, &script);
	strbuf_addf(&script, "%s%s", sensors_script, function);
	return board_run(lease->board, script.data, NULL);
}

static struct error *sensors_start(struct run *run)
{
	return call(run, "start_sampler");
}

static struct error *sensors_stop(struct run *run)
{
	TRY(call(run, "stop_sampler"));
	return run_expect_file(run, "sensors", SUFFIX, ARTIFACT_ATTACHMENT);
}

struct tally {
	struct run *run;
	struct readings first, previous;
	struct readings joules; /* by source; NaN for one that missed a sample */
	double busy_s, covered_s, celsius;
};

static void tally_deinit(struct tally *tally)
{
	readings_deinit(&tally->first);
	readings_deinit(&tally->previous);
	readings_deinit(&tally->joules);
}

/* Of what happened between two samples, the share that falls within the workload's time counts. */
static void add_interval(struct tally *tally, const struct readings *now)
{
	const struct run *run = tally->run;
	double from_s = board_state_value(&tally->previous, "time_s"),
	       to_s = board_state_value(now, "time_s");
	double start_s = (double)run->uptime_ns / NS_PER_S,
	       end_s = start_s + (double)run->elapsed_ns / NS_PER_S;
	double inside_s = fmin(to_s, end_s) - fmax(from_s, start_s);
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
		const struct reading *sum = readings_find(&tally->joules, source);
		readings_set(&tally->joules, source, (sum ? sum->value : 0) + watts * inside_s);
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
	board_state_flag_throttling(&tally->first, &now, &tally->run->side->testbed->pinned,
				    &tally->run->record.flags);
	readings_deinit(&tally->previous);
	tally->previous = now;
}

static void add_metric(struct run *run, const char *name, const char *source, double value)
{
	AUTO_FREE char *full = xasprintf("%s%s%s", name, source ? ":" : "", text_or(source, ""));
	if (isfinite(value))
		readings_set(&run->record.metrics, full, value);
}

static struct error *sensors_digest(struct run *run)
{
	AUTO(input) *input = NULL;
	TRY(input_open(run_file_path(run, SUFFIX), &input));
	AUTO(line_reader) *lines = line_reader_create(input);
	CLEANUP(tally_deinit) struct tally tally = { .run = run, .celsius = NAN };
	STRBUF(sample);
	struct line line;
	do {
		TRY(line_reader_next(lines, &line));
		if (sample.length && (!line.text || text_after(line.text, "time_s "))) {
			add_sample(&tally, sample.data);
			strbuf_truncate(&sample, 0);
		}
		if (line.text && *line.text != '#')
			strbuf_addf(&sample, "%s\n", line.text);
	} while (line.text);

	add_metric(run, "peak_celsius", NULL, tally.celsius);
	add_metric(run, "cpu_load_pct", NULL,
		   tally.covered_s > 0 ? 100 * tally.busy_s / tally.covered_s : NAN);
	/* Meters may overlap, as a rail does with its supply, so none are added up. */
	for (size_t i = 0; i < tally.joules.count; i++) {
		const struct reading *meter = &tally.joules.items[i];
		const char *source = tally.joules.count > 1 ? meter->name : NULL;
		add_metric(run, "energy_j", source, meter->value);
		if (run->frames)
			add_metric(run, "energy_per_frame_j", source, meter->value / run->frames);
	}
	return NULL;
}

const struct collector sensors_collector = {
	.name = "sensors",
	.start = sensors_start,
	.stop = sensors_stop,
	.digest = sensors_digest,
};
