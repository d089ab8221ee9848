// A shared library without symbols or a name. Linking with it makes a program load whatever is then
// at its path, which is the runtime, without the runtime's malloc keeping the linker from taking the
// program's own out of an archive.
    .section .note.GNU-stack, "", @progbits
