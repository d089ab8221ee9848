.macro embed name, file
    .globl \name
    .hidden \name
\name:
    .incbin "\file"
    .byte 0
.endm

    .section .rodata
embed profile_schema, profile/schema.sql
embed profile_bounds_schema, profile/bounds.sql

    .section .note.GNU-stack, "", @progbits
