#include "experiment/plan.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/text.h"
#include "experiment/loose_files.h"
#include "experiment/sweep.h"
#include "run/sent_files.h"
#include "run/template.h"

#define LONGEST_FILE_NAME 180

char *plan_file_name(const char *name)
{
	size_t length = strlen(name);
	while (length > LONGEST_FILE_NAME || (name[length] & 0xc0) == 0x80)
		length--;
	char *safe = xstrndup(name, length);
	for (char *at = safe; *at; at++)
		if (*at == '/' || (unsigned char)*at < ' ' || (at == safe && *at == '.'))
			*at = '_';
	return safe;
}

/* ChromiumOS configs give one name to a machine, and tell its systems apart by execEnv. */
static void name_devices(const struct device_config *const *devices, size_t count,
			 struct strlist *names)
{
	for (size_t i = 0; i < count; i++) {
		const struct device_identity *own = &devices[i]->device;
		bool shared = false;
		for (size_t j = 0; j < count && own->name; j++)
			shared |=
				j != i && !strcmp(own->name, text_or(devices[j]->device.name, ""));

		STRBUF(name);
		const struct login_config *login = devices[i]->profile.ssh;
		const char *address = text_or(login ? login->addr : NULL, "board");
		strbuf_adds(&name,
			    text_or(own->name,
				    text_or(own->exec_env, text_or(devices[i]->section, address))));
		if (shared && own->exec_env)
			strbuf_addf(&name, "-%s", own->exec_env);
		while (strlist_has(names, name.data))
			strbuf_addf(&name, "-%zu", i + 1);
		strlist_add(names, name.data);
	}
}

static struct error *add_testbeds(struct plan *plan, const struct config *config)
{
	const struct device_config *devices[CONFIG_MAX_DEVICES] = { &config->top };
	size_t count = plan->options.single_board;
	for (size_t i = 0; i < CONFIG_MAX_DEVICES && !plan->options.single_board; i++)
		if (config->devices[i])
			devices[count++] = config->devices[i];
	if (!count)
		return error_new("%s: expected a TargetDevice1 section%s", config->path,
				 config->top.profile.ssh
					 ? "; as it stands, this is a config for profile"
					 : ", or -target BOARD");
	if (plan->options.single_board && !config->top.profile.ssh && config->devices[0])
		return error_new("%s: expected a Profile section at the top, or -target BOARD; "
				 "as it stands, this is a config for harvest",
				 config->path);
	for (size_t i = 0; i < count; i++)
		TRY(config_check_device(config, devices[i]));

	name_devices(devices, count, &plan->device_names);
	struct testbed_options options = {
		.reinstall_tools = plan->options.reinstall_tools,
		.always_copy_traces = plan->options.always_copy_traces,
		.patterns = &plan->patterns,
		.no_check = plan->settings.no_check,
		.has_builds = plan->settings.bisect != NULL,
		.delay_ns = plan->settings.delay_s * NS_PER_S,
	};
	for (size_t i = 0; i < count; i++)
		TRY(testbed_create(&plan->owner, devices[i], plan->device_names.items[i], &options,
				   ARRAY_PUSH(plan->testbeds, plan->testbed_count)));
	return NULL;
}

static struct error *add_side(struct plan *plan, const char *name, struct testbed *testbed,
			      const struct variant_config *variant)
{
	AUTO_FREE char *safe = plan_file_name(name);
	for (size_t i = 0; i < plan->side_count; i++)
		if (!strcmp(plan->sides[i].name, safe))
			return error_new("two sides are named \"%s\"", safe);
	side_init(ARRAY_PUSH(plan->sides, plan->side_count), safe, testbed, variant,
		  plan->settings.command);
	if (!testbed->profiler->send.count && !plan->settings.bisect &&
	    sent_files_are_named(&plan->sides[plan->side_count - 1]))
		return error_of(ERROR_USAGE,
				"%s uses " FILES_PLACEHOLDER
				", but nothing is sent there: add -send PATH",
				safe);
	return NULL;
}

struct side *plan_copy_side(struct plan *plan, const char *name)
{
	struct side *side = ARRAY_PUSH(plan->sides, plan->side_count);
	const struct side *first = plan->sides;
	*side = (struct side){ plan_file_name(name), first->testbed, first->variant,
			       first->command };
	strlist_add_all(&side->env, &first->env);
	strlist_add_all(&side->secrets, &first->secrets);
	return side;
}

