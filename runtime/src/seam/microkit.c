/* The parts of libmicrokit and libsel4 that are inline C, as functions that Rust can call. */
#include <microkit.h>

/* libmicrokit's event loop keeps these to itself. Our loops block where they choose, and the
 * dispatcher has to poll for faults, so they receive for themselves. */
#define INPUT_CAP 1
#define REPLY_CAP 4

extern char _start[];

void seam_notify(microkit_channel channel) { microkit_notify(channel); }
void seam_yield(void) { seL4_Yield(); }
void seam_stop(microkit_child child) { microkit_pd_stop(child); }
void seam_resume(microkit_child child) { microkit_pd_resume(child); }

/* Every program is linked with the same script, so a child starts where its parent does. */
void seam_restart(microkit_child child) { microkit_pd_restart(child, (seL4_Word)_start); }

seL4_Word seam_wait(void)
{
    seL4_Word badge;
    seL4_Recv(INPUT_CAP, &badge, REPLY_CAP);
    return badge;
}

/* Gives a badge, or 0 if `block` is false and nothing waits. For a fault, `place` gets the
 * program counter and the address. */
seL4_Word seam_receive(seL4_Bool block, seL4_Word place[2])
{
    seL4_Word badge = 0;
    microkit_msginfo info = block ? seL4_Recv(INPUT_CAP, &badge, REPLY_CAP) : seL4_NBRecv(INPUT_CAP, &badge, REPLY_CAP);
    seL4_Word label = microkit_msginfo_get_label(info);
    place[0] = microkit_mr_get(label == seL4_Fault_UnknownSyscall ? seL4_UnknownSyscall_FaultIP : 0);
    place[1] = label == seL4_Fault_VMFault ? microkit_mr_get(seL4_VMFault_Addr) : place[0];
    return badge;
}
