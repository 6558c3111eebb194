#include "remote/lease.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/thread.h"
#include "config/defaults.h"
#include "remote/random.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>

#define MAX_LINK_FAILURES 3
#define LONGEST_BACKOFF_NS (30 * NS_PER_S)
#define LONGEST_LOCK_PAUSE_NS (5 * NS_PER_S)
#define UNDO_MARGIN_NS (120 * NS_PER_S)

static const char prelude[] = {
#include "remote/prelude.sh.inc"
};
static const char watchdog_script[] = {
#include "remote/watchdog.sh.inc"
};
static const char run_undo_script[] = {
#include "remote/run_undo.sh.inc"
};
static const char await_script[] = {
#include "remote/await_holder.sh.inc"
};

void lease_owner_init(struct lease_owner *owner, const char *program)
{
	*owner = (struct lease_owner){ 0 };
	snprintf(owner->id, sizeof(owner->id), "%016" PRIx64, random_bits());
	char host[65] = "", since[32];
	gethostname(host, sizeof(host) - 1);
	time_t now = time(NULL);
	strftime(since, sizeof(since), "%F %T %Z", localtime_r(&now, &(struct tm){ 0 }));
	const struct passwd *user = getpwuid(getuid());
	snprintf(owner->who, sizeof(owner->who), "%.20s of %.24s@%.40s (pid %d, since %s)", program,
		 user ? user->pw_name : "someone", host, getpid(), since);
}

struct error *lease_create(struct lease_owner *owner, const struct device_config *device,
			   const char *name, struct lease **out)
{
	AUTO(lease) *lease = xcalloc(1, sizeof(*lease));
	lease->device = device;
	lease->name = name;
	lease->owner = owner;
	lease->number = ++owner->lease_count;
	lease->progress = progress_create(name, true);
	kept_shell_define(&lease->shell, prelude);
	TRY(board_create(device, &lease->board));
	*out = TAKE(lease);
	return NULL;
}

void lease_destroy(struct lease *lease)
{
	if (!lease)
		return;
	kept_shell_deinit(&lease->shell);
	command_deinit(&lease->watchdog);
	board_destroy(lease->board);
	progress_destroy(lease->progress);
	error_destroy(lease->lost);
	free(lease->trace_dir);
	free(lease->work_dir);
	free(lease->undo_dir);
	free(lease->boot_id);
	free(lease->holder_entry);
	strbuf_deinit(&lease->release_script);
	free(lease);
}

static void write_watchdog(const struct lease *lease, struct strbuf *script)
{
	const struct profiler_config *profiler = lease->device->profile.profiler;
	shell_assign(script, "owner", lease->owner->id);
	shell_assign_int(script, "lease", lease->number);
	shell_assign(script, "who", lease->owner->who);
	shell_assign_path(script, "dir", profiler ? profiler->target_trace_dir : NULL);

	/* More patient than we are, so that it is never the first to call a slow link dead. */
	int64_t timeout_s = lease->board->link_timeout_ns / NS_PER_S;
	int64_t tick_s = MAX(timeout_s / BOARD_HEARTBEATS_PER_TIMEOUT, 1);
	shell_assign_int(script, "tick_s", tick_s);
	shell_assign_int(script, "max_silent_ticks",
			 timeout_s ? 3 * timeout_s / (2 * tick_s) + 2 : 0);
	strbuf_adds(script, prelude);
	strbuf_adds(script, run_undo_script);
	strbuf_adds(script, watchdog_script);
}

static void note_watchdog(struct lease *lease)
{
	char *boot_id = answer_text(&lease->watchdog.output, "boot");
	if (lease->boot_id && strcmp(lease->boot_id, text_or(boot_id, "")))
		log_warning("%s has rebooted", lease->name);
	free(lease->boot_id);
	free(lease->trace_dir);
	free(lease->work_dir);
	free(lease->undo_dir);
	lease->boot_id = boot_id;
	lease->trace_dir = answer_text(&lease->watchdog.output, "dir");
	lease->work_dir =
		xasprintf("%s/.boardprof-%s-%u", lease->trace_dir, lease->owner->id, lease->number);
	lease->undo_dir = answer_text(&lease->watchdog.output, "undo_dir");
	lease->generation++;

	AUTO_FREE char *unswept = answer_text(&lease->watchdog.output, "unswept");
	if (unswept)
		log_warning("%s: what an earlier run changed may not be undone: %s", lease->name,
			    unswept);
}

static struct error *start_watchdog(struct lease *lease, char **holder)
{
	TRY(board_connect(lease->board));
	STRBUF(script);
	write_watchdog(lease, &script);
	command_deinit(&lease->watchdog);
	/* Given up half-way, it could not be told to remove what it has made. */
	lease->watchdog = (struct board_command){ .script = script.data,
						  .ready = "\nready\n",
						  .is_cleanup = true };
	TRY(command_run(lease->board, &lease->watchdog));
	*holder = answer_text(&lease->watchdog.output, "holder");
	free(lease->holder_entry);
	lease->holder_entry = answer_text(&lease->watchdog.output, "holder_entry");
	if (lease->watchdog.running)
		note_watchdog(lease);
	else if (!*holder)
		return error_of(ERROR_LINK, "the shell on the board ended early");
	return NULL;
}

