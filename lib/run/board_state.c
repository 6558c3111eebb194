#include "run/board_state.h"

#include "base/shell.h"
#include "base/text.h"

/* A clock that is measured rather than set wavers a little. */
#define PINNED_TOLERANCE 0.95

static const char sysfs_script[] = {
#include "run/sysfs.sh.inc"
};

void board_state_begin_script(const struct lease *lease, struct strbuf *script)
{
	lease_begin_script(lease, script);
	shell_assign_path(script, "sys",
			  text_or(lease->device->profile.control.sysfs_root, "/sys"));
	strbuf_adds(script, sysfs_script);
}

struct error *board_state_read(struct lease *lease, struct readings *state)
{
	STRBUF(script);
	board_state_begin_script(lease, &script);
	strbuf_adds(&script, "sample; true");
	STRBUF(answer);
	TRY(error_prefix(board_run(lease->board, script.data, &answer), "reading the sensors"));
	board_state_parse(strbuf_text(&answer), state);
	return NULL;
}

void board_state_parse(const char *text, struct readings *state)
{
	STRLIST(lines);
	strlist_split(&lines, text, "\n");
	for (size_t i = 0; i < lines.count; i++) {
		char *space = strrchr(lines.items[i], ' ');
		double value;
		if (!space || !text_to_double(space + 1, &value))
			continue;
		*space = '\0';
		readings_set(state, lines.items[i], value);
	}
}

double board_state_value(const struct readings *state, const char *name)
{
	const struct reading *reading = readings_find(state, name);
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
	}
}
