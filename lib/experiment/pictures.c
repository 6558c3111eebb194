#include "experiment/pictures.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/text.h"
#include "config/defaults.h"
#include "run/pictures.h"

#include <inttypes.h>
#include <openssl/evp.h>

struct picture_session {
	struct store *store;
	const struct workload *workload;
	const char *name;
	const struct trace *trace;
	const struct runner *runner;
	struct frame_marks marks,
		frames; /* of the chosen ones: the runner's marks, their numbers */
};

static void picture_session_deinit(struct picture_session *session)
{
	free(session->marks.items);
	free(session->frames.items);
}

/* One side's take. */
struct take {
	struct screenshot *pictures[CONFIG_MAX_PICTURES];
	struct error *err;
};

static void take_deinit(struct take *take)
{
	for (size_t i = 0; i < CONFIG_MAX_PICTURES; i++)
		screenshot_destroy(take->pictures[i]);
	error_destroy(take->err);
}

/* Evenly spread, and ending in the last, which shows what all before it have left behind. */
static struct error *choose_frames(struct picture_session *session, size_t wanted)
{
	struct frame_marks all = { 0 };
	struct error *err = session->runner->list_frames(session->trace->payload, &all);
	wanted = err ? 0 : MIN(wanted, all.count);
	for (size_t i = 1; i <= wanted; i++) {
		size_t frame = i * all.count / wanted - 1;
		*ARRAY_PUSH(session->frames.items, session->frames.count) = frame;
		*ARRAY_PUSH(session->marks.items, session->marks.count) = all.items[frame];
	}
	free(all.items);
	return err || wanted ? err : error_new("no end of a frame was found in the trace");
}

static void take_side(const struct picture_session *session, struct side *side, struct take *take)
{
	AUTO_FREE char *dir = store_side_dir(session->store, side);
	STRBUF(title);
	strbuf_adds(&title, session->name);
	side_add_to_title(side, &title);
	RUN(run, side, session->runner, session->trace, strbuf_text(&title), dir);
	take->err = run_take_pictures(&run, &session->marks, take->pictures);
}

static struct picture_record *add_record(const struct picture_session *session,
					 const struct side *side, int64_t frame)
{
	struct manifest *manifest = session->store->manifest;
	struct picture_record *record = ARRAY_PUSH(manifest->pictures, manifest->picture_count);
	*record = (struct picture_record){ xstrdup(session->workload->source), xstrdup(side->name),
					   frame };
	return record;
}

static void record_none(const struct picture_session *session, const struct side *side,
			const struct error *err)
{
	AUTO_FREE char *line = xstrndup(err->message, strcspn(err->message, "\n"));
	add_record(session, side, NO_FRAME)->unchecked = secrets_mask(line, &side->secrets);
}

/* As piglit's, and so Mesa's CI's: the MD5 of the pixels, not of the file. */
static char *checksum_of(const struct screenshot *picture)
{
	STRBUF(rgb);
	screenshot_add_rgb(picture, &rgb);
	unsigned char digest[EVP_MAX_MD_SIZE];
	unsigned length = 0;
	char hex[65];
	EVP_Digest(rgb.data, rgb.length, digest, &length, EVP_md5(), NULL);
	digest_to_hex(digest, length, hex);
	return xstrdup(hex);
}

static struct error *take_first(const struct picture_session *session, struct side *side)
{
	CLEANUP(take_deinit) struct take take = { 0 };
	take_side(session, side, &take);
	TRY(interrupt_check());
	if (take.err && !side->testbed->lease->lost) /* else -resume tries again */
		record_none(session, side, take.err);
	for (size_t i = 0; i < session->frames.count && !take.err; i++) {
		int64_t frame = (int64_t)session->frames.items[i];
		if (!take.pictures[i]) {
			add_record(session, side, frame)->unchecked =
				xstrdup("the replayer gave no picture");
			continue;
		}
		AUTO_FREE char *file =
			xasprintf("%s/%s.frame-%" PRId64 ".png", side->name, session->name, frame);
		AUTO_FREE char *path = path_join(session->store->dir, file);
		STRBUF(png);
		screenshot_add_png(take.pictures[i], &png);
		TRY(output_save(path, png.data, png.length));
		struct picture_record *record = add_record(session, side, frame);
		record->file = TAKE(file);
		record->checksum = checksum_of(take.pictures[i]);
	}
	return NULL;
}

