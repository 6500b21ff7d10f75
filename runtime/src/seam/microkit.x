/* Follows the SDK's script. A protection domain never unwinds, so it needs no tables for that. */
SECTIONS
{
  /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
INCLUDE defmt.x
