    .section .rodata
    .globl report_page
    .hidden report_page
report_page:
    .incbin "report_page.html"
    .byte 0

    .section .note.GNU-stack, "", @progbits
