// The SQL files, as C strings.
.macro string_start name
    .globl \name
    .hidden \name
\name:
.endm

    .section .rodata
string_start profile_schema
    .incbin "profile/schema.sql"
    .incbin "profile/stand_ins.sql"
    .byte 0

string_start profile_bounds_schema
    .incbin "profile/bounds.sql"
    .byte 0

string_start profile_figures_sql
    .incbin "profile/figures/coverage.sql"
    .incbin "profile/figures/calls.sql"
    .incbin "profile/figures/instructions.sql"
    .incbin "profile/figures/memory.sql"
    .incbin "profile/figures/caches.sql"
    .incbin "profile/figures/types.sql"
    .incbin "profile/figures/findings.sql"
    .incbin "profile/figures/contexts.sql"
    .incbin "profile/figures/stack.sql"
    .incbin "profile/figures/samples.sql"
    .incbin "profile/figures/endings.sql"
    .incbin "profile/figures/stops.sql"
    .incbin "profile/figures/compile_time.sql"
    .incbin "profile/figures/remarks.sql"
    .byte 0

    .section .note.GNU-stack, "", @progbits
