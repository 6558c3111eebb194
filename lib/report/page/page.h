/* The parts of the HTML page. Each takes about @budget bytes at most, and says what it left out. */
#pragma once

#include "report/render.h"

void page_add_table(struct strbuf *buf, const struct table *table, size_t budget);
void page_add_chart(struct strbuf *buf, const struct plot *plot, size_t budget);
void page_add_flame(struct strbuf *buf, const struct flame *flame, size_t budget);
/* Adds the style and the script of flame graphs, if @report has any. They need the page's own. */
void page_add_flame_script(struct strbuf *buf, const struct report *report);

/* Escapes @text, cut to @width characters. */
void page_add_text(struct strbuf *buf, const char *text, size_t width);
#define PAGE_NAME_WIDTH 300
