#include "run/control.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/text.h"
#include "config/defaults.h"
#include "run/board_state.h"

#define POLL_NS (500 * NS_PER_MS)

static const char clocks_script[] = {
#include "run/clocks.sh.inc"
};

static bool waits(const struct control_config *control)
{
	return control->max_celsius > 0 || control->min_idle_percent > 0;
}

bool control_is_wanted(const struct control_config *control)
{
	return control->cpu_frequency || control->gpu_frequency || waits(control);
}

static int64_t wait_limit_s(const struct control_config *control)
{
	return control->wait_timeout_s ? control->wait_timeout_s : DEFAULT_WAIT_S;
}

static void add_frequency(struct strbuf *script, const char *setting, double per_mhz)
{
	double megahertz;
	if (text_to_double(setting, &megahertz))
		strbuf_addf(script, " %.0f", megahertz * per_mhz);
	else
		strbuf_adds(script, strcmp(setting, "min") ? " max" : " min");
}

/* clocks.sh refuses to pin while a cooling device is active, also if this wait runs out. */
static struct error *wait_for_cooling(struct lease *lease, const struct control_config *control)
{
	int64_t deadline_ns = clock_now_ns() + wait_limit_s(control) * NS_PER_S;
	for (bool first = true; clock_now_ns() < deadline_ns; first = false) {
		CLEANUP(readings_deinit) struct readings state = { 0 };
		TRY(board_state_read(lease, &state));
		const char *device = NULL;
		for (size_t i = 0; i < state.count && !device; i++)
			if (state.items[i].value > 0)
				device = text_after(state.items[i].name, "cooling:");
		if (!device)
			break;
		if (first)
			progress_begin(lease->progress, PROGRESS_TIME, 0,
				       "waiting, as cooling device %s holds the clocks down",
				       device);
		progress_add(lease->progress, 0);
		TRY(interrupt_sleep(POLL_NS));
	}
	return NULL;
}

struct error *control_pin(struct lease *lease, const struct control_config *control,
			  struct readings *pinned)
{
	if (!control->cpu_frequency && !control->gpu_frequency)
		return NULL;
	/* After a failed try, the limits to restore are still the first ones. */
	TRY(lease_undo(lease, "9-clocks", 0));
	if (control->max_celsius > 0 || control->wait_timeout_s)
		TRY(wait_for_cooling(lease, control));
	progress_begin(lease->progress, PROGRESS_TIME, 0, "pinning frequencies");
	STRBUF(script);
	board_state_begin_script(lease, &script);
	strbuf_adds(&script, clocks_script);
	if (control->cpu_frequency) {
		strbuf_adds(&script, "\npin_cpus");
		add_frequency(&script, control->cpu_frequency, 1e3);
	}
	if (control->gpu_frequency) {
		strbuf_adds(&script, "\npin_gpus");
		add_frequency(&script, control->gpu_frequency, 1e6);
		add_frequency(&script, control->gpu_frequency, 1);
	}
	STRBUF(answer);
	TRY(error_prefix(board_run(lease->board, script.data, &answer), "pinning frequencies"));
	board_state_parse(strbuf_text(&answer), pinned);
	for (size_t i = 0; i < pinned->count; i++)
		log_detail("%s: %s is %.0f", lease->name, pinned->items[i].name,
			   pinned->items[i].value);
	double boost_khz = board_state_value(pinned, "boost_khz");
	if (!isnan(boost_khz))
		log_warning(
			"%s: the CPUs are pinned to their highest regular clock, but boost can still take them to %.0f MHz; to stop that, write 0 to /sys/devices/system/cpu/cpufreq/boost",
			lease->name, boost_khz / 1e3);
	return NULL;
}

/* Leaves @obstacle empty if there is none. */
static struct error *find_obstacle(const struct control_config *control,
				   const struct readings *before, const struct readings *now,
				   struct strbuf *obstacle)
{
	double celsius = board_state_celsius(now), idle = 100 - board_state_load_pct(before, now);
	if (control->max_celsius > 0 && isnan(celsius))
		return error_new(
			"maxCelsius is set, but the board has no thermal zone or hwmon temperature to read");
	if (control->max_celsius > 0 && celsius > control->max_celsius)
		strbuf_addf(obstacle, "%.1f °C is above %g °C", celsius, control->max_celsius);
	else if (control->min_idle_percent > 0 && !(idle >= control->min_idle_percent))
		strbuf_addf(obstacle, "%.0f%% idle is below %g%%", idle, control->min_idle_percent);
	return NULL;
}

struct error *control_wait(struct lease *lease, const struct control_config *control,
			   struct strlist *flags)
{
	if (!waits(control))
		return NULL;
	int64_t limit_s = wait_limit_s(control);
	int64_t deadline_ns = clock_now_ns() + limit_s * NS_PER_S;
	CLEANUP(readings_deinit) struct readings before = { 0 };
	TRY(board_state_read(lease, &before));
	for (bool first = true;; first = false) {
		if (!first || control->min_idle_percent > 0)
			TRY(interrupt_sleep(POLL_NS));
		CLEANUP(readings_deinit) struct readings now = { 0 };
		TRY(board_state_read(lease, &now));
		STRBUF(obstacle);
		TRY(find_obstacle(control, &before, &now, &obstacle));
		if (!obstacle.length)
			return NULL;
		if (clock_now_ns() > deadline_ns) {
			strlist_addf(flags, "unsettled: after %lld s, %s", (long long)limit_s,
				     obstacle.data);
			return NULL;
		}
		if (first)
			progress_begin(lease->progress, PROGRESS_TIME, 0, "waiting, as %s",
				       obstacle.data);
		progress_add(lease->progress, 0);
		readings_deinit(&before);
		before = now;
		now = (struct readings){ 0 };
	}
}
