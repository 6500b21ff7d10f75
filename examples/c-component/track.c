/* Stands in for the axle counters: a railcar, an express and a freight train pass, over and over. */
#include <microkit.h>

#include "axles.h"
#include "gumbomon.h"

#define CROSSING 0
#define AXLES_PER_TICK 8
/* How long an axle takes from one counter to the other, and how long the line then stays empty. */
#define TICKS_INSIDE 40
#define TICKS_BETWEEN 10

volatile struct axles *axles_out;

static const int32_t trains[] = { 8, 48, 256 };

/* How many of a train's axles pass a counter, this many ticks after the first did. */
static int32_t passing(int32_t train, int32_t tick)
{
    return tick >= 0 && tick * AXLES_PER_TICK < train ? AXLES_PER_TICK : 0;
}

void init(void)
{
    gumbomon_track_initialized(&(gumbomon_track_outputs){ .entered = 0, .left = 0 });
    for (unsigned next = 0;; next++) {
        int32_t train = trains[next % (sizeof trains / sizeof *trains)];
        for (int32_t tick = 0; tick < train / AXLES_PER_TICK + TICKS_INSIDE + TICKS_BETWEEN; tick++) {
            seL4_Yield();
            gumbomon_track_begin();
            struct axles now = { passing(train, tick), passing(train, tick - TICKS_INSIDE) };
            *axles_out = now;
            gumbomon_track_end(&(gumbomon_track_outputs){ .entered = now.entered, .left = now.left });
            microkit_notify(CROSSING);
        }
    }
}

void notified(microkit_channel channel) { }
