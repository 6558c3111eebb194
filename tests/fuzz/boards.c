/* Targets for what a board sends. */
#include "fuzz.h"

#include "chromeos/records/system.h"
#include "chromeos/records/trace_result.h"
#include "device/hardware.h"
#include "results/capture.h"
#include "results/hardware.h"
#include "results/screenshot.h"
#include "run/collector.h"
#include "run/collectors/ftrace.h"
#include "run/collectors/gstreamer_top.h"
#include "run/pass.h"
#include "run/runners/apitrace/trace_file.h"
#include "run/runners/gfxreconstruct/capture_file.h"

#include <math.h>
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

static const struct board_ops parrot_ops = { .start = parrot_start, .finish = parrot_finish };

/* The descriptions of hardware, machine and software, package databases included. */
static struct error *fuzz_probe(struct sample *sample)
{
	struct parrot parrot = { { &parrot_ops }, &sample->parts[0] };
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
	CLEANUP(pass_deinit)
	struct pass pass = {
		.template = xstrdup("glretrace"),
		.job = { .result_bytes = (int64_t)sample->parts[0].length, .said = xstrdup("") },
	};
	REQUIRE(!output_open_draft(".", &pass.download.output));
	REQUIRE(!output_write(pass.download.output, strbuf_text(&sample->parts[0]),
			      sample->parts[0].length));
	REQUIRE(!output_flush(pass.download.output));
	return apitrace_runner.judge(&pass);
}

/* A file that is to be replayed. */
static struct error *fuzz_trace_file(struct sample *sample)
{
	AUTO(payload) *file = NULL;
	REQUIRE(!payload_open(fuzz_save("game.trace", &sample->parts[0]), &file));
	struct frame_marks frames = { 0 };
	struct error *err = gfxr_is_capture(file)  ? gfxr_list_frames(file, &frames)
			    : trace_file_api(file) ? trace_file_list_frames(file, &frames)
						   : error_new("it is no trace");
	free(frames.items);
	return error_first(err, trace_file_check_whole(file));
}

static struct error *fuzz_picture(struct sample *sample)
{
	AUTO(screenshot) *picture = NULL;
	TRY(screenshot_read(fuzz_save("picture", &sample->parts[0]), &picture));
	REQUIRE(screenshot_difference_pct(picture, picture) == 0);
	free(screenshot_draw_difference(picture, picture));
	return NULL;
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

/* What a board says while a command runs and at its end, the plugin's live file included. */
static struct error *fuzz_job(struct sample *sample)
{
	struct parrot parrot = { { &parrot_ops }, &sample->parts[0] };
	struct lease lease = { &parrot.board, .work_dir = "work",
			       .owner = &(struct lease_owner){ "" } };
	JOB(job, .line = "true", .measured = true, .result_path = "result",
	    .watch = { "live", gstreamer_show_live });
	struct error *err = job_run(&lease, &job);
	kept_shell_deinit(&lease.shell);
	return err ? err : job_check(&job);
}

static struct error *fuzz_sensors(struct sample *sample)
{
	struct side side = { .testbed = &(struct testbed){ 0 } };
	RUN(run, .side = &side, .dir = ".", .uptime_ns = 1000000000, .elapsed_ns = 2000000000);
	struct output *draft = NULL;
	REQUIRE(!run_open_draft(&run, &draft));
	run_add_artifact(&run, ARTIFACT_ATTACHMENT, ".sensors", draft);
	REQUIRE(!output_write(draft, sample->parts[0].data, sample->parts[0].length));
	REQUIRE(!output_flush(draft));
	TRY(sensors_collector.digest(&run));
	for (size_t i = 0; i < run.record.metrics.count; i++)
		REQUIRE(isfinite(run.record.metrics.items[i].value));
	return NULL;
}

const struct target board_targets[] = {
	{ "probe", fuzz_probe },
	{ "replayer", fuzz_replayer },
	{ "trace-file", fuzz_trace_file },
	{ "picture", fuzz_picture },
	{ "ftrace-pages", fuzz_ftrace_pages },
	{ "job", fuzz_job },
	{ "sensors", fuzz_sensors },
	{ 0 },
};
