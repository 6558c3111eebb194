#include "onboard/gst-plugin/graph.h"

#include "onboard/gst-plugin/appsink.h"

#include <string.h>

#define MAX_CAPS_LENGTH 2000

static GQuark state_key;
static atomic_uint last_id;
atomic_uint graph_epoch = 1;

static GMutex lock; /* over both lists */
static GQueue elements, pads;

void graph_init(void)
{
	state_key = g_quark_from_static_string("boardprof-state");
}

static void enlist(GQueue *list, GList *node, void *state)
{
	node->data = state;
	g_mutex_lock(&lock);
	g_queue_push_tail_link(list, node);
	g_mutex_unlock(&lock);
}

static void delist(GQueue *list, GList *node)
{
	g_mutex_lock(&lock);
	g_queue_unlink(list, node);
	g_mutex_unlock(&lock);
}

void graph_each_element(void (*visit)(struct traced_element *element, void *data), void *data)
{
	g_mutex_lock(&lock);
	for (GList *node = elements.head; node; node = node->next)
		visit(node->data, data);
	g_mutex_unlock(&lock);
}

void graph_each_pad(void (*visit)(struct traced_pad *pad, void *data), void *data)
{
	g_mutex_lock(&lock);
	for (GList *node = pads.head; node; node = node->next)
		visit(node->data, data);
	g_mutex_unlock(&lock);
}

static void record_element_totals(struct traced_element *element, void *now_ns)
{
	if (element->kind == GSTREC_IS_BIN)
		return;
	RECORD_SAFELY(ELEMENT_TOTALS, *(int64_t *)now_ns, element->id, counter_get(&element->calls),
		      counter_get(&element->wall_ns), counter_get(&element->cpu_ns),
		      counter_get(&element->wait_ns), counter_get(&element->max_ns),
		      counter_get(&element->dropped), counter_get(&element->cpu_wait_ns));
}

static void record_pad_totals(struct traced_pad *pad, void *now_ns)
{
	if (!counter_get(&pad->last_ns))
		return;
	RECORD_SAFELY(PAD_TOTALS, *(int64_t *)now_ns, pad->id, counter_get(&pad->pushes),
		      counter_get(&pad->buffers), counter_get(&pad->bytes),
		      counter_get(&pad->unmatched), counter_get(&pad->first_ns),
		      counter_get(&pad->last_ns), counter_get(&pad->pulled));
}

void graph_record_totals(int64_t now_ns)
{
	graph_each_element(record_element_totals, &now_ns);
	graph_each_pad(record_pad_totals, &now_ns);
}

static void element_clear(void *state)
{
	struct traced_element *element = state;
	appsink_forget(element);
	if (element->node.data) {
		delist(&elements, &element->node);
		record_element_totals(element, &(int64_t){ bpt_now() });
	}
	for (GList *node; (node = g_queue_pop_head_link(&element->inputs));)
		g_free(node->data);
	g_mutex_clear(&element->lock);
	g_weak_ref_clear(&element->object);
	g_free(element->name);
}

static void element_release(void *element)
{
	g_atomic_rc_box_release_full(element, element_clear);
}

static void declare_element(struct traced_element *element, void *unused G_GNUC_UNUSED)
{
	RECORD_SAFELY(ELEMENT, bpt_now(), element->id, element->bin_id, element->kind,
		      element->flags, output_text(element->name), output_text(element->factory));
}

static bool is_a(GstElement *object, const char *type_name)
{
	GType type = g_type_from_name(type_name);
	return type && g_type_is_a(G_OBJECT_TYPE(object), type);
}

/* Sources that wait for another process or thread, and do not call themselves a network's. */
static bool is_receiver(GstElement *object, const char *role)
{
	static const char *const types[] = { "GstAppSrc", "GstShmSrc", "GstFdSrc", "GstUnixFdSrc" };
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
		if (is_a(object, types[i]))
			return true;
	}
	return strstr(role, "Network");
}

