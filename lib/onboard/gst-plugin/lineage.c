#include "onboard/gst-plugin/lineage.h"

#include "onboard/gst-plugin/probes.h"

/* Beyond these, the oldest input is forgotten, and its output will be unmatched. */
#define MAX_QUEUED 65536
#define MAX_HELD 512

/* An input that this many later ones have overtaken will not come out. Codecs reorder by 16. */
#define MAX_OVERTAKEN 32

/* Two elements may round one instant differently. */
#define ROUNDING_NS 1000
#define MUXER_ROUNDING_NS 20000 /* to 90 kHz */

/* A muxer has this many outputs, headers among them, to show how it shifts timestamps. */
#define MAX_SHIFT_GUESSES 16

/* By so many frames, reordering changes how many a codec holds. */
#define DEPTH_SLACK 4

/* Running times. */
struct lineage_stretch {
	int64_t from_ns, till_ns;
};

struct pad_input {
	GList node;
	uint32_t inlet_id, lane;
	unsigned overtaken;
	bool is_used, has_stretch, is_video;
	struct lineage_stretch stretch;
	int64_t decode_ns; /* the running time of its DTS, or else of its PTS; if it has a stretch
			    */
	struct parcel parcel;
};

/* Declares `input`, which the body may forget. */
#define FOR_EACH_INPUT(element)                                                                    \
	for (struct pad_input *input = input_at((element)->inputs.head), *next_;                   \
	     input && (next_ = input_at(input->node.next), true); input = next_)

static struct pad_input *input_at(GList *node)
{
	return node ? node->data : NULL;
}

/* Returns how many buffers it was. */
static unsigned forget(struct traced_element *element, struct pad_input *input)
{
	unsigned buffers = input->parcel.buffers;
	g_queue_unlink(&element->inputs, &input->node);
	g_free(input);
	return buffers;
}

static bool find_stretch(const struct traced_pad *pad, const struct parcel *parcel,
			 struct lineage_stretch *out)
{
	/* A muxer counts in bytes, and stamps them with running times. */
	GstClockTime first = pad->element->is_muxer ? parcel->pts : GST_CLOCK_TIME_NONE;
	if (pad->segment.format == GST_FORMAT_TIME)
		first = gst_segment_to_running_time(&pad->segment, GST_FORMAT_TIME, parcel->pts);
	if (first > INT64_MAX / 4)
		return false;
	double length_ns = (double)(parcel->last_pts - parcel->pts);
	if (GST_CLOCK_TIME_IS_VALID(parcel->duration))
		length_ns += (double)parcel->duration;
	length_ns = CLAMP(length_ns / ABS(pad->segment.rate), 2.0 * ROUNDING_NS,
			  (double)(INT64_MAX / 4));
	*out = (struct lineage_stretch){ (int64_t)first, (int64_t)first + (int64_t)length_ns };
	return true;
}

/* Keeps the oldest, and each pad once. */
static void add_origin(struct parcel *output, struct origin origin)
{
	unsigned at = 0;
	while (at < output->origin_count && output->origins[at].pad_id != origin.pad_id)
		at++;
	if (at == output->origin_count && at < MAX_ORIGINS)
		output->origin_count++;
	else if (output->origins[at = MIN(at, MAX_ORIGINS - 1)].time_ns <= origin.time_ns)
		return;
	for (; at && output->origins[at - 1].time_ns > origin.time_ns; at--)
		output->origins[at] = output->origins[at - 1];
	output->origins[at] = origin;
}

static void add_parent(struct parcel *output, const struct parcel *input, struct parents *parents)
{
	struct parent parent = { input->pad_id, input->sequence, input->time_ns };
	unsigned at = parents->count++;
	if (at && input->origins[0].time_ns < output->origins[0].time_ns) {
		parents->items[at] = parents->items[0];
		at = 0;
	}
	parents->items[at] = parent;
	for (unsigned i = 0; i < input->origin_count; i++)
		add_origin(output, input->origins[i]);
}

/* Two buffers cannot have one address. So if it comes again, the first has been dropped. */
static unsigned forget_address(struct traced_element *queue, const void *address)
{
	FOR_EACH_INPUT(queue) {
		if (input->parcel.address == address)
			return forget(queue, input);
	}
	return 0;
}

