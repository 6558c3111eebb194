/* Upper tails of the normal distribution and of Student's t, and their inverses. */
#pragma once

/* The chance of a value above @z or @t. @freedom need not be whole; infinite, t is normal. */
double normal_tail(double z);
double student_tail(double t, double freedom);

/* The value that is exceeded with @chance, which is at most a half. */
double normal_quantile(double chance);
double student_quantile(double chance, double freedom);
