/* A protection domain that wakes and does nothing: what a wake-up costs in the kernel. */
#include <microkit.h>

void init(void) {}
void notified(microkit_channel channel) {}
