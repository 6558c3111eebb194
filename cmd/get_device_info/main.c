#include "base/flags.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "chromeos/records/system.h"
#include "chromeos/records/trace_result.h"
#include "compare.h"
#include "config/target.h"
#include "device/hardware.h"
#include "io/output.h"
#include "results/hardware.h"

#include <time.h>

static bool no_warnings;
static const char *output_path, *format_name, *root;
static struct target_flags target;
static const char *machine_name, *owner, *parent_ref, *load_path, *machine_ref, *software_ref;
static struct software_options software;
static struct strlist env;
static struct hardware_options hardware = { .env = &env, .replayer = "glretrace" };

/* What a subcommand works with. */
struct call {
	struct strlist operands, warnings;
	struct config *config;
	struct probe_site site; /* once open_site() has run */
};

static struct error *create_board(struct call *call)
{
	if (text_is_empty(target.target) || !strcmp(target.target, "local")) {
		call->site.board = board_create_local();
		return NULL;
	}
#ifdef BOARDPROF_WITHOUT_SSH
	return error_new("this static build has no SSH, and so no -target; use the ordinary build");
#else
	call->config = config_create();
	TRY(target_flags_apply(&target, call->config, &call->config->top));
	return board_create(&call->config->top, &call->site.board);
#endif
}

static struct error *open_site(struct call *call)
{
	call->site = (struct probe_site){ .root = root, .warnings = &call->warnings };
	TRY(create_board(call));
	return board_connect(call->site.board);
}

static struct error *as_usage(struct error *err, const char *flag)
{
	if (err)
		err->kind = ERROR_USAGE;
	return error_prefix(err, "%s", flag);
}

static struct error *resolve(struct call *call, const char *ref, enum record_type type, char **id)
{
	return text_is_empty(ref) ? NULL : record_resolve(ref, type, &call->warnings, id);
}

static struct error *machine_info(struct call *call)
{
	if (!text_is_empty(owner))
		TRY(as_usage(machine_check_owner(owner), "-owner"));
	TRY(open_site(call));
	AUTO(json_object) *record = NULL;
	TRY(machine_describe(&call->site, machine_name, owner, &record));
	return record_write(output_path, RECORD_MACHINE, record);
}

static struct error *software_info(struct call *call)
{
	AUTO_FREE char *parent = NULL;
	TRY(resolve(call, parent_ref, RECORD_SOFTWARE, &parent));
	AUTO(json_object) *record = NULL;
	if (text_is_empty(load_path)) {
		TRY(open_site(call));
		TRY(software_describe(&call->site, &software, &record));
	} else {
		TRY(record_read(load_path, RECORD_SOFTWARE, &call->warnings, &record));
		record_set_time(record, "createTime", time(NULL));
		if (!text_is_empty(software.id))
			record_set_id(record, "id", software.id);
	}
	if (parent)
		record_set_id(record, "parent", parent);
	return record_write(output_path, RECORD_SOFTWARE, record);
}

static struct error *trace_result(struct call *call)
{
	AUTO_FREE char *machine_id = NULL;
	AUTO_FREE char *software_id = NULL;
	AUTO_FREE char *user = NULL;
	TRY(resolve(call, machine_ref, RECORD_MACHINE, &machine_id));
	TRY(resolve(call, software_ref, RECORD_SOFTWARE, &software_id));
	TRY(open_site(call));
	TRY(probe_user(&call->site, &user));
	struct trace_result_options options = { user, machine_id, software_id };
	AUTO(json_object) *record = NULL;
	TRY(trace_results_describe(&call->operands, &options, &call->warnings, &record));
	return record_write(output_path, RECORD_RESULTS, record);
}

static struct error *choose_format(enum report_format *format)
{
	bool is_json = output_path && text_ends_with(output_path, ".json");
	return report_format_parse(text_or(format_name, is_json ? "json" : "text"), format);
}

static struct error *write_report(const struct report *report, enum report_format format,
				  const char *command)
{
	AUTO(output) *output = NULL;
	TRY(output_open(output_path, &output));
	struct render_options options = render_options_for(output_stream(output), format);
	options.command = command;
	TRY(report_render(report, &options, output_stream(output)));
	return output_commit(output);
}

