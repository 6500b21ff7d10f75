/* Takes the clock's place, below the dispatcher's priority, so that its notification returns only
 * when the whole frame is over. It prints its readings once the log has ended.
 *
 * The benchmark defines FRAMES, TICK (the dispatcher's channel), UART, PEEK and PEEK_WORDS. */
#include <microkit.h>

/* Time for the monitor's last heartbeat, behind any backlog. */
#define SPARE_FRAMES 8

static seL4_Word costs[FRAMES], peeked[FRAMES];

/* The counter ticks once in 16 instructions, so 16 readings in a row add up to an exact count. */
static inline seL4_Word instructions(void)
{
    seL4_Word sum;
    __asm__ volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n mrs x\\n, cntpct_el0\n .endr\n"
                     ".irp n,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n add x0, x0, x\\n\n .endr\n"
                     "mov %0, x0"
                     : "=r"(sum)
                     :
                     : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12",
                       "x13", "x14", "x15", "memory");
    return sum;
}

static void print(const char *text)
{
    while (*text) *(volatile unsigned *)UART = *text++;
}

static void print_line(const char *name, const seL4_Word *numbers, int count)
{
    print(name);
    for (int index = 0; index < count; index++) {
        char digits[22] = {0}, *first = digits + 21;
        seL4_Word rest = numbers[index];
        do *--first = '0' + rest % 10; while (rest /= 10);
        *--first = ' ';
        print(first);
    }
    print("\n");
}

/* A budget that was spent in parts comes back in parts, so one yield may not last a period. */
static void sleep_until(seL4_Word time)
{
    do seL4_Yield(); while (instructions() < time);
}

void init(void)
{
    volatile const unsigned *peek = (volatile const unsigned *)PEEK;
    seL4_Word first = instructions();
    for (int frame = 0; frame < FRAMES + SPARE_FRAMES; frame++) {
        sleep_until(first + (frame + 1) * FRAME_NS);
        seL4_Word start = instructions();
        microkit_notify(TICK);
        seL4_Word cost = instructions() - start;
        if (frame < FRAMES) {
            costs[frame] = cost;
            peeked[frame] = PEEK_WORDS ? peek[0] : 0;
        }
    }
    seL4_Word untouched = 0;
    while (untouched < PEEK_WORDS && !peek[untouched]) untouched++;
    print_line("\nstopwatch costs", costs, FRAMES);
    print_line("stopwatch peeked", peeked, FRAMES);
    print_line("stopwatch untouched", &untouched, 1);
    print("stopwatch end\n");
    /* The host reads up to a zero, as for a frame. */
    *(volatile unsigned *)UART = 0;
}

void notified(microkit_channel channel) {}
