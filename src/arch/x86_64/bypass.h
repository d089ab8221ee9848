// The first 16 bytes of a built probe that counts, which the compiler and the runtime agree on.
//
//     in the file                                once armed
//     eb NN            jmp   the probe's end     64 4c 8b 1c 25 ....   movq  %fs:COUNTERS, %r11
//     0f 1f 05 ....    nopl  UNIT(%rip)
//     49 ff 83 ....    incq  COUNTER(%r11)       49 ff 83 ....         incq  BASE+COUNTER(%r11)
//
// The last instruction may also be `leaq COUNTER(%r11), %r11`. The nopl never runs. It names the
// probe's `struct built_unit`, and is what the runtime searches the code for. A table of the probes
// would be a quarter of their size, and would make a linker keep functions that nothing calls.
#pragma once

#define BYPASS_JUMP 0xeb
#define BYPASS_NAMING 0x0f, 0x1f, 0x05
#define BYPASSED_INCREMENT 0x49, 0xff, 0x83
#define BYPASSED_ADDRESS 0x4d, 0x8d, 0x9b
