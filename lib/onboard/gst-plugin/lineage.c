#include "onboard/gst-plugin/lineage.h"

#include "onboard/gst-plugin/probes.h"

/* Beyond these, the oldest input is forgotten, and its output will be unmatched. */
#define MAX_QUEUED 65536
#define MAX_HELD 512

/* An input that this many later ones have overtaken will not come out. Codecs reorder by 16. */
#define MAX_OVERTAKEN 32

/* Two elements may round one instant differently. */
#define ROUNDING_NS 1000

/* Running times. */
struct lineage_stretch {
	int64_t from_ns, till_ns;
};

struct pad_input {
	GList node;
	uint32_t inlet_id, lane;
	unsigned overtaken;
	bool is_used, has_stretch;
	struct lineage_stretch stretch;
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
	if (pad->segment.format != GST_FORMAT_TIME)
		return false;
	GstClockTime first =
		gst_segment_to_running_time(&pad->segment, GST_FORMAT_TIME, parcel->pts);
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

static bool has_pts_of(const struct parcel *output, const struct parcel *input)
{
	return output->pts >= input->pts && output->pts <= input->last_pts;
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
	parents->ready_ns = MAX(parents->ready_ns, input->time_ns);
	for (unsigned i = 0; i < input->origin_count; i++)
		add_origin(output, input->origins[i]);
}

bool lineage_follow(struct parcel *output, const struct parcel *input, struct parents *parents)
{
	if (!has_pts_of(output, input))
		return false;
	add_parent(output, input, parents);
	return true;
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
		if (input->lane != lane || !has_pts_of(output, &input->parcel))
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
	/* A jitter buffer changes timestamps. Elsewhere an address may have been used again. */
	if (input->parcel.address == output->address && !input->is_used &&
	    (input->parcel.pts == output->pts || element->kind == GSTREC_IS_QUEUE))
		return SAME_BUFFER;
	if (GST_CLOCK_TIME_IS_VALID(output->pts) && has_pts_of(output, &input->parcel))
		return input->is_used ? SAME_PTS_AGAIN : SAME_PTS;
	return overlaps(input, stretch) ? OVERLAPS : UNLIKE;
}

/* The input stays until a later one comes out, since it may have been split. */
static void match_one(struct traced_element *element, struct parcel *output,
		      const struct lineage_stretch *stretch, struct parents *parents)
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
	if (!best)
		return;
	add_parent(output, &best->parcel, parents);
	if (best->is_used)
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

static void match_mixed(struct traced_element *mixer, struct parcel *output,
			const struct lineage_stretch *stretch, struct parents *parents)
{
	FOR_EACH_INPUT(mixer) {
		if (!overlaps(input, stretch)) {
			if (!input->has_stretch || input->stretch.from_ns < stretch->from_ns)
				forget(mixer, input);
		} else if (parents->count == MAX_PARENTS ||
			   has_parent_from(parents, input->parcel.pad_id)) {
			parents->ready_ns = MAX(parents->ready_ns, input->parcel.time_ns);
		} else {
			add_parent(output, &input->parcel, parents);
		}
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
	else if (element->mixes && element->flags & GSTREC_MERGES && has_stretch)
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
	g_mutex_unlock(&element->lock);
}

void lineage_end(struct traced_pad *outlet)
{
	struct traced_element *element = outlet->element;
	if (!(element->flags & GSTREC_LEAKY))
		return;
	g_mutex_lock(&element->lock);
	unsigned dropped = skip_queued(element, outlet->lane, NULL);
	g_mutex_unlock(&element->lock);
	probe_count_drops(element, dropped, GSTREC_DROPPED_FULL);
}
