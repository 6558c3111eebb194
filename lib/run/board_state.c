#include "run/board_state.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/shell.h"
#include "base/text.h"
#include "config/defaults.h"

/* A clock that is measured rather than set wavers a little. */
#define PINNED_TOLERANCE 0.95
#define ASKED_TOLERANCE 0.9
/* Long enough for firmware to follow a governor. */
#define SECOND_LOOK_NS (100 * NS_PER_MS)
/* A sensor that is broken or absent reads as 255 °C or the like. */
#define MAX_MILLICELSIUS 200000

static const char sysfs_script[] = {
#include "run/sysfs.sh.inc"
};

static void add_functions(const struct lease *lease, struct strbuf *script)
{
	const struct control_config *control = &lease->device->profile.control;
	shell_assign_path(script, "sys", text_or(control->sysfs_root, DEFAULT_SYSFS_ROOT));
	shell_assign(script, "supply", text_or(control->power_supply, ""));
	strbuf_adds(script, sysfs_script);
}

void board_state_begin_script(const struct lease *lease, struct strbuf *script)
{
	lease_begin_script(lease, script);
	add_functions(lease, script);
}

void board_state_add_sampling(struct lease *lease, struct strbuf *script)
{
	STRBUF(functions);
	add_functions(lease, &functions);
	kept_shell_define(&lease->shell, functions.data);
	strbuf_adds(script, "sample_time; sample_sysfs; true");
}

static double value_of(const struct readings *state, const char *kind, const char *source)
{
	AUTO_FREE char *name = xasprintf("%s:%s", kind, source);
	return board_state_value(state, name);
}

/* The policy of a reading that asks for a clock well above the real one, or NULL. */
static const char *lagging_policy(const struct readings *state, const struct named_value *reading)
{
	const char *policy = text_after(reading->name, "cpu_asked_khz:");
	return policy && value_of(state, "cpu_khz", policy) < ASKED_TOLERANCE * reading->value
		       ? policy
		       : NULL;
}

bool board_state_may_need_second_look(const struct readings *state)
{
	for (size_t i = 0; i < state->count; i++)
		if (text_after(state->items[i].name, "cpu_asked_khz:"))
			return true;
	return false;
}

void board_state_note_held_clocks(const struct readings *previous, struct readings *now)
{
	for (size_t i = 0; i < previous->count; i++) {
		const struct named_value *asked = &previous->items[i];
		const char *policy = lagging_policy(previous, asked);
		if (policy && board_state_value(now, asked->name) == asked->value &&
		    lagging_policy(now, asked))
			readings_set_for(now, "cpu_held_khz", policy,
					 value_of(now, "cpu_khz", policy));
	}
}

static struct error *take_sample(struct lease *lease, struct strbuf *sample)
{
	STRBUF(script);
	lease_begin_kept_script(lease, &script);
	board_state_add_sampling(lease, &script);
	return error_prefix(lease_run(lease, script.data, sample), "reading the sensors");
}

struct error *board_state_read(struct lease *lease, struct readings *state)
{
	STRBUF(sample);
	TRY(take_sample(lease, &sample));
	return board_state_take(lease, strbuf_text(&sample), state);
}

struct error *board_state_take(struct lease *lease, const char *sample, struct readings *state)
{
	board_state_parse(sample, state);
	bool lags = false;
	for (size_t i = 0; i < state->count; i++)
		lags |= lagging_policy(state, &state->items[i]) != NULL;
	if (!lags)
		return NULL;
	CLEANUP(readings_deinit) struct readings first = *state;
	*state = (struct readings){ 0 };
	TRY(interrupt_sleep(SECOND_LOOK_NS));
	STRBUF(second);
	TRY(take_sample(lease, &second));
	board_state_parse(strbuf_text(&second), state);
	board_state_note_held_clocks(&first, state);
	return NULL;
}