static void classify(struct traced_element *element, GstElement *object)
{
	const char *role = gst_element_get_metadata(object, GST_ELEMENT_METADATA_KLASS);
	role = role ? role : "";
	element->is_fifo = is_a(object, "GstQueue") || is_a(object, "GstQueue2") ||
			   is_a(object, "GstMultiQueue");
	element->is_jitter_buffer = is_a(object, "GstRtpJitterBuffer");
	if (GST_IS_BIN(object))
		element->kind = GSTREC_IS_BIN;
	else if (element->is_fifo || element->is_jitter_buffer || is_a(object, "GstDownloadBuffer"))
		element->kind = GSTREC_IS_QUEUE;
	else if (GST_OBJECT_FLAG_IS_SET(object, GST_ELEMENT_FLAG_SINK) ||
		 is_a(object, "GstBaseSink"))
		element->kind = GSTREC_IS_SINK;
	else if (GST_OBJECT_FLAG_IS_SET(object, GST_ELEMENT_FLAG_SOURCE) ||
		 is_a(object, "GstBaseSrc"))
		element->kind = GSTREC_IS_SOURCE;

	if (element->kind == GSTREC_IS_SOURCE && is_receiver(object, role))
		element->flags |= GSTREC_RECEIVES;
	if (is_a(object, "GstAppSrc") || is_a(object, "GstAppSink"))
		element->flags |= GSTREC_APPLICATION;
	element->is_transport = is_a(object, "GstMultiUDPSink") || is_a(object, "GstUDPSrc") ||
				is_a(object, "GstShmSink") || is_a(object, "GstShmSrc");
	element->is_aggregator = is_a(object, "GstAggregator");
	element->is_threaded = element->kind == GSTREC_IS_QUEUE || element->is_aggregator;
	element->is_muxer = strstr(role, "Muxer");
	element->is_demuxer = strstr(role, "Demux");
	element->is_compositor = is_a(object, "GstVideoAggregator");
	element->mixes = strstr(role, "Compositor") || strstr(role, "Mixer") ||
			 (strstr(role, "Audio") && !element->is_muxer);
	element->converts_rate = is_a(object, "GstVideoRate");
	element->numbers_frames = element->tracers & GSTREC_NUMERATOR &&
				  (settings_has_filter(GSTREC_NUMERATOR) ||
				   (strstr(role, "Decoder") && !strstr(role, "Audio")));
}

struct traced_element *graph_find_element(GstElement *object)
{
	return g_object_get_qdata(G_OBJECT(object), state_key);
}

struct traced_element *graph_element(GstElement *object)
{
	struct traced_element *element = graph_find_element(object);
	if (element)
		return element;
	GstObject *bin = GST_OBJECT_PARENT(object);
	GstElementFactory *factory = gst_element_get_factory(object);
	element = g_atomic_rc_box_new0(struct traced_element);
	element->bin_id = GST_IS_ELEMENT(bin) ? graph_element(GST_ELEMENT(bin))->id : 0;
	element->id = ++last_id;
	element->name = g_strdup(GST_OBJECT_NAME(object) ? GST_OBJECT_NAME(object) : "");
	element->factory =
		factory ? g_intern_string(GST_OBJECT_NAME(factory)) : G_OBJECT_TYPE_NAME(object);
	element->tracers = settings_tracers_for(element->name);
	element->playing_ns = NOT_PLAYING;
	g_weak_ref_init(&element->object, object);
	g_mutex_init(&element->lock);
	classify(element, object);

	if (!g_object_replace_qdata(G_OBJECT(object), state_key, NULL, element, element_release,
				    NULL)) {
		element_release(element); /* another thread was faster */
		return graph_find_element(object);
	}
	enlist(&elements, &element->node, element);
	declare_element(element, NULL);
	return element;
}

void graph_set_flags(struct traced_element *element, unsigned mask, unsigned flags)
{
	if ((element->flags & mask) == flags)
		return;
	g_mutex_lock(&element->lock);
	element->flags = (element->flags & ~mask) | flags;
	declare_element(element, NULL);
	g_mutex_unlock(&element->lock);
}

static void pad_clear(void *state)
{
	struct traced_pad *pad = state;
	if (pad->node.data) {
		delist(&pads, &pad->node);
		record_pad_totals(pad, &(int64_t){ bpt_now() });
	}
	element_release(pad->element);
	g_weak_ref_clear(&pad->object);
	g_free(pad->rtp);
	g_free(pad->name);
}

static void pad_release(struct traced_pad *pad)
{
	g_atomic_rc_box_release_full(pad, pad_clear);
}

/* Two pads can be each other's peer, so they let go as soon as their object has gone. */
static void pad_abandon(void *state)
{
	struct traced_pad *pad = state;
	graph_epoch++;
	if (pad->inlet_node.data) {
		g_mutex_lock(&pad->element->lock);
		g_queue_unlink(&pad->element->inlets, &pad->inlet_node);
		g_mutex_unlock(&pad->element->lock);
	}
	g_clear_pointer(&pad->peer, pad_release);
	pad_release(pad);
}

static void declare_pad(const struct traced_pad *pad)
{
	RECORD_SAFELY(PAD, bpt_now(), pad->id, pad->element->id, pad->is_src,
		      output_text(pad->name + strlen(pad->element->name) + 1));
}

static void add_inlet(struct traced_pad *pad)
{
	struct traced_element *element = pad->element;
	pad->inlet_node.data = pad;
	g_mutex_lock(&element->lock);
	g_queue_push_tail_link(&element->inlets, &pad->inlet_node);
	bool merges = element->inlets.length > 1 && element->kind == GSTREC_IS_OTHER;
	g_mutex_unlock(&element->lock);
	if (merges)
		graph_set_flags(element, GSTREC_MERGES, GSTREC_MERGES);
}

