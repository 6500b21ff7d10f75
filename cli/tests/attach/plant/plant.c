/* Three programs. Each numbered step of the source provokes one kind of finding. */
#include <microkit.h>

#include "gumbomon.h"

volatile uint32_t *uart;
struct {
    int step;
    gumbomon_sink_inputs inputs;
} *ports;

#if defined(IS_driver)

/* Declines now and then, as a full transmitter would. */
static bool send(uint8_t byte)
{
    static unsigned offers;
    if (++offers % 100 == 0) {
        return false;
    }
    *uart = byte;
    return true;
}

void init(void)
{
    static gumbomon_camera_inputs inputs;
    gumbomon_camera_initialized();
    gumbomon_camera_begin(&inputs);
    gumbomon_camera_end();
}

void notified(microkit_channel channel)
{
    if (channel == GUMBOMON_LOG_CHANNEL) {
        gumbomon_log_drain(send);
    }
}

#elif defined(IS_source)

static gumbomon_source_outputs out;

void init(void)
{
    gumbomon_source_initialized(&out);
    out.packet.value = (gumbomon_Packet_i){
        .short_ = -7, .stamp = -5000000000, .flags = { true, false, true }, .double_ = 0.5,
        .bytes = { 1, -2, 3, -4, 5 }, .ratio = -1.25f, .phase = gumbomon_Mode_Busy,
    };
    for (int step = 1;; step++) {
        seL4_Yield();
        gumbomon_source_begin();
        if (step == 9) {
            continue;
        }
        out.level = step == 5 ? -1 : 1;
        out.packet.present = step == 3 || step == 7;
        out.tick = !out.packet.present;
        if (step == 7) {
            *(volatile uint8_t *)&out.packet.value.flags[1] = 2;
        }
        gumbomon_source_end(&out);
        for (int burst = 0; step == 15 && burst < 100; burst++) {
            gumbomon_source_begin();
            gumbomon_source_end(&out);
        }
        /* The sink is then idle for seconds. */
        if (step <= 11 || step == 200) {
            ports->step = step;
            ports->inputs.level = step == 11 ? -3 : out.level;
            ports->inputs.packet.present = step == 3;
            ports->inputs.packet.value = out.packet.value;
            ports->inputs.tick = step != 3;
            microkit_notify(0);
        }
    }
}

void notified(microkit_channel channel) { }

#elif defined(IS_sink)

static gumbomon_sink_state state;

void init(void) { gumbomon_sink_initialized(&state); }

void notified(microkit_channel channel)
{
    gumbomon_sink_begin(&state, &ports->inputs);
    if (ports->step == 200) {
        __builtin_trap();
    }
    gumbomon_sink_end(&state);
}

#endif
