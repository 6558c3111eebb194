#include "base/text.h"
#include "report/render.h"

void markup_add_text(struct strbuf *buf, const char *text)
{
	STRBUF(printable);
	strbuf_add_printable(&printable, text);
	for (const char *at = strbuf_text(&printable); *at; at++) {
		size_t plain = strcspn(at, "<>&\"'\xef");
		if (plain) {
			strbuf_add(buf, at, plain);
			at += plain - 1;
		} else if (strchr("<>&\"'", *at)) {
			strbuf_addf(buf, "&#%d;", *at);
		} else if (text_after(at, "\xef\xbf\xbe") || text_after(at, "\xef\xbf\xbf")) {
			/* Well-formed UTF-8, but no characters to XML. */
			strbuf_adds(buf, "\ufffd");
			at += 2;
		} else {
			strbuf_addc(buf, *at);
		}
	}
}