/* The arithmetic that the board leaves to us. */
static void take_reading(const struct readings *raw, const char *name, double value,
			 struct readings *state)
{
	const char *source;
	if ((source = text_after(name, "ticks:"))) {
		bool idle = !strcmp(source, "idle") || !strcmp(source, "iowait");
		readings_add(state, idle ? "idle_ticks" : "busy_ticks", value);
	} else if ((source = text_after(name, "supply_ua:"))) {
		readings_set_for(state, "power_uw", source,
				 round(fabs(value * value_of(raw, "supply_uv", source)) / 1e6));
	} else if ((source = text_after(name, "gpu_mhz:"))) {
		readings_set_for(state, "gpu_hz", source, value * 1e6);
	} else if (!text_after(name, "supply_uv:") &&
		   !(text_after(name, "temp_mc:") && value > MAX_MILLICELSIUS)) {
		readings_set(state, name, value);
	}
}

void board_state_parse(const char *text, struct readings *state)
{
	STRLIST(lines);
	strlist_split(&lines, text, "\n");
	CLEANUP(readings_deinit) struct readings raw = { 0 };
	for (size_t i = 0; i < lines.count; i++) {
		char *space = strrchr(lines.items[i], ' ');
		double value;
		if (!space || !text_to_double(space + 1, &value))
			continue;
		*space = '\0';
		readings_set(&raw, lines.items[i], value);
	}
	for (size_t i = 0; i < raw.count; i++)
		take_reading(&raw, raw.items[i].name, raw.items[i].value, state);
}

double board_state_value(const struct readings *state, const char *name)
{
	const struct named_value *reading = readings_find(state, name);
	return reading ? reading->value : NAN;
}

double board_state_celsius(const struct readings *state)
{
	double hottest = NAN;
	for (size_t i = 0; i < state->count; i++)
		if (text_after(state->items[i].name, "temp_mc:"))
			hottest = fmax(hottest, state->items[i].value / 1000);
	return hottest;
}

double board_state_load_pct(const struct readings *before, const struct readings *after)
{
	double busy =
		board_state_value(after, "busy_ticks") - board_state_value(before, "busy_ticks");
	double idle =
		board_state_value(after, "idle_ticks") - board_state_value(before, "idle_ticks");
	return busy + idle > 0 ? 100 * busy / (busy + idle) : NAN;
}

/* Intel's GPUs drop their clock when idle, pinned or not, so a low one counts only with a reason.
 */
static bool is_below_pin(const struct readings *now, const struct readings *pinned, const char *gpu)
{
	double hz = value_of(now, "gpu_hz", gpu);
	return hz > 0 && hz < PINNED_TOLERANCE * 1e6 * value_of(pinned, "gpu_pin_mhz", gpu);
}

void board_state_flag_throttling(const struct readings *start, const struct readings *now,
				 const struct readings *pinned, struct strlist *flags)
{
	for (size_t i = 0; i < flags->count; i++)
		if (text_after(flags->items[i], "throttled:"))
			return;
	size_t count = flags->count;
	for (size_t i = 0; i < now->count && flags->count == count; i++) {
		const char *name = now->items[i].name, *source;
		double value = now->items[i].value, was = board_state_value(start, name);
		if (value < PINNED_TOLERANCE * board_state_value(pinned, name))
			strlist_addf(flags, "throttled: %s was %.0f, though pinned to %.0f", name,
				     value, board_state_value(pinned, name));
		else if ((source = text_after(name, "cooling:")) && value > 0)
			strlist_addf(flags, "throttled: cooling device %s was in state %.0f",
				     source, value);
		else if ((source = text_after(name, "throttles:")) && value > was)
			strlist_addf(flags, "throttled: %s counted %.0f thermal events", source,
				     value - was);
		else if ((source = text_after(name, "cpu_limit_khz:")) && value < was)
			strlist_addf(flags, "throttled: the limit of %s fell from %.0f to %.0f kHz",
				     source, was, value);
		else if ((source = text_after(name, "cpu_held_khz:")))
			strlist_addf(
				flags,
				"throttled: %s ran at %.0f kHz, though the kernel asked for %.0f",
				source, value, value_of(now, "cpu_asked_khz", source));
		else if ((source = text_after(name, "gpu_limited:")) && value > 0 &&
			 is_below_pin(now, pinned, source))
			strlist_addf(flags,
				     "throttled: %s was held to %.0f MHz, though pinned to %.0f",
				     source, value_of(now, "gpu_hz", source) / 1e6,
				     value_of(pinned, "gpu_pin_mhz", source));
	}
}
