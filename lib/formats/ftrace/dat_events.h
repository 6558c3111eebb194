/* The records of a trace.dat, decoded by the event formats that the file carries. */
#pragma once

#include "formats/ftrace/dat_cursor.h"
#include "formats/ftrace/recorder.h"

struct dat_field {
	uint32_t offset, size; /* the size is 0 if there is no such field */
	bool indirect;	       /* it holds the length and the offset of the value */
};

/* Looks @name up in the text of a format file. */
struct dat_field dat_field_find(const char *format, const char *name);

struct dat_events *dat_events_create(bool big_endian);
void dat_events_destroy(struct dat_events *events);
DEFINE_AUTO(dat_events)

/* Takes in one format file. If a scheduler event lacks a field, @cursor gets the error. */
void dat_events_learn(struct dat_events *events, const char *format, struct dat_cursor *cursor);

struct dat_record {
	const uint8_t *data;
	size_t length;
	int64_t ns;
	uint16_t cpu;
};

/* Sets *@fault, and adds nothing, if the record cannot be what it claims. */
MUST_CHECK struct error *dat_events_add(struct dat_events *events, const struct dat_record *record,
					struct recorder *recorder, const char **fault);

/* Of records that could not be decoded. */
MUST_CHECK struct error *dat_events_conclude(const struct dat_events *events,
					     struct recorder *recorder);