struct traced_pad *graph_pad(GstPad *object)
{
	struct traced_pad *pad = g_object_get_qdata(G_OBJECT(object), state_key);
	if (G_LIKELY(pad))
		return pad;
	GstObject *parent = GST_OBJECT_PARENT(object);
	if (GST_IS_PROXY_PAD(object) || !GST_IS_ELEMENT(parent))
		return NULL;
	pad = g_atomic_rc_box_new0(struct traced_pad);
	pad->element = g_atomic_rc_box_acquire(graph_element(GST_ELEMENT(parent)));
	pad->id = ++last_id;
	pad->is_src = GST_PAD_IS_SRC(object);
	pad->name = g_strconcat(pad->element->name, ":", GST_OBJECT_NAME(object), NULL);
	if (output_logs) {
		g_autofree char *label = g_strdup(pad->name);
		label[strlen(pad->element->name)] = '_';
		pad->label = g_intern_string(label);
	}
	g_weak_ref_init(&pad->object, object);
	gst_segment_init(&pad->segment, GST_FORMAT_UNDEFINED);

	if (!g_object_replace_qdata(G_OBJECT(object), state_key, NULL, pad, pad_abandon, NULL)) {
		pad_release(pad);
		return graph_pad(object);
	}
	enlist(&pads, &pad->node, pad);
	declare_pad(pad);
	if (!pad->is_src)
		add_inlet(pad);
	return pad;
}

/* Returns a reference, or NULL. */
static struct traced_pad *find_peer(GstPad *object)
{
	GstPad *peer = gst_pad_get_peer(object);
	while (peer && GST_IS_PROXY_PAD(peer)) {
		g_autoptr(GstPad) proxy = peer;
		g_autoptr(GstPad) other_side =
			GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(proxy)));
		peer = other_side ? gst_pad_get_peer(other_side) : NULL;
	}
	if (!peer)
		return NULL;
	struct traced_pad *found = graph_pad(peer);
	if (found)
		g_atomic_rc_box_acquire(found);
	gst_object_unref(peer);
	return found;
}

static void declare_link(struct traced_pad *pad, struct traced_pad *peer)
{
	struct traced_pad *src = pad->is_src ? pad : peer, *sink = pad->is_src ? peer : pad;
	src->linked_id = sink->id;
	RECORD_SAFELY(LINK, bpt_now(), src->id, sink->id);
}

static void declare_pad_again(struct traced_pad *pad, void *unused G_GNUC_UNUSED)
{
	declare_pad(pad);
	if (pad->linked_id)
		RECORD_SAFELY(LINK, bpt_now(), pad->id, pad->linked_id);
	if (pad->caps_text)
		RECORD_SAFELY(CAPS, bpt_now(), pad->id, pad->caps_text);
}

void graph_declare_again(void)
{
	graph_each_element(declare_element, NULL);
	graph_each_pad(declare_pad_again, NULL);
}

/* A link carries buffers before the hook tells of it, so the epoch alone may be behind. */
struct traced_pad *graph_peer(struct traced_pad *pad, GstPad *object)
{
	unsigned epoch = graph_epoch;
	const void *linked = g_atomic_pointer_get(&GST_PAD_PEER(object));
	if (G_LIKELY(pad->peer && pad->peer_epoch == epoch && pad->linked == linked))
		return pad->peer;
	struct traced_pad *before = pad->peer;
	pad->peer = find_peer(object);
	pad->linked = linked;
	pad->peer_epoch = epoch;
	if (pad->peer && pad->peer != before)
		declare_link(pad, pad->peer);
	if (before)
		pad_release(before);
	return pad->peer;
}

void graph_links_changed(void)
{
	graph_epoch++;
}

static gboolean declare_pad_and_link(GstElement *element G_GNUC_UNUSED, GstPad *object,
				     void *data G_GNUC_UNUSED)
{
	struct traced_pad *pad = graph_pad(object), *peer = pad ? find_peer(object) : NULL;
	if (peer) {
		if (!counter_get(&pad->last_ns))
			declare_link(pad, peer);
		pad_release(peer);
	}
	return TRUE;
}

void graph_declare_pads(GstElement *object)
{
	gst_element_foreach_src_pad(object, declare_pad_and_link, NULL);
}

static gboolean is_brief(GQuark name G_GNUC_UNUSED, GValue *value, void *data G_GNUC_UNUSED)
{
	return !GST_VALUE_HOLDS_BUFFER(value) &&
	       !(GST_VALUE_HOLDS_ARRAY(value) && gst_value_array_get_size(value) &&
		 GST_VALUE_HOLDS_BUFFER(gst_value_array_get_value(value, 0)));
}

void graph_set_caps(struct traced_pad *pad, const GstCaps *caps)
{
	g_autoptr(GstCaps) copy = gst_caps_copy(caps);
	pad->width = pad->height = 0;
	if (gst_caps_get_size(copy)) {
		GstStructure *format = gst_caps_get_structure(copy, 0);
		pad->is_rtp = gst_structure_has_name(format, "application/x-rtp");
		gst_structure_get_int(format, "width", &pad->width);
		gst_structure_get_int(format, "height", &pad->height);
		gst_structure_filter_and_map_in_place(format, is_brief, NULL);
	}
	g_autofree char *text = gst_caps_to_string(copy);
	if (strlen(text) > MAX_CAPS_LENGTH)
		memcpy(text + MAX_CAPS_LENGTH - 3, "...", 4);
	pad->caps_text = output_text(text);
	RECORD_SAFELY(CAPS, bpt_now(), pad->id, pad->caps_text);
}
