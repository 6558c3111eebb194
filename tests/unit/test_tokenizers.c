/*
 * Every tokenizer that this processor can run must give the portable one's batch, on rows of all
 * shapes and on damaged ones. Needs only the C library, so that it also runs in an emulator.
 */
#include "base/strbuf.h"
#include "formats/apitrace/tokenize.h"

#include "seeded.h"

#include <stdio.h>
#include <string.h>

#define ROUNDS 150
#define LINES 400

static uint64_t seed = 1;

static uint64_t below(uint64_t limit)
{
	return seeded_below(&seed, limit);
}

static void add_number(struct strbuf *text, unsigned usual_digits)
{
	bool odd = !below(40);
	if (odd && below(2))
		strbuf_addc(text, '-');
	for (uint64_t digits = 1 + below(odd ? 21 : usual_digits); digits; digits--)
		strbuf_addc(text, (char)('0' + below(10)));
	strbuf_addc(text, ' ');
}

static void add_row(struct strbuf *text)
{
	static const char *const endings[] = { "\n", "\n", "\n", " \n", "\r\n", " \r\n", "  \n" };
	strbuf_adds(text, "call ");
	add_number(text, 10);
	/* The numbers of a short row fit one vector, and go another way. */
	for (unsigned i = 0, digits = below(2) ? 16 : 8; i < 4; i++)
		add_number(text, digits);
	if (below(20))
		strbuf_adds(text, "0 0 0 0 ");
	else
		for (int i = 0; i < 4; i++)
			add_number(text, 3);
	if (below(2))
		strbuf_adds(text, below(2) ? "0 " : "-1 ");
	else
		add_number(text, 10);
	add_number(text, below(2) ? 1 : 10);
	/* Many names that differ in one place only. */
	for (uint64_t length = 1 + below(70), odd = below(length); length--;)
		strbuf_addc(text, (char)(length == odd ? '!' + below(220) : 'g'));
	strbuf_adds(text, endings[below(ARRAY_SIZE(endings))]);
}

static void make_text(struct strbuf *text, unsigned damage)
{
	static const char *const others[] = { "frame_end\n", "frame_end\r\n", "frame_ends\n",
					      "\n",	     "call \n",	      "call 1 2\n" };
	static const char awkward[] = " \t\n\r-/:09\033\x80\xff";
	for (int line = 0; line < LINES; line++) {
		if (below(8))
			add_row(text);
		else
			strbuf_adds(text, others[below(ARRAY_SIZE(others))]);
	}
	while (damage--)
		text->data[below(text->length - 1)] = awkward[below(sizeof(awkward))];
}

static bool same_row(const struct batch *a, const struct batch *b, size_t index)
{
	const struct apitrace_row *x = &a->rows[index], *y = &b->rows[index];
	return memcmp(x->values, y->values, sizeof(x->values)) == 0 && x->number == y->number &&
	       x->program == y->program && x->merged == y->merged &&
	       strcmp(names_text(&a->names, x->name), names_text(&b->names, y->name)) == 0;
}

static bool same_batch(const struct batch *a, const struct batch *b)
{
	if (a->row_count != b->row_count || a->mark_count != b->mark_count)
		return false;
	for (size_t i = 0; i < a->row_count; i++)
		if (!same_row(a, b, i))
			return false;
	for (size_t i = 0; i < a->mark_count; i++) {
		const struct batch_mark *x = &a->marks[i], *y = &b->marks[i];
		if (x->rows_before != y->rows_before || x->begin != y->begin || x->end != y->end ||
		    x->is_frame_end != y->is_frame_end)
			return false;
	}
	return true;
}

/* What lies around the text looks like more of it, and a sanitizer guards what lies beyond. */
static char *padded_copy(const char *text, size_t length)
{
	char *copy = xcalloc(length + 2 * TOKENIZE_PADDING, 1);
	for (size_t at = 0; at < length + 2 * TOKENIZE_PADDING; at++)
		copy[at] = "7 77\n"[below(5)];
	memcpy(copy + TOKENIZE_PADDING, text, length);
	return copy;
}

/* Equality alone would also hold for vector code that left every row to the portable path. */
static bool takes_ordinary_row(const struct apitrace_tokenizer *tokenizer)
{
	static const char row[] =
		"call 7935 1234567890123456 10219 611014982 94197 0 0 0 0 -1 12 glClear \n";
	AUTO_FREE char *copy = padded_copy(row, strlen(row));
	const char *text = copy + TOKENIZE_PADDING;
	CLEANUP(batch_deinit) struct batch batch = { 0 };
	batch_tokenize(&batch, tokenizer, text, strlen(row));
	batch.row_count = 0;
	tokenizer->add_rows(&batch, text, text + strlen(row));
	return batch.row_count == 1 && batch.rows->gpu_start == 1234567890123456 &&
	       batch.rows->cpu_ns == 94197 && batch.rows->pixels == -1 && batch.rows->program == 12;
}

static bool agrees(const struct apitrace_tokenizer *tokenizer,
		   const struct apitrace_tokenizer *portable)
{
	CLEANUP(batch_deinit) struct batch got = { 0 };
	CLEANUP(batch_deinit) struct batch expected = { 0 };
	for (unsigned round = 0; round < ROUNDS; round++) {
		STRBUF(text);
		make_text(&text, round % 3 * 100);
		AUTO_FREE char *copy = padded_copy(text.data, text.length);
		batch_tokenize(&got, tokenizer, copy + TOKENIZE_PADDING, text.length);
		batch_tokenize(&expected, portable, copy + TOKENIZE_PADDING, text.length);
		if (expected.row_count < LINES / 8 || !same_batch(&got, &expected))
			return false;
	}
	return true;
}

int main(void)
{
	size_t last = 0;
	while (apitrace_tokenizer_at(last + 1))
		last++;
	int status = 0;
	for (size_t i = 0; i < last; i++) {
		const struct apitrace_tokenizer *tokenizer = apitrace_tokenizer_at(i);
		bool good = takes_ordinary_row(tokenizer) &&
			    agrees(tokenizer, apitrace_tokenizer_at(last));
		printf("%s %s\n", tokenizer->name, good ? "agrees" : "differs");
		status |= !good;
	}
	return status;
}
