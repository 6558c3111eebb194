#include "remote/upload.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"

#include <stdio.h>

#define MAX_LANES 8
#define SMALL_WINDOW_BYTES (512 << 10)
#define WANTED_BYTES_PER_S 20e6
#define LEAST_LANE_BYTES (256 << 10)
#define SLOWEST_HASH_BYTES_PER_S 1000000

static const char upload_script[] = {
#include "remote/upload.sh.inc"
};

static uint64_t size_of(const struct upload *upload)
{
	return upload->payload->status.st_size;
}

static void begin_script(const struct lease *lease, const struct upload *upload,
			 struct strbuf *script)
{
	lease_begin_script(lease, script);
	shell_assign_path(script, "path", upload->path);
	shell_assign_int(script, "size", size_of(upload));
	shell_assign(script, "reuse", upload->force ? "" : "yes");
	strbuf_addf(script, "inode=%llu mode=%o parts=$work/upload%u\n",
		    (unsigned long long)upload->payload->status.st_ino,
		    upload->payload->status.st_mode & 0777, upload->id);
	strbuf_adds(script, upload_script);
}

/* Calls a function of upload.sh, which may have to read the whole file. */
static struct error *call(struct lease *lease, const struct upload *upload, const char *line,
			  struct strbuf *answer)
{
	STRBUF(script);
	begin_script(lease, upload, &script);
	strbuf_adds(&script, line);
	COMMAND(command, .script = script.data, .progress = lease->progress,
		.timeout_ns = (600 + size_of(upload) / SLOWEST_HASH_BYTES_PER_S) * NS_PER_S);
	TRY(command_run(lease->board, &command));
	strbuf_add(answer, command.output.data, command.output.length);
	return NULL;
}

static struct error *is_in_place(struct upload *upload, const struct strbuf *survey, bool *same)
{
	AUTO_FREE char *theirs = answer_text(survey, "digest");
	AUTO_FREE char *same_inode = answer_text(survey, "same_inode");
	const char *ours = "";
	if (!text_is_empty(theirs))
		TRY(payload_sha256(upload->payload, &ours));
	*same = *ours && !strcmp(theirs, ours);
	upload->is_original = same_inode && (*same || !*ours);
	return NULL;
}

/* A channel carries one window each round trip, and Dropbear's is 24 KiB: so use several. Joining
 * their parts costs the board a copy, which is why one is enough wherever it can be. */
static unsigned choose_lanes(const struct board *board, uint64_t size)
{
	if (!board->window_bytes || board->window_bytes > SMALL_WINDOW_BYTES)
		return 1;
	double needed = WANTED_BYTES_PER_S * board->round_trip_ns / NS_PER_S / board->window_bytes;
	return (unsigned)MAX(1, MIN((uint64_t)MIN(needed + 1, MAX_LANES), size / LEAST_LANE_BYTES));
}

static uint64_t lane_start(const struct upload *upload, unsigned lane)
{
	return lane == upload->lanes ? size_of(upload) : size_of(upload) / upload->lanes * lane;
}

/* Fills in what each lane has still to send, and returns the sum. */
static uint64_t plan_lanes(const struct upload *upload, const struct strbuf *survey,
			   struct board_command *commands)
{
	uint64_t left = 0;
	for (unsigned lane = 0; lane < upload->lanes; lane++) {
		char key[16];
		snprintf(key, sizeof(key), "part%u", lane);
		int64_t there = 0;
		answer_int(survey, key, &there);
		uint64_t end = lane_start(upload, lane + 1);
		commands[lane].input_fd = upload->payload->fd;
		commands[lane].input_offset = MIN(lane_start(upload, lane) + there, end);
		commands[lane].input_length = end - commands[lane].input_offset;
		left += commands[lane].input_length;
	}
	return left;
}

