/* Gives defmt's strings the small addresses that it uses as their numbers. defmt's own script would
 * replace the linker's layout, and move the program to address 0. */
SECTIONS
{
  .defmt 1 (INFO) : { . = 1; *(.defmt.prim.*) *(.defmt.*) KEEP(*(.defmt.end .defmt.end.*)) }
}
INSERT AFTER .comment;
