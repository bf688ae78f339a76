/* PicoRV32 starts here. SPDX-License-Identifier: Apache-2.0 */
    .section .text.start, "ax"
    .global _start
_start:
    la sp, stack_top
    j main
