#include "measures/pipeline/crossings.h"

#include "base/search.h"

static int by_key_and_time(const void *a, const void *b)
{
	const struct crossing *left = a, *right = b;
	if (left->key != right->key)
		return left->key < right->key ? -1 : 1;
	return (left->at_ns > right->at_ns) - (left->at_ns < right->at_ns);
}

static struct error *add_transit(struct series *transits, struct crossing sent,
				 struct crossing received)
{
	if (transits->count && transits->readings[transits->count - 1].at_ns == received.at_ns)
		return NULL;
	return series_add(transits, received.at_ns, received.at_ns - sent.at_ns);
}

/* A packet that was sent more than once cannot be told from its copies, and is left out. */
static struct error *match_by_key(const struct pad *sender, const struct pad *receiver,
				  struct series *transits)
{
	size_t count = sender->crossing_count;
	AUTO_FREE struct crossing *sent = xreallocarray(NULL, count, sizeof(*sent));
	memcpy(sent, sender->crossings, count * sizeof(*sent));
	qsort(sent, count, sizeof(*sent), by_key_and_time);
	for (size_t i = 0; i < receiver->crossing_count; i++) {
		struct crossing received = receiver->crossings[i];
		size_t at = SEARCH_FIRST(each, 0, count, sent[each].key < received.key);
		bool is_known = at < count && sent[at].key == received.key &&
				sent[at].at_ns < received.at_ns;
		bool is_repeated = at + 1 < count && sent[at + 1].key == received.key &&
				   sent[at + 1].at_ns < received.at_ns;
		if (is_known && !is_repeated)
			TRY(add_transit(transits, sent[at], received));
	}
	return NULL;
}

/* The sink may have held it until it was due, by when the one before is only just being received.
 */
static int64_t left_ns(const struct pad *sender, size_t index)
{
	int64_t at_ns = sender->crossings[index].at_ns;
	bool is_last = index + 1 == sender->crossing_count;
	if (!sender->link || is_last)
		return at_ns;
	struct series waits =
		series_within(&sender->link->to->wait,
			      (struct window){ at_ns, sender->crossings[index + 1].at_ns });
	return waits.count ? sum_add(at_ns, waits.readings->value) : at_ns;
}

/*
 * Frames of a still picture look alike, but none is lost. So the receiver's are the sender's, some
 * fixed number further on. Nothing arrives before it is sent, and that limit is reached whenever
 * the receiver has caught up.
 */
static struct error *match_by_order(const struct pad *sender, const struct pad *receiver,
				    struct series *transits)
{
	const struct crossing *sent = sender->crossings, *received = receiver->crossings;
	int64_t offset = INT64_MAX, count = (int64_t)sender->crossing_count;
	for (int64_t i = 0, before = 0; i < (int64_t)receiver->crossing_count; i++) {
		while (before < count && left_ns(sender, before) < received[i].at_ns)
			before++;
		/* Once the sender's record has ended, more may have been sent than it shows. */
		if (before < count || offset == INT64_MAX)
			offset = MIN(offset, before - 1 - i);
	}
	for (int64_t i = MAX(-offset, 0);
	     i < (int64_t)receiver->crossing_count && i + offset < count; i++) {
		if (sent[i + offset].key != received[i].key ||
		    sent[i + offset].at_ns >= received[i].at_ns) {
			transits->count = 0;
			break;
		}
		TRY(add_transit(transits, sent[i + offset], received[i]));
	}
	return NULL;
}

struct error *crossings_match(const struct pad *sender, const struct pad *receiver,
			      struct series *transits)
{
	if (!sender->sends || receiver->sends || !sender->crossing_count ||
	    !receiver->crossing_count)
		return NULL;
	if (sender->crosses_in_order && receiver->crosses_in_order)
		TRY(match_by_order(sender, receiver, transits));
	return transits->count ? NULL : match_by_key(sender, receiver, transits);
}
