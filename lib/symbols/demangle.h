/* Names as their authors wrote them. */
#pragma once

/*
 * A symbol of C++ or Rust without parameters or hash, as perf shows it, so that overloads are one
 * function. Any symbol loses its version, and keeps "@plt". The caller frees it.
 */
char *symbol_demangle(const char *symbol);
