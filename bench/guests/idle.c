/* A protection domain that wakes and does nothing: what a wake-up costs in the kernel. */
#include <microkit.h>

#define INPUT_CAP 1
#define REPLY_CAP 4

/* It receives for itself, as the monitor does. libmicrokit's loop would add a search of the badge. */
void init(void)
{
    for (seL4_Word badge;;) seL4_Recv(INPUT_CAP, &badge, REPLY_CAP);
}

void notified(microkit_channel channel) {}