static struct error *send_lanes(struct lease *lease, const struct upload *upload,
				struct board_command *commands, bool and_finish)
{
	for (unsigned lane = 0; lane < upload->lanes; lane++) {
		STRBUF(script);
		begin_script(lease, upload, &script);
		strbuf_addf(&script, "cat >>\"$parts.%u\" || { rm -f \"$parts\".*; exit 1; }\n%s",
			    lane, and_finish ? "finish" : "");
		commands[lane].script = script.data;
		commands[lane].progress = lease->progress;
		TRY(command_start(lease->board, &commands[lane]));
	}
	TRY(command_wait(commands, upload->lanes));
	for (unsigned lane = 0; lane < upload->lanes; lane++)
		TRY(command_check(&commands[lane]));
	return NULL;
}

static struct error *send_and_finish(struct lease *lease, struct upload *upload,
				     const struct strbuf *survey, struct board_command *commands,
				     struct strbuf *answer)
{
	int64_t free_kib;
	uint64_t room =
		answer_int(survey, "free", &free_kib) ? (uint64_t)free_kib * 1024 : UINT64_MAX;
	if (!upload->lanes) {
		upload->lanes = choose_lanes(lease->board, size_of(upload));
		if (room < size_of(upload) + size_of(upload) / upload->lanes + UPLOAD_SPARE_BYTES)
			upload->lanes = 1;
	}
	uint64_t left = plan_lanes(upload, survey, commands), arrived = size_of(upload) - left;
	if (room < left + UPLOAD_SPARE_BYTES)
		return error_new("not enough free space in %s: %s is free, %s is needed",
				 lease->trace_dir, text_bytes(room).text,
				 text_bytes(left + UPLOAD_SPARE_BYTES).text);
	if (arrived > upload->arrived)
		lease->link_failures = 0;
	upload->arrived = arrived;

	const char *name = path_base(upload->path);
	if (upload->is_quiet)
		progress_end(lease->progress);
	else if (arrived)
		progress_begin(lease->progress, PROGRESS_BYTES, left,
			       "resuming the upload of %s after %s", name,
			       text_bytes(arrived).text);
	else
		progress_begin(lease->progress, PROGRESS_BYTES, left, "uploading %s (%s)", name,
			       text_bytes(left).text);

	/* SSH vouches for an unbroken stream. What was pieced together is hashed. */
	bool unbroken = upload->lanes == 1 && !arrived;
	TRY(send_lanes(lease, upload, commands, unbroken));
	if (unbroken) {
		strbuf_adds(answer, strbuf_text(&commands[0].output));
		return NULL;
	}
	if (!upload->is_quiet)
		progress_begin(lease->progress, PROGRESS_TIME, 0, "verifying %s", name);
	const char *digest;
	TRY(payload_sha256(upload->payload, &digest));
	AUTO_FREE char *line = xasprintf("finish %s", digest);
	return call(lease, upload, line, answer);
}

static struct error *try_upload(struct lease *lease, struct upload *upload, bool afresh,
				bool *damaged)
{
	STRBUF(survey);
	TRY(call(lease, upload, afresh ? "rm -f \"$parts\".*; survey" : "survey", &survey));
	bool same;
	TRY(is_in_place(upload, &survey, &same));
	*damaged = false;
	if (same || upload->is_original) {
		log_detail("%s: %s is on the board already", lease->name, upload->path);
		return NULL;
	}

	struct board_command commands[MAX_LANES] = { 0 };
	STRBUF(answer);
	struct error *err = send_and_finish(lease, upload, &survey, commands, &answer);
	for (size_t i = 0; i < MAX_LANES; i++)
		command_deinit(&commands[i]);
	AUTO_FREE char *damage = answer_text(&answer, "damaged");
	*damaged = damage != NULL;
	return err;
}

struct error *upload_run(struct lease *lease, struct upload *upload)
{
	if (!upload->id)
		upload->id = ++lease->serial;
	bool damaged;
	struct error *err = try_upload(lease, upload, false, &damaged);
	if (!err && damaged) { /* as after a power cut */
		log_warning("%s: %s arrived damaged, and is sent again", lease->name, upload->path);
		err = try_upload(lease, upload, true, &damaged);
	}
	if (!err && damaged)
		err = error_new("it arrived damaged twice: is the board's disk sound?");
	return error_prefix(err, "uploading %s", upload->payload->path);
}
