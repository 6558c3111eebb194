#include "onboard/gst-plugin/appsink.h"

#include "onboard/gst-plugin/probes.h"

#define MAX_WAITING 65536
/* The application takes the oldest, so there is little to skip. */
#define MAX_SEARCHED 256

struct appsink_buffer {
	GList node;
	const void *address; /* to compare, never to follow */
	GstClockTime pts;
	uint64_t bytes;
	int64_t since_ns; /* 0 while its push lasts, which may be waiting for the clock */
};

struct traced_appsink {
	GList node;
	struct traced_element *element;
	uint32_t inlet_id;
	GQueue waiting;
	uint64_t bytes;
	int64_t max_buffers;
	unsigned skipped; /* gone without having been taken, and not yet counted */
	struct appsink_buffer last_taken;
	bool is_shared, is_unseen;
};

static GMutex lock; /* over all of them */
static GQueue appsinks;

static void remove_oldest(struct traced_appsink *appsink)
{
	struct appsink_buffer *oldest = g_queue_pop_head_link(&appsink->waiting)->data;
	appsink->bytes -= oldest->bytes;
	g_free(oldest);
}

static void record_level(const struct traced_appsink *appsink, int64_t now_ns)
{
	if (appsink->element->tracers & GSTREC_QUEUELEVEL)
		RECORD(QUEUE, now_ns, appsink->element->id, appsink->inlet_id,
		       appsink->waiting.length, appsink->bytes, GSTREC_UNKNOWN,
		       appsink->max_buffers, 0, 0);
}

static bool is_buffer(const struct appsink_buffer *waiting, const GstBuffer *buffer)
{
	return waiting->address == buffer && waiting->pts == GST_BUFFER_PTS(buffer);
}

static struct appsink_buffer *find(GList *node, const GstBuffer *buffer, bool backwards)
{
	for (int i = 0; node && i < MAX_SEARCHED; i++, node = backwards ? node->prev : node->next) {
		if (is_buffer(node->data, buffer))
			return node->data;
	}
	return NULL;
}

static void look_for_sharers(struct traced_appsink *appsink, const GstBuffer *buffer)
{
	for (GList *node = appsinks.head; node; node = node->next) {
		struct traced_appsink *other = node->data;
		if (other != appsink && (is_buffer(&other->last_taken, buffer) ||
					 find(other->waiting.tail, buffer, true)))
			other->is_shared = appsink->is_shared = true;
	}
}

static void add(struct traced_appsink *appsink, GstBuffer *buffer)
{
	if (GST_MINI_OBJECT_REFCOUNT_VALUE(buffer) > 1)
		look_for_sharers(appsink, buffer);
	struct appsink_buffer *waiting = g_new(struct appsink_buffer, 1);
	*waiting = (struct appsink_buffer){
		{ waiting }, buffer, GST_BUFFER_PTS(buffer), gst_buffer_get_size(buffer)
	};
	appsink->bytes += waiting->bytes;
	g_queue_push_tail_link(&appsink->waiting, &waiting->node);
}

void appsink_offer(struct traced_pad *inlet, GstMiniObject *data)
{
	struct traced_element *element = inlet->element;
	g_autoptr(GstElement) object = g_weak_ref_get(&element->object);
	int64_t max_buffers = object ? probe_number(object, "max-buffers") : 0;
	GstBufferList *list = GST_IS_BUFFER(data) ? NULL : GST_BUFFER_LIST_CAST(data);
	unsigned count = list ? gst_buffer_list_length(list) : 1;
	/* A list that is handed over whole counts as one, and is known by its first member. */
	if (list && object && probe_number(object, "buffer-list") > 0)
		count = MIN(count, 1);

	g_mutex_lock(&lock);
	struct traced_appsink *appsink = element->appsink;
	if (!appsink) {
		appsink = element->appsink = g_new(struct traced_appsink, 1);
		*appsink = (struct traced_appsink){ { appsink }, element, inlet->id };
		g_queue_push_tail_link(&appsinks, &appsink->node);
	}
	appsink->max_buffers = MAX(max_buffers, 0);
	for (unsigned i = 0; i < count && !appsink->is_unseen; i++)
		add(appsink, list ? gst_buffer_list_get(list, i) : GST_BUFFER_CAST(data));
	g_mutex_unlock(&lock);
}

/* Returns how many buffers it has dropped since the last time. */
static unsigned settle(struct traced_appsink *appsink, bool is_leaky, int64_t now_ns)
{
	for (GList *node = appsink->waiting.tail; node; node = node->prev) {
		struct appsink_buffer *waiting = node->data;
		if (waiting->since_ns)
			break;
		waiting->since_ns = now_ns;
	}
	unsigned dropped = is_leaky ? appsink->skipped : 0;
	appsink->skipped = 0;
	for (; is_leaky && appsink->max_buffers && appsink->waiting.length > appsink->max_buffers;
	     dropped++)
		remove_oldest(appsink);
	record_level(appsink, now_ns);
	return dropped;
}

void appsink_offered(struct traced_pad *inlet, int64_t now_ns)
{
	struct traced_element *element = inlet->element;
	struct traced_appsink *appsink = element->appsink;
	g_mutex_lock(&lock);
	appsink->is_unseen |= appsink->is_shared || appsink->waiting.length > MAX_WAITING;
	bool is_unseen = appsink->is_unseen;
	unsigned dropped = is_unseen ? 0 : settle(appsink, element->flags & GSTREC_LEAKY, now_ns);
	g_mutex_unlock(&lock);
	probe_count_drops(element, dropped, GSTREC_DROPPED_FULL);
	if (is_unseen) {
		appsink_empty(element);
		graph_set_flags(element, GSTREC_TAKES_UNSEEN, GSTREC_TAKES_UNSEEN);
	}
}

static void record_take(struct traced_appsink *appsink, const struct appsink_buffer *taken)
{
	int64_t now_ns = bpt_now();
	for (; appsink->waiting.head != &taken->node; appsink->skipped++)
		remove_oldest(appsink);
	appsink->last_taken = *taken;
	if (appsink->element->tracers & GSTREC_QUEUELEVEL)
		RECORD(TAKE, now_ns, appsink->element->id,
		       taken->since_ns ? MAX(now_ns - taken->since_ns, 0) : 0);
	remove_oldest(appsink);
	record_level(appsink, now_ns);
}

void appsink_take(GstSample *sample)
{
	GstBufferList *list = gst_sample_get_buffer_list(sample);
	GstBuffer *buffer = list && gst_buffer_list_length(list) ? gst_buffer_list_get(list, 0)
								 : gst_sample_get_buffer(sample);
	if (!buffer)
		return;
	g_mutex_lock(&lock);
	for (GList *node = appsinks.head; node; node = node->next) {
		struct traced_appsink *appsink = node->data;
		struct appsink_buffer *taken = find(appsink->waiting.head, buffer, false);
		if (taken) {
			record_take(appsink, taken);
			break;
		}
	}
	g_mutex_unlock(&lock);
}

void appsink_empty(struct traced_element *element)
{
	if (!(element->flags & GSTREC_APPLICATION))
		return;
	g_mutex_lock(&lock);
	while (element->appsink && element->appsink->waiting.length)
		remove_oldest(element->appsink);
	g_mutex_unlock(&lock);
}

void appsink_forget(struct traced_element *element)
{
	if (!element->appsink)
		return;
	appsink_empty(element);
	g_mutex_lock(&lock);
	g_queue_unlink(&appsinks, &element->appsink->node);
	g_mutex_unlock(&lock);
	g_clear_pointer(&element->appsink, g_free);
}
