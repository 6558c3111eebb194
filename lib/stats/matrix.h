/* Small dense matrices, stored by rows. */
#pragma once

#include <stddef.h>

/* Replaces @right, of @size rows and @columns, by the X of @square X = @right. Spoils @square. */
void matrix_solve(double *square, size_t size, double *right, size_t columns);

/* The product of two square ones, as a new one. */
double *matrix_product(const double *left, const double *right, size_t size);
