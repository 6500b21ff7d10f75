#pragma once

#include <stdint.h>

/* The axles that passed the counter at each end of the section in the last tenth of a second. */
struct axles {
    int32_t entered;
    int32_t left;
};
