// What every folder may ask of the processor, and how the rest of arch/ is arranged.
//
// All that knows a processor lies in arch/NAME/, where NAME is CMake's PROCESSOR. A folder that
// needs more than this header gives has a header of its own, FOLDER/arch.h, which lists what a
// processor must supply to it. The processor's answers lie in arch/NAME/FOLDER/. The build counts
// them as part of FOLDER, so they may use all that FOLDER may use.
//
// Two folders take every processor's answers on every machine: `machine`, which follows any file's
// code, and `compiler`, which may compile for another machine. arch/all/ has their lists.
//
// Most answers are ordinary functions. Constants, and functions that a hot path needs inline, are
// in arch/NAME/FOLDER/processor.h. The build puts arch/NAME/ on the include path, so FOLDER/arch.h
// includes that file as "FOLDER/processor.h", and no file outside arch/ names a processor.
#pragma once

#include <stdint.h>

// A clock that any thread can read in a few cycles. It ticks at a steady rate, which need not be
// known. The steps of a call trace have their times from the same clock.
static inline uint64_t arch_ticks(void);

// A pointer's address, without the bits that the processor ignores and programs use as a tag.
static inline uint64_t arch_untagged(uint64_t pointer);

// This defines the functions above, and these values:
//
//   PROCESSOR_NAME    what messages call it
//   TRIPLE_PROCESSOR  the first part of its target triples
//   LOADER_NAME       the file name of glibc's dynamic linker
//   ELF_MACHINE       the e_machine of its ELF files
//   SYSTEM_PAGE       the size of a page of memory, in bytes, which may be known only in the run
//   ADDRESS_BITS      no address that a program can use has a bit set from this one up
#include "processor.h"
