/* Targets for what a board sends. */
#include "fuzz.h"

#include "analysis/hardware.h"
#include "capture/board_state.h"
#include "capture/ftrace.h"
#include "capture/gstreamer_top.h"
#include "capture/replayer.h"
#include "device/hardware.h"
#include "device/system.h"
#include "device/trace_result.h"
#include "formats/capture.h"

#include <sys/socket.h>

#define MAX_ANSWER_BYTES 65536 /* fits a socket's buffer */

/* A board that runs nothing, and has one answer to every script. */
struct parrot {
	struct board board;
	const struct strbuf *answer;
};

static struct error *parrot_start(struct board *board, const char *command, bool heartbeat,
				  struct process *process)
{
	(void)command, (void)heartbeat;
	const struct strbuf *answer = ((struct parrot *)board)->answer;
	int theirs[2];
	TRY(process_open_sockets(process, theirs));
	send(theirs[0], strbuf_text(answer), MIN(answer->length, MAX_ANSWER_BYTES), MSG_DONTWAIT);
	close(theirs[0]);
	close(theirs[1]);
	return NULL;
}

static struct error *parrot_finish(struct board *board, struct process *process, int *status)
{
	(void)board;
	process_close_sockets(process);
	if (status)
		*status = 0;
	return NULL;
}

/* The descriptions of hardware, machine and software, package databases included. */
static struct error *fuzz_probe(struct sample *sample)
{
	static const struct board_ops ops = { .start = parrot_start, .finish = parrot_finish };
	struct parrot parrot = { { &ops }, &sample->parts[0] };
	STRLIST(warnings);
	struct probe_site site = { &parrot.board, .warnings = &warnings };
	AUTO(json_object) *hardware = NULL;
	AUTO(json_object) *copy = NULL;
	AUTO(json_object) *machine = NULL;
	AUTO(json_object) *software = NULL;
	TRY(hardware_describe(&site, &(struct hardware_options){ 0 }, &hardware));
	REQUIRE(!hardware_write("a", hardware) && !hardware_read("a", &copy));
	REQUIRE(!hardware_changes(hardware, copy, 3));
	REQUIRE(!machine_describe(&site, "name", NULL, &machine));
	REQUIRE(!software_describe(&site, &(struct software_options){ "id" }, &software));
	return NULL;
}

/* What a replayer printed, as profile judges it and as get_device_info makes a record of it. */
static struct error *fuzz_replayer(struct sample *sample)
{
	STRLIST(paths);
	STRLIST(warnings);
	strlist_add(&paths, fuzz_save("game.trace.20240131-120000.prof", &sample->parts[0]));
	AUTO(json_object) *results = NULL;
	error_destroy(trace_results_describe(&paths, &(struct trace_result_options){ "user" },
					     &warnings, &results));
	struct job job = { .result_bytes = (int64_t)sample->parts[0].length, .said = "" };
	CLEANUP(apitrace_facts_deinit) struct apitrace_facts facts = { 0 };
	return replayer_judge(&job, "glretrace", paths.items[0], &facts);
}

/* The collector's copies of tracefs, and the ring buffers' pages. */
static struct error *fuzz_ftrace_pages(struct sample *sample)
{
	AUTO(output) *output = NULL;
	STRLIST(flags);
	REQUIRE(!output_open("trace.dat", &output));
	TRY(ftrace_assemble(fuzz_save("a", &sample->parts[0]), fuzz_save("b", &sample->parts[1]),
			    output, &flags));
	REQUIRE(!output_commit(output));
	AUTO(capture) *capture = NULL;
	REQUIRE(!capture_open("trace.dat", &capture));
	return capture_load(capture);
}

/* Two samples of the sensors, and the live file of the GStreamer plugin. */
static struct error *fuzz_live(struct sample *sample)
{
	CLEANUP(readings_deinit) struct readings before = { 0 };
	CLEANUP(readings_deinit) struct readings after = { 0 };
	board_state_parse(strbuf_text(&sample->parts[0]), &before);
	board_state_parse(strbuf_text(&sample->parts[1]), &after);
	STRLIST(flags);
	board_state_flag_throttling(&before, &after, &before, &flags);
	REQUIRE(flags.count <= 1);
	gstreamer_show_live(NULL, strbuf_text(&sample->parts[2]));
	return isnan(board_state_load_pct(&before, &after)) ? error_new("no load") : NULL;
}

const struct target board_targets[] = {
	{ "probe", fuzz_probe },
	{ "replayer", fuzz_replayer },
	{ "ftrace-pages", fuzz_ftrace_pages },
	{ "live", fuzz_live },
	{ 0 },
};