static void drop_link(struct lease *lease)
{
	kept_shell_close(&lease->shell);
	command_deinit(&lease->watchdog);
	board_disconnect(lease->board);
}

struct error *lease_try(struct lease *lease, char **holder)
{
	*holder = NULL;
	struct error *err = start_watchdog(lease, holder);
	if (err)
		drop_link(lease);
	return err;
}

/* One shell waits on the board. Should that fail, the next try for the lock tells why. */
static void await_holder(struct lease *lease)
{
	STRBUF(script);
	shell_assign(&script, "holder_entry", lease->holder_entry);
	strbuf_adds(&script, prelude);
	strbuf_adds(&script, await_script);
	AUTO(error) *err = board_run(lease->board, script.data, NULL);
	if (err && err->kind == ERROR_LINK)
		drop_link(lease);
}

/* Then pauses, longer each time and for a random part, so that those who wait do not keep
 * colliding. */
static struct error *wait_for_holder(struct lease *lease, const char *holder, char **announced,
				     int64_t *pause_ns)
{
	if (!*announced || strcmp(*announced, holder)) {
		log_note("%s: waiting for the %s", lease->name, holder);
		free(*announced);
		*announced = xstrdup(holder);
	}
	await_holder(lease);
	*pause_ns = MIN(MAX(*pause_ns * 3 / 2, 200 * NS_PER_MS), LONGEST_LOCK_PAUSE_NS);
	return interrupt_sleep(*pause_ns / 2 + random_bits() % *pause_ns);
}

static struct error *wait_for_lock(struct lease *lease)
{
	AUTO_FREE char *announced = NULL;
	for (int64_t pause_ns = 0;;) {
		AUTO_FREE char *holder = NULL;
		TRY(lease_try(lease, &holder));
		if (!holder)
			return NULL;
		TRY(wait_for_holder(lease, holder, &announced, &pause_ns));
	}
}

/*
 * With @holder, it does not wait for a board that is in use. Any error may pass: a board that is
 * half booted refuses logins, has no home yet, or shows its initramfs's host key.
 */
static struct error *reconnect(struct lease *lease, char **holder)
{
	struct optional_int limit = lease->device->profile.ssh->reconnects;
	int64_t tries = limit.given ? limit.value : DEFAULT_RECONNECTS, pause_ns = NS_PER_S;
	for (int64_t try = 1; try <= tries; try++) {
		TRY(interrupt_check());
		progress_begin(lease->progress, PROGRESS_TIME, 0,
			       "reconnecting, try %" PRId64 " of %" PRId64, try, tries);
		struct error *err = holder ? lease_try(lease, holder) : wait_for_lock(lease);
		if (!err || err->kind == ERROR_INTERRUPTED)
			return err;
		if (try == tries) {
			err->kind = ERROR_LINK;
			return error_prefix(err, "gave up after %" PRId64 " tries to reconnect",
					    try);
		}
		log_detail("%s: %s", lease->name, err->message);
		error_destroy(err);
		TRY(interrupt_sleep(pause_ns));
		pause_ns = MIN(2 * pause_ns, LONGEST_BACKOFF_NS);
	}
	return error_of(ERROR_LINK, "the link was lost, and reconnects is 0");
}

/* The last resort for a board that is down. Takes @err, the reason to think so. */
static struct error *power_cycle(struct lease *lease, struct error *err, char **holder)
{
	const char *line = lease->device->profile.control.power_cycle_command;
	if (!err || err->kind != ERROR_LINK || !line)
		return err;
	log_warning("%s: %s; running powerCycleCommand", lease->name, err->message);
	error_destroy(err);
	AUTO(board) *here = board_create_local();
	TRY(error_prefix(board_run(here, line, NULL), "powerCycleCommand"));
	return reconnect(lease, holder);
}

struct lock_attempt {
	struct lease *lease;
	char *holder;
	bool was_reached;
};

static void attempt_lock(void *attempts, size_t index)
{
	struct lock_attempt *attempt = (struct lock_attempt *)attempts + index;
	struct lease *lease = attempt->lease;
	free(TAKE(attempt->holder));
	if (!lease->lost) {
		struct error *err = lease_try(lease, &attempt->holder);
		/* During a long wait, links fail and the holder may reboot the board. */
		if (err && err->kind != ERROR_INTERRUPTED && attempt->was_reached) {
			log_warning("%s: %s", lease->name, err->message);
			error_destroy(err);
			err = reconnect(lease, &attempt->holder);
		}
		lease->lost = board_advise(power_cycle(lease, err, &attempt->holder));
		attempt->was_reached = true;
	}
	progress_end(lease->progress);
}

