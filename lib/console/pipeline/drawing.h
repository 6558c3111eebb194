/* A pipeline as a picture: its elements coloured by how busy they are, its links with their caps.
 */
#pragma once

#include "measures/pipeline/loads.h"

struct pipeline_drawing {
	const struct pipeline *shape; /* whose elements and links are drawn */
	/* The figures, matched by name: the shape may come from another file. */
	const struct view *view;
	const struct load **loads;	  /* by the shape's element; NULL where there is no match */
	const struct element *bottleneck; /* of the view; may be NULL */
	const struct element **order;	  /* of the flow, up to a NULL; no bins */
	size_t count, matched;
};

struct pipeline_drawing drawing_of(const struct pipeline *shape, const struct view *view,
				   const struct loads *loads, const struct element *bottleneck);
void drawing_deinit(struct pipeline_drawing *drawing);

void drawing_add_dot(const struct pipeline_drawing *drawing, struct strbuf *dot);

/* An element a line, branches indented: as text, and as a picture that needs no layout. */
void drawing_add_outline(const struct pipeline_drawing *drawing, struct strbuf *text);
void drawing_add_outline_svg(const struct pipeline_drawing *drawing, struct strbuf *svg);

/* For the two files that draw. */
const char *drawing_fill(const struct pipeline_drawing *drawing, const struct element *element);
bool drawing_blames(const struct pipeline_drawing *drawing, const struct element *element);
void drawing_add_cost(const struct pipeline_drawing *drawing, const struct element *element,
		      const char *separator, struct strbuf *text);
double drawing_rate(const struct pipeline_drawing *drawing, const struct pad *pad);

/* "video/x-raw I420 320x240 30/1", or nothing if the element's input has the same. */
void pad_add_new_caps(const struct pad *pad, const char *separator, struct strbuf *text);