void lineage_hold(struct traced_pad *inlet, const struct traced_pad *sender,
		  const struct parcel *parcel)
{
	struct traced_element *element = inlet->element;
	struct pad_input *input = g_new(struct pad_input, 1);
	*input = (struct pad_input){ { input }, inlet->id, inlet->lane, .parcel = *parcel };
	if (!element->is_fifo)
		input->has_stretch = find_stretch(sender, parcel, &input->stretch);
	input->is_video = sender->width;
	input->decode_ns = input->stretch.from_ns;
	if (input->has_stretch && parcel->dts < parcel->pts && parcel->pts <= INT64_MAX / 2)
		input->decode_ns -= (int64_t)(parcel->pts - parcel->dts);

	unsigned dropped = 0;
	g_mutex_lock(&element->lock);
	if (element->flags & GSTREC_LEAKY && !parcel->is_shared)
		dropped = forget_address(element, parcel->address);
	if (element->inputs.length == (element->kind == GSTREC_IS_QUEUE ? MAX_QUEUED : MAX_HELD))
		forget(element, input_at(element->inputs.head));
	g_queue_push_tail_link(&element->inputs, &input->node);
	g_mutex_unlock(&element->lock);
	probe_count_drops(element, dropped, GSTREC_DROPPED_FULL);
}

/* Forgets a lane's inputs ahead of @end, which may be NULL. Returns how many buffers leaked. */
static unsigned skip_queued(struct traced_element *queue, uint32_t lane,
			    const struct pad_input *end)
{
	unsigned skipped = 0;
	FOR_EACH_INPUT(queue) {
		if (input == end)
			break;
		if (input->lane == lane)
			skipped += forget(queue, input);
	}
	return queue->flags & GSTREC_LEAKY ? skipped : 0;
}

/* A queue hands on the very buffer, unless it splits a list or copies one to mark a gap. */
static struct pad_input *find_queued(struct traced_element *queue, uint32_t lane,
				     const struct parcel *output)
{
	struct pad_input *same_pts = NULL;
	FOR_EACH_INPUT(queue) {
		if (input->lane != lane || !parcel_has_pts_of(output, &input->parcel))
			continue;
		if (input->parcel.address == output->address || !(queue->flags & GSTREC_LEAKY))
			return input;
		if (!same_pts)
			same_pts = input;
	}
	return same_pts;
}

/* Returns how many buffers leaked. */
static unsigned match_queued(struct traced_pad *outlet, struct parcel *output,
			     struct parents *parents)
{
	struct traced_element *queue = outlet->element;
	struct pad_input *input = find_queued(queue, outlet->lane, output);
	if (!input)
		return 0;
	add_parent(output, &input->parcel, parents);
	unsigned dropped = skip_queued(queue, outlet->lane, input);
	if (input->parcel.buffers > output->buffers)
		input->parcel.buffers -= output->buffers;
	else
		forget(queue, input);
	return dropped;
}

enum likeness {
	UNLIKE,
	RETIMED, /* it looks like the same buffer, but an address may have been used again */
	OVERLAPS,
	SAME_PTS_AGAIN,
	SAME_PTS,
	SAME_BUFFER
};

static bool overlaps(const struct pad_input *input, const struct lineage_stretch *stretch)
{
	return stretch && input->has_stretch &&
	       input->stretch.till_ns - ROUNDING_NS > stretch->from_ns &&
	       input->stretch.from_ns + ROUNDING_NS < stretch->till_ns;
}

static enum likeness compare(const struct traced_element *element, const struct pad_input *input,
			     const struct parcel *output, const struct lineage_stretch *stretch)
{
	bool is_same = input->parcel.address == output->address && !input->is_used;
	/* A jitter buffer changes timestamps. */
	if (is_same && (input->parcel.pts == output->pts || element->kind == GSTREC_IS_QUEUE))
		return SAME_BUFFER;
	if (GST_CLOCK_TIME_IS_VALID(output->pts) && parcel_has_pts_of(output, &input->parcel))
		return input->is_used ? SAME_PTS_AGAIN : SAME_PTS;
	/* What a demuxer puts out has the stream's times, and what it takes in, those of arrival.
	 */
	if (!element->is_demuxer && overlaps(input, stretch))
		return OVERLAPS;
	return is_same && input->parcel.bytes == output->bytes ? RETIMED : UNLIKE;
}

