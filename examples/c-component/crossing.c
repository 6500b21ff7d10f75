/* Keeps the barrier of a level crossing down while there is an axle in the section. */
#include <microkit.h>

#include "axles.h"
#include "gumbomon.h"

enum barrier { UP, DOWN };

volatile struct axles *axles_in;
volatile uint32_t *barrier_out;

/* The planted bug: a train of 256 axles counts as none. */
static uint8_t inside;

void init(void)
{
    inside = 0;
    *barrier_out = UP;
    gumbomon_crossing_initialized(&(gumbomon_crossing_state){ inside }, &(gumbomon_crossing_outputs){ *barrier_out });
}

void notified(microkit_channel channel)
{
    struct axles now = *axles_in;
    gumbomon_crossing_begin(&(gumbomon_crossing_state){ inside }, &(gumbomon_crossing_inputs){ now.entered, now.left });
    inside += now.entered - now.left;
    *barrier_out = inside > 0 ? DOWN : UP;
    gumbomon_crossing_end(&(gumbomon_crossing_state){ inside }, &(gumbomon_crossing_outputs){ *barrier_out });
}