static struct error *add_variant(struct plan *plan, const struct variant_config *variant)
{
	size_t before = plan->side_count;
	for (size_t i = 0; i < plan->testbed_count; i++) {
		struct testbed *testbed = plan->testbeds[i];
		const char *device = testbed->lease->name;
		if (variant->device && strcmp(variant->device, device) &&
		    strcmp(variant->device, text_or(testbed->lease->device->section, "")))
			continue;
		AUTO_FREE char *both = xasprintf("%s-%s", device, variant->name);
		TRY(add_side(plan,
			     variant->device || plan->testbed_count == 1 ? variant->name : both,
			     testbed, variant));
	}
	if (plan->side_count == before)
		return error_new("the variant %s is for the device \"%s\", but none has that name",
				 variant->name, variant->device);
	return NULL;
}

/* A board that has no variant is a side itself. */
static struct error *add_sides(struct plan *plan)
{
	for (size_t i = 0; i < plan->settings.variants.count; i++)
		TRY(add_variant(plan, &plan->settings.variants.items[i]));
	for (size_t i = 0; i < plan->testbed_count; i++) {
		bool has_side = false;
		for (size_t j = 0; j < plan->side_count; j++)
			has_side |= plan->sides[j].testbed == plan->testbeds[i];
		if (!has_side)
			TRY(add_side(plan, plan->testbeds[i]->lease->name, plan->testbeds[i],
				     NULL));
	}
	return NULL;
}

static struct error *choose_baseline(struct plan *plan)
{
	const char *wanted = plan->settings.baseline;
	if (!wanted) {
		/* ChromiumOS measures against crouton, which has no virtual machine in the way. */
		const struct device_config *second =
			plan->side_count == 2 ? plan->sides[1].testbed->lease->device : NULL;
		plan->baseline = second && plan->testbed_count == 2 &&
				 !strcmp(text_or(second->device.exec_env, ""), "crouton");
		return NULL;
	}
	AUTO_FREE char *safe = plan_file_name(wanted);
	STRLIST(names);
	for (plan->baseline = 0; plan->baseline < plan->side_count; plan->baseline++) {
		if (!strcmp(plan->sides[plan->baseline].name, safe))
			return NULL;
		strlist_add(&names, plan->sides[plan->baseline].name);
	}
	AUTO_FREE char *listed = strlist_join(&names, ", ");
	return error_new("Harvest.baseline: expected one of %s, found \"%s\"", listed, wanted);
}

bool plan_runs_commands_of_variants(const struct harvest_config *settings)
{
	for (size_t i = 0; i < settings->variants.count && !settings->traces.count; i++) {
		const char *line = settings->variants.items[i].command;
		if (line && !strstr(line, RESULT_PLACEHOLDER))
			return !settings->command;
	}
	return false;
}

static struct error *adopt_commands_of_variants(struct plan *plan)
{
	if (!plan_runs_commands_of_variants(&plan->settings))
		return NULL;
	for (size_t i = 0; i < plan->side_count; i++)
		if (!plan->sides[i].command)
			return error_new("%s has no command: give it one, or set Harvest.command",
					 plan->sides[i].name);
	plan->settings.command = "command"; /* as its name; no side runs that */
	return NULL;
}

/* NULL unless the entry is a plain file on this machine. */
static struct error *open_if_at_hand(const struct plan *plan, const char *entry, bool any_name,
				     struct trace **trace)
{
	if (!entry || !trace_entry_is_plain_file(entry))
		return NULL;
	return trace_obtain(entry, &plan->settings, any_name, NULL, trace);
}

static void recognise(const struct plan *plan, struct workload *workload)
{
	AUTO(trace) *trace = NULL;
	error_destroy(open_if_at_hand(plan, workload->entry, true, &trace)); /* is met again */
	workload->runner = runner_for(workload->entry, trace);
	workload->may_have_any_name =
		plan->options.single_board ||
		(trace && workload->runner->recognises(workload->entry, trace));
}

static struct error *add_workloads(struct plan *plan)
{
	const struct strlist *entries = &plan->settings.traces;
	const char *command = plan->settings.command;
	if (command && entries->count)
		return error_new("Harvest has both traces and a command: keep one");
	if (!command && !entries->count && !plan->options.may_be_empty)
		return error_new(
			"nothing to run: expected %s",
			plan->options.single_board
				? "Profile.profilerConfig.traces, or traces on the command line"
				: "Harvest.traces or Harvest.command, or either on the command line");

