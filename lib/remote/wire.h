/*
 * SSH's encoding of keys, certificates and messages (RFC 4251, section 5). A read past the end
 * yields nothing and marks the reader, so a parser checks once, when it is done.
 */
#pragma once

#include "base/strbuf.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Bytes that belong to someone else. */
struct wire {
	const unsigned char *at;
	size_t length;
	bool is_cut_short;
};

static inline struct wire wire_of(const struct strbuf *bytes)
{
	return (struct wire){ (const unsigned char *)strbuf_text(bytes), bytes->length };
}

static inline struct wire wire_of_text(const char *text)
{
	return (struct wire){ (const unsigned char *)text, strlen(text) };
}

static inline struct wire wire_take(struct wire *wire, size_t length)
{
	if (length > wire->length) {
		wire->is_cut_short = true;
		length = wire->length = 0;
	}
	struct wire taken = { wire->at, length };
	wire->at += length;
	wire->length -= length;
	return taken;
}

static inline uint64_t wire_take_number(struct wire *wire, size_t bytes)
{
	struct wire taken = wire_take(wire, bytes);
	uint64_t number = 0;
	for (size_t i = 0; i < taken.length; i++)
		number = number << 8 | taken.at[i];
	return number;
}

static inline struct wire wire_take_string(struct wire *wire)
{
	return wire_take(wire, wire_take_number(wire, 4));
}

static inline bool wire_equals(struct wire a, struct wire b)
{
	return a.length == b.length && (!a.length || !memcmp(a.at, b.at, a.length));
}

static inline bool wire_is(struct wire wire, const char *text)
{
	return wire_equals(wire, wire_of_text(text));
}

static inline void wire_add(struct strbuf *out, struct wire bytes)
{
	strbuf_add(out, (const char *)bytes.at, bytes.length);
}

static inline void wire_add_u32(struct strbuf *out, uint32_t number)
{
	for (int shift = 24; shift >= 0; shift -= 8)
		strbuf_addc(out, (char)(number >> shift));
}

static inline void wire_add_string(struct strbuf *out, struct wire string)
{
	wire_add_u32(out, string.length);
	wire_add(out, string);
}
