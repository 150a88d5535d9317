/* SPDX-License-Identifier: Apache-2.0 */
/* Gives each class of the monitor's data (see state.h) pages of its own. */
SECTIONS
{
    . = ALIGN(4096);
    HIDDEN(kw_guarded_start = ADDR(.data));
    HIDDEN(kw_guarded_end = .);
    .kw_fixed (NOLOAD) : ALIGN(4096) { *(.kw_fixed) }
    .kw_plain (NOLOAD) : ALIGN(4096) { *(.kw_plain) }
    /* Address space for stubs, within a jump's reach of the gates. */
    .kw_stubs (NOLOAD) : ALIGN(4096)
    {
        HIDDEN(kw_stubs_start = .);
        . += 4M;
        HIDDEN(kw_stubs_end = .);
    }
    ASSERT(ADDR(.data) % 4096 == 0, "guarded data shares a page with what ld.so reads")
}
INSERT AFTER .bss;