	STRLIST(names);
	STRLIST(sources);
	for (size_t i = 0; i < (command ? 1 : entries->count); i++) {
		AUTO_FREE char *name = command ? xstrdup("") : trace_entry_name(entries->items[i]);
		AUTO_FREE char *label = command ? secrets_mask(command, NULL)
						: trace_entry_label(entries->items[i]);
		const char *entry = command ? NULL : entries->items[i];
		struct workload workload = { entry, NULL, i + 1,
					     .shares_name = strlist_has(&names, name) };
		recognise(plan, &workload);
		TRY(plan_vet(plan, workload.runner, NULL));
		plan->all_workloads++;
		strlist_add(&names, name);
		strlist_addf(&sources, strlist_has(&sources, label) ? "%s #%zu" : "%s", label,
			     i + 1);
		if (plan->options.shards &&
		    (int64_t)i % plan->options.shards != plan->options.shard - 1)
			continue;
		workload.source = xstrdup(sources.items[i]);
		*ARRAY_PUSH(plan->workloads, plan->workload_count) = workload;
	}
	return NULL;
}

/* Loose files cannot tell runs or variants apart, nor hold a command's time. */
static struct error *choose_result_dir(struct plan *plan)
{
	const struct harvest_config *settings = &plan->settings;
	bool needed = !plan->options.single_board &&
		      (plan->options.needs_result_dir || settings->runs > 1 || settings->max_runs ||
		       plan->patterns.count || settings->variants.count || settings->command ||
		       settings->label);
	if (settings->result_dir) {
		plan->result_dir = xstrdup(settings->result_dir);
	} else if (needed && plan->options.shards) {
		return error_new(
			"shards need a result directory to share: set resultDir or -result-dir");
	} else if (needed) {
		AUTO_FREE char *name = stamped_name("results", '-', time(NULL));
		plan->result_dir = path_join(plan->testbeds[0]->profiler->local_profile_dir, name);
	}
	for (size_t i = 0; i < plan->testbed_count; i++)
		plan->testbeds[i]->options.record_state = plan->result_dir != NULL;
	return NULL;
}

static struct error *settle_settings(struct plan *plan)
{
	struct harvest_config *settings = &plan->settings;
	bool is_auto = settings->runs == RUNS_AUTO ||
		       (!settings->runs && (settings->max_runs || settings->bisect));
	settings->max_runs = is_auto ? settings->max_runs ?: DEFAULT_MAX_RUNS : 0;
	settings->runs = is_auto ? settings->max_runs : MAX(settings->runs, 1);
	TRY(score_patterns_compile(settings, &plan->patterns));
	if (!settings->metric && plan->patterns.count)
		settings->metric = plan->patterns.items->name;
	return sweep_expand(settings, &plan->arena);
}

struct error *plan_create(const struct config *config, const struct plan_options *options,
			  struct plan **out)
{
	AUTO(plan) *plan = xcalloc(1, sizeof(*plan));
	plan->options = *options;
	plan->settings = config->harvest;
	TRY(settle_settings(plan));
	lease_owner_init(&plan->owner, options->program);
	TRY(add_testbeds(plan, config));

	struct error *(*const steps[])(struct plan *) = { add_sides, choose_baseline,
							  adopt_commands_of_variants, add_workloads,
							  choose_result_dir };
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		struct error *err = steps[i](plan);
		if (err)
			return config->path ? error_prefix(err, "%s", config->path) : err;
	}
	*out = TAKE(plan);
	return NULL;
}

struct error *plan_vet(const struct plan *plan, const struct runner *runner,
		       const struct trace *trace)
{
	for (size_t i = 0; i < plan->side_count && runner->vet; i++)
		TRY(runner->vet(&plan->sides[i], trace));
	return NULL;
}

struct error *plan_vet_local(const struct plan *plan, const struct workload *workload)
{
	AUTO(trace) *trace = NULL;
	TRY(open_if_at_hand(plan, workload->entry, workload->may_have_any_name, &trace));
	return trace ? plan_vet(plan, workload->runner, trace) : NULL;
}

void plan_destroy(struct plan *plan)
{
	if (!plan)
		return;
	for (size_t i = 0; i < plan->side_count; i++)
		side_deinit(&plan->sides[i]);
	for (size_t i = 0; i < plan->testbed_count; i++)
		testbed_destroy(plan->testbeds[i]);
	for (size_t i = 0; i < plan->workload_count; i++)
		free(plan->workloads[i].source);
	strlist_deinit(&plan->device_names);
	score_patterns_deinit(&plan->patterns);
	arena_deinit(&plan->arena);
	free(plan->sides);
	free(plan->testbeds);
	free(plan->workloads);
	free(plan->result_dir);
	free(plan);
}
