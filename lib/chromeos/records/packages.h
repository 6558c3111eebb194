/* The installed packages of a SoftwareConfig: dpkg's, Gentoo's, then rpm's, apk's, opkg's and
 * pacman's. */
#pragma once

#include "device/probe.h"
#include "io/jsonfile.h"

/* Adds the part of a probe's script that finds them. A NULL @gentoo_db is the usual place. */
void packages_add_script(struct strbuf *script, const char *gentoo_db);

/* Adds what that found to @record. The findings are used up. */
void packages_add_to_record(const struct findings *findings, struct json_object *record);
