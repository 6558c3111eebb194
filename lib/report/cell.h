/* One value of a result. The cell holds the raw number; its unit says how people read it. */
#pragma once

#include "base/strbuf.h"
#include "base/width.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum unit {
	UNIT_TEXT,
	UNIT_BOOL,	  /* yes, no */
	UNIT_COUNT,	  /* 300 */
	UNIT_NUMBER,	  /* 457.99; at least three significant digits */
	UNIT_NS,	  /* 1.5 µs, 20.0 ms */
	UNIT_CHROMEOS_NS, /* 1.5 uS, 20.0 mS: only for the tables that copy ChromiumOS's */
	UNIT_MOMENT,	  /* nanoseconds from an origin: 1.502341s, as range takes it */
	UNIT_BYTES,	  /* 1.5 MB */
	UNIT_PERCENT,	  /* the cell holds 12.5 for 12.5% */
	UNIT_RATIO,	  /* 0.50000, 12.50, 1200, and INF! for infinity */
};

enum cell_kind {
	CELL_NONE,    /* not measured: null in JSON, empty in CSV, "n/a" in text */
	CELL_OMITTED, /* does not apply: the same, but nothing at all in text */
	CELL_INTEGER,
	CELL_REAL,
	CELL_BOOL,
	CELL_TEXT,
};

struct cell {
	enum cell_kind kind;
	union {
		int64_t integer; /* also CELL_BOOL */
		double real;
		const char *text;
	};
};

static inline struct cell cell_none(void)
{
	return (struct cell){ .kind = CELL_NONE };
}

static inline struct cell cell_omitted(void)
{
	return (struct cell){ .kind = CELL_OMITTED };
}

static inline struct cell cell_int(int64_t value)
{
	return (struct cell){ .kind = CELL_INTEGER, .integer = value };
}

/* NaN is not measured. JSON and CSV have no infinity, and give it as not measured too. */
static inline struct cell cell_real(double value)
{
	return isnan(value) ? cell_none() : (struct cell){ .kind = CELL_REAL, .real = value };
}

static inline struct cell cell_bool(bool value)
{
	return (struct cell){ .kind = CELL_BOOL, .integer = value };
}

/* NULL is not measured. */
static inline struct cell cell_text(const char *text)
{
	return text ? (struct cell){ .kind = CELL_TEXT, .text = text } : cell_none();
}

static inline struct cell cell_if(bool measured, struct cell cell)
{
	return measured ? cell : cell_none();
}

static inline bool cell_is_blank(struct cell cell)
{
	return cell.kind <= CELL_OMITTED || (cell.kind == CELL_TEXT && !*cell.text);
}

static inline bool cell_is_number(struct cell cell)
{
	return cell.kind == CELL_INTEGER || cell.kind == CELL_REAL;
}

static inline double cell_number(struct cell cell)
{
	return cell.kind == CELL_REAL ? cell.real : (double)cell.integer;
}

/* Adds @cell as people read it, on one line, with control characters and bad UTF-8 as \xNN. */
void cell_add_readable(struct strbuf *buf, struct cell cell, enum unit unit);

/* Adds a number or a truth value, exactly, as JSON and CSV spell it. False for anything else. */
bool cell_add_raw(struct strbuf *buf, struct cell cell);

/* A number as tables show it, for use in a sentence. Lives to the end of the calling statement. */
struct quantity {
	char text[48];
};
struct quantity quantity_text(double value, enum unit unit);
#define MOMENT_TEXT(ns) (quantity_text((double)(ns), UNIT_MOMENT).text)
#define TIME_TEXT(ns) (quantity_text((double)(ns), UNIT_NS).text)

/* "1.02 s -> 1.06 s": times that lie close together get the digits that tell them apart. */
struct from_to {
	char text[2 * sizeof(struct quantity) + 4];
};
struct from_to from_to_text(double from, double to, enum unit unit);
#define TIMES_TEXT(from_ns, to_ns) (from_to_text((double)(from_ns), (double)(to_ns), UNIT_NS).text)
