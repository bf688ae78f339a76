/* One RAM from address 0: the program, then the stack. SPDX-License-Identifier: Apache-2.0 */
ENTRY(_start)
SECTIONS {
    . = 0;
    .text : { KEEP(*(.text.start)) *(.text*) *(.rodata* .srodata*) }
    .data : { *(.data* .sdata* .bss* .sbss*) }
    /* The image is loaded only with the bitstream, so a variable would keep its value through a reset. */
    ASSERT(SIZEOF(.data) == 0, "the demo must keep its variables on the stack")
    .stack (NOLOAD) : ALIGN(16) { . += 256; stack_top = .; }
    /DISCARD/ : { *(.eh_frame* .comment) }
}