static struct error *show_hardware(struct call *call)
{
	enum report_format format;
	TRY(choose_format(&format));
	if (format != REPORT_TEXT && format != REPORT_JSON)
		return error_of(ERROR_USAGE, "-format: expected text or json, found \"%s\"",
				format_name);
	TRY(shell_check_assignments("-env", &env));
	TRY(open_site(call));
	AUTO(json_object) *description = NULL;
	TRY(hardware_describe(&call->site, &hardware, &description));
	PROPERTIES(properties);
	hardware_list(description, &properties);
	if (!properties.count)
		strlist_add(&call->warnings, "nothing was found: there is no proc, sys or "
					     "etc/os-release; is this a system's root?");
	if (format == REPORT_JSON)
		return hardware_write(output_path, description);

	AUTO(report) *report = report_create();
	for (size_t i = 0; i < properties.count; i++)
		report_line(report, "%-25s %s", names_text(&properties.labels, i),
			    properties.items[i].value);
	return write_report(report, format, "hardware");
}

static struct error *diff(struct call *call)
{
	enum report_format format;
	TRY(choose_format(&format));
	AUTO(report) *report = report_create();
	TRY(descriptions_compare(call->operands.items[0], call->operands.items[1], &call->warnings,
				 report));
	return write_report(report, format, "diff");
}

static struct error *convert(struct call *call)
{
	enum record_type type;
	AUTO(json_object) *record = NULL;
	TRY(record_read_any(call->operands.items[0], &type, &call->warnings, &record));
	return record_write(output_path, type, record);
}

/* clang-format off */
#define NO_WARNINGS_FLAG { "no-warnings", NULL, "print no warnings", .boolean = &no_warnings }
#define OUTPUT_FLAG(help) \
	{ "output", "FILE", help, .text = &output_path }, \
	{ "out", "FILE", "the same as -output", .text = &output_path }
#define RECORD_OUTPUT_FLAG OUTPUT_FLAG("write FILE: JSON if it ends in .json, else binary protobuf")
#define SITE_FLAGS \
	{ "root", "DIR", "describe the image or tree at DIR, not the running system", .text = &root }, \
	TARGET_FLAGS(target)
#define LAST_FLAGS NO_WARNINGS_FLAG, { 0 }
/* clang-format on */

static const struct flag machine_flags[] = {
	{ "name", "NAME", "the machine's unique name (default: a random UUID)",
	  .text = &machine_name },
	{ "owner", "OWNER", "user/NAME or lab/NAME (default: user/$USER)", .text = &owner },
	SITE_FLAGS,
	RECORD_OUTPUT_FLAG,
	LAST_FLAGS,
};

static const struct flag software_flags[] = {
	{ "id", "ID", "the record's id (default: a random UUID)", .text = &software.id },
	{ "parent", "REF", "the SoftwareConfig of the enclosing system", .text = &parent_ref },
	{ "load", "FILE", "start from this record, and probe nothing", .text = &load_path },
	{ "skip-packages", NULL, "leave the packages out", .boolean = &software.skip_packages },
	{ "gentoo-pkg-db", "DIR", "Gentoo's package database (default: /var/db/pkg)",
	  .text = &software.gentoo_db },
	SITE_FLAGS,
	RECORD_OUTPUT_FLAG,
	LAST_FLAGS,
};

static const struct flag result_flags[] = {
	{ "machine", "REF", "the Machine, in place of each profile's MACHINE_NAME",
	  .text = &machine_ref },
	{ "software", "REF", "the SoftwareConfig", .text = &software_ref },
	RECORD_OUTPUT_FLAG,
	LAST_FLAGS,
};

static const struct flag hardware_flags[] = {
	{ "format", "FORMAT", "text or json", .text = &format_name, .choices = "text json" },
	{ "env", "NAME=VALUE", "ask the drivers with this variable set; may be repeated",
	  .list = &env },
	{ "replayer", "PROGRAM", "the replayer to describe (default: glretrace)",
	  .text = &hardware.replayer },
	SITE_FLAGS,
	OUTPUT_FLAG("write FILE; by default as JSON if it ends in .json"),
	LAST_FLAGS,
};

static const struct flag diff_flags[] = {
	{ "format", "FORMAT", "text, csv, json or markdown", .text = &format_name,
	  .choices = "text csv json markdown" },
	OUTPUT_FLAG("write FILE; by default as JSON if it ends in .json"),
	LAST_FLAGS,
};

