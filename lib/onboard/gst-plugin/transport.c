#include "onboard/gst-plugin/transport.h"

#define SAMPLE_BYTES 48
#define RTP_HEADER_BYTES 12
#define MAX_STREAMS 16

/* As in RFC 3550: beyond these, the sender has started anew. */
#define MAX_DROPOUT 3000
#define MAX_MISORDER 1024

struct rtp_streams {
	unsigned count;
	struct rtp_stream {
		uint32_t ssrc;
		uint16_t highest;
		bool is_missing[MAX_MISORDER]; /* by sequence number, for those up to the highest */
	} items[];
};

static unsigned count_members(GstMiniObject *data)
{
	return GST_IS_BUFFER(data) ? 1 : gst_buffer_list_length(GST_BUFFER_LIST_CAST(data));
}

static GstBuffer *member_at(GstMiniObject *data, unsigned index)
{
	return GST_IS_BUFFER(data) ? GST_BUFFER_CAST(data)
				   : gst_buffer_list_get(GST_BUFFER_LIST_CAST(data), index);
}

/* FNV-1a. The start has a packet's header, and the middle and the end tell pictures apart. */
static uint64_t key_of(GstBuffer *buffer, unsigned channel)
{
	uint8_t bytes[3 * SAMPLE_BYTES];
	size_t size = gst_buffer_get_size(buffer);
	size_t count = gst_buffer_extract(buffer, 0, bytes, SAMPLE_BYTES);
	count += gst_buffer_extract(buffer, size / 2, bytes + count, SAMPLE_BYTES);
	count += gst_buffer_extract(buffer, size - MIN(size, SAMPLE_BYTES), bytes + count,
				    SAMPLE_BYTES);
	uint64_t hash = UINT64_C(0xcbf29ce484222325) ^ ((uint64_t)channel << 32) ^ size;
	for (size_t i = 0; i < count; i++)
		hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
	return hash >> 8;
}

static void record_crossings(const struct traced_pad *pad, const struct traced_element *transport,
			     GstMiniObject *data, unsigned flags, int64_t now_ns)
{
	unsigned channel = transport->channel;
	for (unsigned i = 0; settings.tracers & GSTREC_INTERLATENCY && i < count_members(data); i++)
		RECORD(CROSSING, now_ns, pad->id, flags | (channel ? GSTREC_IN_ORDER : 0),
		       key_of(member_at(data, i), channel));
}

void transport_leave(const struct traced_pad *pad, const struct traced_element *sink,
		     GstMiniObject *data, int64_t now_ns)
{
	record_crossings(pad, sink, data, GSTREC_LEAVES, now_ns);
}

/* NULL for a stream's first packet. */
static struct rtp_stream *find_stream(struct traced_pad *pad, uint32_t ssrc, uint16_t number)
{
	unsigned count = pad->rtp ? pad->rtp->count : 0;
	for (unsigned i = 0; i < count; i++) {
		if (pad->rtp->items[i].ssrc == ssrc)
			return &pad->rtp->items[i];
	}
	if (count < MAX_STREAMS) {
		pad->rtp = g_realloc(pad->rtp,
				     sizeof(*pad->rtp) + (count + 1) * sizeof(*pad->rtp->items));
		pad->rtp->count = count + 1;
	}
	pad->rtp->items[count < MAX_STREAMS ? count : ssrc % MAX_STREAMS] =
		(struct rtp_stream){ ssrc, number };
	return NULL;
}

/* By how many the packets that are missing have changed. */
static int count_missing(struct rtp_stream *stream, uint16_t number)
{
	uint16_t ahead = number - stream->highest, behind = stream->highest - number;
	if (behind < MAX_MISORDER) {
		bool was_missing = stream->is_missing[number % MAX_MISORDER];
		stream->is_missing[number % MAX_MISORDER] = false;
		return -(int)was_missing;
	}
	if (ahead > MAX_DROPOUT) {
		*stream = (struct rtp_stream){ stream->ssrc, number };
		return 0;
	}
	while (++stream->highest != number)
		stream->is_missing[stream->highest % MAX_MISORDER] = true;
	stream->is_missing[number % MAX_MISORDER] = false;
	return ahead - 1;
}

static void check_sequence(struct traced_pad *pad, GstBuffer *packet, int64_t now_ns)
{
	uint8_t header[RTP_HEADER_BYTES];
	if (gst_buffer_extract(packet, 0, header, sizeof(header)) < sizeof(header))
		return;
	/* RTCP may share the port, with what would be these payload types (RFC 5761). */
	unsigned version = header[0] >> 6, type = header[1] & 127;
	if (version != 2 || (type >= 64 && type < 96))
		return;
	uint16_t number = GST_READ_UINT16_BE(header + 2);
	struct rtp_stream *stream = find_stream(pad, GST_READ_UINT32_BE(header + 8), number);
	int64_t missing = stream ? count_missing(stream, number) : 0;
	if (missing)
		RECORD(LOSS, now_ns, pad->element->id, missing);
}

void transport_enter(struct traced_pad *pad, GstMiniObject *data, int64_t now_ns)
{
	const struct traced_element *element = pad->element;
	/* What an element makes of its inputs has not come from outside, even if it is unmatched.
	 */
	if (element->kind != GSTREC_IS_SOURCE && (element->is_fed || element->pulls))
		return;
	record_crossings(pad, element, data, 0, now_ns);
	bool counts = pad->is_rtp && element->tracers & GSTREC_BUFFERDROP;
	for (unsigned i = 0; counts && i < count_members(data); i++)
		check_sequence(pad, member_at(data, i), now_ns);
}