struct error *lease_take_all(struct lease **leases, size_t count)
{
	AUTO_FREE struct lock_attempt *attempts = xcalloc(count, sizeof(*attempts));
	for (size_t i = 0; i < count; i++) {
		attempts[i].lease = leases[i];
		if (leases[i]->board->link_timeout_ns)
			progress_begin(leases[i]->progress, PROGRESS_TIME, 0, "connecting to %s",
				       leases[i]->board->label);
	}
	AUTO_FREE char *announced = NULL;
	struct error *err = NULL;
	for (int64_t pause_ns = 0; !err;) {
		thread_each(count, attempt_lock, attempts);
		const struct lock_attempt *busy = attempts;
		while (busy < attempts + count && !busy->holder)
			busy++;
		if (busy == attempts + count)
			break;
		for (size_t i = 0; i < count; i++)
			error_destroy(lease_release(leases[i]));
		err = wait_for_holder(busy->lease, busy->holder, &announced, &pause_ns);
	}
	for (size_t i = 0; i < count; i++)
		free(attempts[i].holder);
	return error_first(err, interrupt_check());
}

struct error *lease_release(struct lease *lease)
{
	kept_shell_close(&lease->shell);
	STRBUF(words);
	strbuf_adds(&words, "\nbye ");
	command_add_as_line(&words, strbuf_text(&lease->release_script));
	lease->watchdog.is_cleanup = !lease->has_unread_download;
	struct error *err = command_dismiss(&lease->watchdog, words.data);
	if (err && err->kind == ERROR_INTERRUPTED)
		log_note("%s finishes tidying up by itself", lease->name);
	command_deinit(&lease->watchdog);
	return error_prefix(err, "tidying up the board");
}

struct error *lease_persist(struct lease *lease, struct error *(*step)(void *context),
			    void *context)
{
	for (lease->link_failures = 0; !lease->lost;) {
		if (!lease->watchdog.running) {
			lease->lost = power_cycle(lease, reconnect(lease, NULL), NULL);
			continue;
		}
		struct error *err = command_is_gone(&lease->watchdog) ? NULL : step(context);
		/* Whatever happened without a watchdog happened without the lock, or was undone. */
		if (command_is_gone(&lease->watchdog) &&
		    !(err && (err->kind == ERROR_LINK || err->kind == ERROR_INTERRUPTED)))
			err = error_first(error_of(ERROR_LINK, "the connection was lost"), err);
		if (!err || err->kind != ERROR_LINK)
			return err;
		progress_end(lease->progress);
		drop_link(lease);
		if (++lease->link_failures > MAX_LINK_FAILURES)
			return error_append(err, " (%u times in a row)", lease->link_failures);
		log_warning("%s: %s", lease->name, err->message);
		error_destroy(err);
	}
	return error_of(lease->lost->kind, "%s", lease->lost->message);
}

void lease_begin_kept_script(const struct lease *lease, struct strbuf *script)
{
	strbuf_addf(script, "export BOARDPROF_LEASE=%s-%u.\n", lease->owner->id, lease->number);
	shell_assign(script, "work", lease->work_dir);
	shell_assign(script, "undo_dir", lease->undo_dir);
}

void lease_begin_script(const struct lease *lease, struct strbuf *script)
{
	lease_begin_kept_script(lease, script);
	strbuf_adds(script, prelude);
}

struct error *lease_run(struct lease *lease, const char *script, struct strbuf *output)
{
	COMMAND(command, .script = script, .shell = &lease->shell);
	TRY(command_run(lease->board, &command));
	if (output)
		strbuf_add(output, command.output.data, command.output.length);
	return NULL;
}

struct error *lease_record_undo(struct lease *lease, const char *name, const char *undo)
{
	STRBUF(script);
	lease_begin_kept_script(lease, &script);
	shell_assign(&script, "undo", undo);
	shell_assign(&script, "name", name);
	strbuf_adds(&script, "printf '%s\\n' \"$undo\" >\"$undo_dir/new\" &&\n"
			     "mv \"$undo_dir/new\" \"$undo_dir/undo.$name\"");
	return lease_run(lease, script.data, NULL);
}

struct error *lease_undo(struct lease *lease, const char *name, int64_t limit_ns)
{
	if (lease->has_unread_download || interrupt_count() > 1)
		return interrupt_check(); /* the watchdog will, once all else has ended */
	STRBUF(script);
	/* Without the lease's tag: the watchdog waits for it, and does not end it. */
	shell_assign(&script, "undo_dir", lease->undo_dir);
	shell_assign(&script, "name", name);
	strbuf_adds(&script, prelude);
	strbuf_adds(&script, run_undo_script);
	strbuf_adds(&script, "run_undo \"$undo_dir/undo.$name\" || fail \"$said\"");
	COMMAND(command, .script = script.data, .is_cleanup = true,
		.timeout_ns = limit_ns > 0 ? limit_ns + UNDO_MARGIN_NS : limit_ns);
	return command_run(lease->board, &command);
}
