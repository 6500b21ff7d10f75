/* Microkit maps whole pages, so each segment starts on one. */
SECTIONS
{
    . = 0x200000;
    .text : { *(.text .text.*) }

    . = ALIGN(0x1000);
    .rodata : { *(.rodata .rodata.*) }
    .eh_frame_hdr : { *(.eh_frame_hdr) }
    .eh_frame : { *(.eh_frame) }

    . = ALIGN(0x1000);
    .data : { *(.data .data.* .got) }
    .bss : { *(.bss .bss.*) }
}