static struct pad_input *find_likest(struct traced_element *element, const struct parcel *output,
				     const struct lineage_stretch *stretch)
{
	struct pad_input *best = NULL;
	enum likeness best_likeness = UNLIKE;
	FOR_EACH_INPUT(element) {
		enum likeness likeness = compare(element, input, output, stretch);
		if (likeness > best_likeness) {
			best = input;
			best_likeness = likeness;
		}
		if (likeness == SAME_BUFFER)
			break;
	}
	return best;
}

static bool is_about(int64_t a_ns, int64_t b_ns)
{
	return ABS(a_ns - b_ns) <= MUXER_ROUNDING_NS;
}

/*
 * A muxer keeps each input's order, so the oldest wins. It may send a frame in pieces; but among
 * several streams, it may also give the sound the stamp of the last picture.
 */
static struct pad_input *find_muxed_at(struct traced_element *muxer, int64_t running_ns)
{
	struct pad_input *best = NULL, *used = NULL;
	FOR_EACH_INPUT(muxer) {
		bool is_shown_then =
			input->has_stretch && is_about(input->stretch.from_ns, running_ns);
		bool is_decoded_then = input->has_stretch && is_about(input->decode_ns, running_ns);
		if (input->is_used && is_shown_then)
			used = input;
		else if (!input->is_used && (is_shown_then || (is_decoded_then && !used)) &&
			 (!best || (input->is_video && !best->is_video)))
			best = input;
	}
	return best || muxer->flags & GSTREC_MERGES ? best : used;
}

/* Most muxers pass the very buffers on, between headers of their own. */
static struct pad_input *find_passed_on(struct traced_element *muxer, const struct parcel *output)
{
	FOR_EACH_INPUT(muxer) {
		if (input->parcel.address == output->address && !input->is_used &&
		    input->parcel.bytes == output->bytes) {
			muxer->lineage.shift_ns = 0;
			muxer->lineage.is_shift_known = true;
			return input;
		}
	}
	return NULL;
}

/* What a muxer's own timestamps would count from. */
static struct pad_input *find_reference(struct traced_element *muxer)
{
	FOR_EACH_INPUT(muxer) {
		if (input->is_video)
			return input;
	}
	return input_at(muxer->inputs.head);
}

/*
 * Some muxers start their timestamps anew. The shift is guessed from the first output, and is known
 * once it also fits a later input. A header may lead to a wrong guess before that.
 */
static struct pad_input *find_muxed(struct traced_element *muxer, int64_t stamp_ns, bool *is_guess)
{
	int64_t *shift_ns = &muxer->lineage.shift_ns;
	struct pad_input *found = find_muxed_at(muxer, stamp_ns - *shift_ns);
	struct pad_input *reference = muxer->lineage.is_shift_known ? NULL : find_reference(muxer);
	if (!reference || !reference->has_stretch)
		return found;
	if (found && found != reference && found->inlet_id == reference->inlet_id) {
		muxer->lineage.is_shift_known = true;
		return found;
	}
	if (!found && (found = find_muxed_at(muxer, stamp_ns)))
		*shift_ns = 0;
	if (!found && !reference->is_used && muxer->lineage.guesses++ < MAX_SHIFT_GUESSES) {
		*shift_ns = stamp_ns - reference->decode_ns;
		found = reference;
	}
	*is_guess = *shift_ns != 0;
	return *is_guess && muxer->flags & GSTREC_MERGES ? NULL : found;
}

/* The input stays until a later one comes out, since it may have been split. */
static void match_one(struct traced_element *element, struct parcel *output,
		      const struct lineage_stretch *stretch, struct parents *parents)
{
	bool is_guess = false;
	struct pad_input *best = element->is_muxer ? find_passed_on(element, output) : NULL;
	if (!best)
		best = element->is_muxer && stretch
			       ? find_muxed(element, stretch->from_ns, &is_guess)
			       : find_likest(element, output, stretch);
	if (!best)
		return;
	add_parent(output, &best->parcel, parents);
	if (element->is_threaded && element->kind == GSTREC_IS_OTHER) {
		unsigned depth = g_list_length(&best->node);
		if (!element->lineage.outputs)
			element->lineage.first_depth = depth;
		parents->lags = depth > element->lineage.first_depth + DEPTH_SLACK;
	}
	element->lineage.outputs++;
	if (best->is_used || is_guess)
		return;
	best->is_used = true;
	FOR_EACH_INPUT(element) {
		if (input == best)
			break;
		if (input->inlet_id == best->inlet_id &&
		    (input->is_used || ++input->overtaken > MAX_OVERTAKEN))
			forget(element, input);
	}
}

