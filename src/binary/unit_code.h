// A unit's machine code, and the frames that follow from it.
#pragma once

#include "format/unit/unit.h"
#include "machine/procedure.h"

// Keeps what is needed of the object that the unit was compiled to.
llscope_error *unit_keep_code(struct unit *unit, struct slice object);
// `*file` stays NULL when the unit has none. It borrows from the unit.
llscope_error *unit_open_code(const struct unit *unit, struct code_file **file);

// The name that the function has in an object.
const char *unit_symbol_in_code(const struct unit *unit, uint32_t function);
// Its definition in the unit's own code, or NULL.
const struct code_symbol *unit_find_in_code(const struct unit *unit, uint32_t function,
                                            const struct code_file *file);

struct procedure_hints unit_frame_hints(const struct unit *unit, const struct unit_frame *frame);

// A unit's own code, for following its functions one by one. A zeroed one can be closed.
struct walked_unit {
    const struct unit *unit;
    struct procedures_of_file procedures;
};

llscope_error *walked_unit_open(struct walked_unit *walked, const struct unit *unit,
                                struct decoders *decoders);
// `*procedure` stays NULL when there is no code that can be decoded.
llscope_error *walked_unit_procedure(struct walked_unit *walked, const struct unit_frame *frame,
                                     const struct procedure **procedure);
void walked_unit_close(struct walked_unit *walked);

// The most of what the code, its unwind table and LLVM's layout say. Either may be NULL.
uint64_t frame_bytes_of(const struct code_file *file, const struct procedure *procedure,
                        const struct unit_frame *layout);