static struct picture_record *find_record(const struct picture_session *session,
					  const struct side *side, int64_t frame)
{
	const struct manifest *manifest = session->store->manifest;
	for (struct picture_record *record = manifest->pictures;
	     record < manifest->pictures + manifest->picture_count; record++) {
		if (!strcmp(record->source, session->workload->source) &&
		    !strcmp(record->side, side->name) &&
		    (frame == NO_FRAME || record->frame == frame))
			return record;
	}
	return NULL;
}

/* NULL if there is none. */
static struct screenshot *load(const struct picture_session *session,
			       const struct picture_record *record)
{
	struct screenshot *picture = NULL;
	AUTO_FREE char *path =
		record && record->file ? path_join(session->store->dir, record->file) : NULL;
	if (path)
		error_destroy(screenshot_read(path, &picture));
	return picture;
}

static bool differs_from(const struct picture_session *session, const struct side *side,
			 const struct side *other)
{
	for (size_t i = 0; i < session->frames.count; i++) {
		int64_t frame = (int64_t)session->frames.items[i];
		AUTO(screenshot) *own = load(session, find_record(session, side, frame));
		AUTO(screenshot) *theirs = load(session, find_record(session, other, frame));
		if (own && theirs &&
		    screenshot_difference_pct(own, theirs) >
			    session->store->manifest->picture_tolerance_pct)
			return true;
	}
	return false;
}

static void take_again(const struct picture_session *session, struct side *side)
{
	CLEANUP(take_deinit) struct take take = { 0 };
	take_side(session, side, &take);
	for (size_t i = 0; i < session->frames.count; i++) {
		struct picture_record *record =
			find_record(session, side, (int64_t)session->frames.items[i]);
		AUTO(screenshot) *first = load(session, record);
		if (first && take.pictures[i])
			record->varies_pct = screenshot_difference_pct(first, take.pictures[i]);
	}
}

/* A side that is alone may be compared with another directory, which cannot ask it again. */
static bool needs_second_take(const struct picture_session *session, const struct side *side)
{
	const struct plan *plan = session->store->plan;
	const struct side *baseline = &plan->sides[plan->baseline];
	if (plan->side_count == 1)
		return find_record(session, side, NO_FRAME) &&
		       find_record(session, side, NO_FRAME)->file;
	for (const struct side *other = plan->sides; other < plan->sides + plan->side_count;
	     other++)
		if ((side == baseline) != (other == baseline) && differs_from(session, side, other))
			return true;
	return false;
}

struct error *pictures_take(struct store *store, const struct workload *workload, const char *name,
			    const struct trace *trace, const bool *is_ready)
{
	const struct plan *plan = store->plan;
	struct optional_int asked = plan->settings.pictures;
	bool is_compared = plan->side_count > 1 || store->manifest->label;
	size_t wanted = asked.given ? asked.value : is_compared ? DEFAULT_PICTURES : 0;
	CLEANUP(picture_session_deinit)
	struct picture_session session = { store, workload, name, trace,
					   runner_for(workload->entry, trace) };
	if (!wanted || !store->dir || !trace || !session.runner->list_frames)
		return NULL;

	AUTO(error) *no_frames = NULL;
	bool took = false;
	for (size_t i = 0; i < plan->side_count; i++) {
		if (!is_ready[i] || find_record(&session, &plan->sides[i], NO_FRAME))
			continue;
		if (!took)
			no_frames = choose_frames(&session, wanted);
		took = true;
		TRY(interrupt_check());
		if (no_frames)
			record_none(&session, &plan->sides[i], no_frames);
		else
			TRY(take_first(&session, &plan->sides[i]));
	}
	for (size_t i = 0; i < plan->side_count && took; i++)
		if (is_ready[i] && needs_second_take(&session, &plan->sides[i]))
			take_again(&session, &plan->sides[i]);
	return took ? store_save(store) : NULL;
}
