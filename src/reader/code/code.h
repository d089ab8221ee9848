// The machine code behind a recording: which files have it, where each unit's functions lie in
// them, and where the linker and the loader send each name.
//
// A function is followed in the file that was linked or given, since that code is final. A unit
// with probes has its own copy of the code without them, as does one that no file holds.
#pragma once

#include "format/unit/program.h"
#include "machine/procedure.h"
#include "reader/recording.h"
#include "reader/targets/targets.h"

enum input_role { INPUT_OF_UNIT, INPUT_OBJECT, INPUT_MEMBER, INPUT_LINKED };

// Where a unit's function lies in an input.
struct body {
    const struct unit *unit;
    uint32_t row;
    uint64_t entry;
};

struct code_input {
    enum input_role role;
    const char *name;
    struct slice bytes;        // of an object or a member
    const struct image *image; // of a linked file, or of an object that a JIT loaded
    index_array units;
    bool given, opened;
    struct procedures_of_file procedures; // its file is NULL when it cannot be read
    ARRAY(struct body) bodies;            // by entry
    struct map imports;                   // from the key of a name to 1 + an index
};

typedef ARRAY(struct code_input *) input_list;

// Files that are bound to one another: those of one process, or all that were given.
struct link_scope {
    input_list objects; // with the archives' members, and the code of units that no file holds
    input_list linked;  // in the loader's order
    struct map hosts;   // from a unit's number to the linked input that holds it
    struct map renames; // from a unit over a row, to the name that the linker put in its place
    struct map guesses; // the same, to the other name that it may have put there
    struct map definitions, rivals, ambiguous; // of the objects; see binding.c
};

struct program_code {
    struct unit *const *units;
    uint32_t unit_count;
    struct decoders decoders;
    input_list inputs;
    input_list by_unit; // each unit's own code, or NULL
    ARRAY(struct link_scope) scopes;
    struct text missing_libraries; // their names, each with its NUL
};

// In inputs.c. The first only notes which files there are, so that the rest can run on any thread.
llscope_error *code_gather(struct program_code *code, const struct recording *recording);
// It changes when a recorded process loads files that code_gather has to know of. 0 while no
// process has units.
uint64_t code_outline(const struct recording *recording);
llscope_error *code_open(struct program_code *code, struct code_input *input);
void code_free(struct program_code *code);
// Accepts NULL.
void input_destroy(struct code_input *input);
static inline struct code_input input_of_jit_object(const struct image *image) {
    return (struct code_input){INPUT_OBJECT, image_source_name(image), .image = image,
                               .given = true};
}
static inline bool input_is_of_jit(const struct code_input *input) {
    return input->image && !input->image->path;
}
// Whether it is a program, as against a library.
bool input_is_program(const struct code_input *input);

// In bodies.c.
llscope_error *input_find_bodies(struct program_code *code, struct code_input *input);
// The first of those at the entry, or NULL. Others may follow it.
const struct body *input_body_at(const struct code_input *input, uint64_t entry);

// What a name is bound to. `input` is NULL when nothing has it.
struct destination {
    struct code_input *input;
    uint64_t address;
    bool is_ifunc; // the address is its resolver's
    bool lazy;
};

// In binding.c.
llscope_error *scope_index_objects(struct program_code *code, struct link_scope *scope);
// As a linker would, given the objects and then the linked files.
llscope_error *bind_from_object(struct program_code *code, const struct link_scope *scope,
                                const char *name, struct destination *destination);
// A member's strong definition of a name that is weak elsewhere. The linker may take either.
struct destination bind_rival(const struct link_scope *scope, const char *name);
llscope_error *bind_import(struct program_code *code, const struct link_scope *scope,
                           struct code_input *from, const struct code_import *import,
                           struct destination *destination);
// As the link of `host` did, for one of its units.
llscope_error *bind_in_host(struct program_code *code, const struct link_scope *scope,
                            struct code_input *host, const char *name,
                            struct destination *destination);
const struct code_import *input_import_named(const struct code_input *input, const char *name);
// Whether every library that could define a name is known.
bool scope_is_whole(const struct program_code *code, const struct link_scope *scope);

// In rebinding.c. The first corrects the bindings that program_link takes where the linker did not
// go by name, and the second what cannot be said in them.
llscope_error *code_rebind(struct program_code *code, struct map *bindings, uint64_t *unresolved);
llscope_error *code_amend_program(struct program_code *code, struct program *program);

// In references.c. The first says whether the second walks any code.
bool code_has_strangers(const struct program_code *code);
llscope_error *code_find_references(struct program_code *code, struct outside_references *found);