static const struct flag convert_flags[] = { RECORD_OUTPUT_FLAG, LAST_FLAGS };

#define REF_HELP                                                                                   \
	"A REF that ends in .json or .pb is a record, whose id is taken. Any other is the id.\n"

#define NAME "get_device_info"

static const struct subcommand {
	struct program program;
	size_t least_operands, most_operands;
	struct error *(*run)(struct call *call);
} subcommands[] = {
	{ { NAME " hardware", "show the processors, GPU, drivers and settings", "[FLAG]...",
	    .flags = hardware_flags },
	  .run = show_hardware },
	{ { NAME " diff", "show what differs between two descriptions or records", "[FLAG]... A B",
	    .flags = diff_flags },
	  2,
	  2,
	  diff },
	{ { NAME " machine-info", "write a Machine record", "[FLAG]...", .flags = machine_flags },
	  .run = machine_info },
	{ { NAME " software-info", "write a SoftwareConfig record", "[FLAG]...", REF_HELP,
	    software_flags },
	  .run = software_info },
	{ { NAME " trace-result", "write a ResultList record, of profiles", "[FLAG]... PROFILE...",
	    REF_HELP, result_flags },
	  1,
	  SIZE_MAX,
	  trace_result },
	{ { NAME " convert", "write any record in either encoding", "[FLAG]... RECORD",
	    .flags = convert_flags },
	  1,
	  1,
	  convert },
};

static struct error *run_checked(const struct subcommand *subcommand, struct call *call)
{
	size_t count = call->operands.count;
	if (count > subcommand->most_operands)
		return error_of(ERROR_USAGE, "unexpected \"%s\"",
				call->operands.items[subcommand->most_operands]);
	if (count < subcommand->least_operands)
		return error_of(ERROR_USAGE, "a file is missing: %s %s",
				subcommand_name(&subcommand->program), subcommand->program.usage);
	if (text_is_empty(output_path))
		output_path = NULL;
	for (size_t i = 0; output_path && subcommand->run != convert && i < count; i++)
		if (path_is_same_file(output_path, call->operands.items[i]))
			return error_of(ERROR_USAGE, "-output would replace the input %s",
					output_path);
	interrupt_catch_all();
	return subcommand->run(call);
}

static int run_subcommand(const struct subcommand *subcommand, const struct strlist *words)
{
	const struct program *program = &subcommand->program;
	struct operands operands;
	int status;
	bool go_on = flags_parse(program, words->count, words->items, &operands, &status);
	struct call call = { .operands = operands.words };
	if (go_on) {
		struct error *err = run_checked(subcommand, &call);
		for (size_t i = 0; !no_warnings && i < call.warnings.count; i++)
			log_warning("%s", call.warnings.items[i]);
		status = program_finish(program, err);
	}
	board_destroy(call.site.board);
#ifndef BOARDPROF_WITHOUT_SSH
	config_destroy(call.config);
#endif
	strlist_deinit(&call.operands);
	strlist_deinit(&call.warnings);
	strlist_deinit(&env);
	return status;
}

static int dispatch(const struct program *program, const struct strlist *words)
{
	if (!words->count)
		return program_finish(program, error_of(ERROR_USAGE, "a subcommand is missing"));
	struct suggestion near = { .word = words->items[0] };
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++) {
		const char *name = subcommand_name(&subcommands[i].program);
		if (!strcmp(near.word, name))
			return run_subcommand(&subcommands[i], words);
		suggestion_offer(&near, name);
	}
	struct error *err = error_of(ERROR_USAGE, "unknown subcommand \"%s\"", near.word);
	return program_finish(program,
			      near.best ? error_append(err, "; did you mean %s?", near.best) : err);
}

int main(int argc, char **argv)
{
	const struct program *listed[ARRAY_SIZE(subcommands) + 1] = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		listed[i] = &subcommands[i].program;
	struct program program = {
		.name = NAME,
		.summary = "describe a machine, its software and its results",
		.usage = "[-no-warnings] SUBCOMMAND [FLAG]...",
		.details = "Example: get_device_info hardware -target pi@board.local\n",
		.flags = (const struct flag[]){ LAST_FLAGS },
		.subcommands = listed,
	};
	struct operands operands;
	int status;
	if (flags_parse(&program, argc, argv, &operands, &status))
		status = dispatch(&program, &operands.words);
	strlist_deinit(&operands.words);
	return status;
}