static bool has_parent_from(const struct parents *parents, uint32_t pad_id)
{
	for (unsigned i = 0; i < parents->count; i++) {
		if (parents->items[i].pad_id == pad_id)
			return true;
	}
	return false;
}

static void add_mixed(struct pad_input *input, struct parcel *output, struct parents *parents)
{
	if (parents->count < MAX_PARENTS && !has_parent_from(parents, input->parcel.pad_id)) {
		add_parent(output, &input->parcel, parents);
		input->is_used = true;
	}
}

static bool is_past(const struct pad_input *input, const struct lineage_stretch *stretch)
{
	return !overlaps(input, stretch) &&
	       (!input->has_stretch || input->stretch.from_ns < stretch->from_ns);
}

static void find_successors(struct traced_element *mixer, const struct lineage_stretch *stretch,
			    struct parents *parents)
{
	uint32_t inlet_ids[MAX_PARENTS];
	parents->succeeded_ns = parents->successors = 0;
	FOR_EACH_INPUT(mixer) {
		unsigned at = 0;
		while (at < parents->successors && inlet_ids[at] != input->inlet_id)
			at++;
		if (at < parents->successors || at == MAX_PARENTS || !input->has_stretch ||
		    input->stretch.from_ns + ROUNDING_NS < stretch->till_ns)
			continue;
		inlet_ids[parents->successors++] = input->inlet_id;
		parents->succeeded_ns = MAX(parents->succeeded_ns, input->parcel.time_ns);
	}
}

static void match_mixed(struct traced_element *mixer, struct parcel *output,
			const struct lineage_stretch *stretch, struct parents *parents)
{
	FOR_EACH_INPUT(mixer) {
		/* A compositor moves on to the next frame if it can, and sound is mixed in order.
		 */
		bool was_used = input->is_used;
		if (overlaps(input, stretch) && !(was_used && mixer->is_compositor))
			add_mixed(input, output, parents);
		parents->fresh += input->is_used && !was_used;
	}
	FOR_EACH_INPUT(mixer) {
		if (overlaps(input, stretch))
			add_mixed(input, output, parents);
	}
	find_successors(mixer, stretch, parents);
	/* For want of a frame that is due, a compositor shows the newest of those that came late.
	 */
	for (GList *node = mixer->inputs.tail, *before; node; node = before) {
		struct pad_input *input = node->data;
		before = node->prev;
		if (!is_past(input, stretch))
			continue;
		if (mixer->is_compositor && input->has_stretch && !input->is_used)
			add_mixed(input, output, parents);
		forget(mixer, input);
	}
}

bool lineage_match(struct traced_pad *outlet, struct parcel *output, struct parents *parents)
{
	struct traced_element *element = outlet->element;
	struct lineage_stretch stretch;
	bool has_stretch = !element->is_fifo && find_stretch(outlet, output, &stretch);
	unsigned dropped = 0;
	g_mutex_lock(&element->lock);
	if (element->is_fifo)
		dropped = match_queued(outlet, output, parents);
	else if (element->mixes && (element->is_aggregator || element->flags & GSTREC_MERGES) &&
		 has_stretch)
		match_mixed(element, output, &stretch, parents);
	else
		match_one(element, output, has_stretch ? &stretch : NULL, parents);
	g_mutex_unlock(&element->lock);
	probe_count_drops(element, dropped, GSTREC_DROPPED_FULL);
	return parents->count;
}

void lineage_flush(struct traced_pad *inlet)
{
	struct traced_element *element = inlet->element;
	g_mutex_lock(&element->lock);
	FOR_EACH_INPUT(element) {
		if (input->inlet_id == inlet->id)
			forget(element, input);
	}
	element->lineage.outputs = element->lineage.guesses = 0;
	element->lineage.shift_ns = 0;
	element->lineage.is_shift_known = false;
	g_mutex_unlock(&element->lock);
}

void lineage_end(struct traced_pad *outlet)
{
	struct traced_element *element = outlet->element;
	if (!(element->flags & GSTREC_LEAKY) || !element->is_fifo)
		return;
	g_mutex_lock(&element->lock);
	unsigned dropped = skip_queued(element, outlet->lane, NULL);
	g_mutex_unlock(&element->lock);
	probe_count_drops(element, dropped, GSTREC_DROPPED_FULL);
}
