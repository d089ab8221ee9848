// The state shared by the parts that write a profile's tables.
#pragma once

#include "format/unit/program.h"
#include "profile/file_names.h"
#include "profile/losses.h"
#include "profile/profile.h"
#include "profile/texts.h"
#include "reader/code/code.h"

enum key_claim { KEY_PLAIN = 1, KEY_QUALIFIED };

// Each key or entry is a unit over a row.
struct jit_names {
    struct map key_claims; // whether a function's id is its symbol alone, where several have that
    struct map by_row;     // the symbol of what lies at a constant address
    struct names symbols;
    ARRAY(uint64_t) behind_stubs;
};

struct writer {
    struct db *db;
    struct recording *recording;
    struct bulk bulk;
    struct texts texts;
    struct map texts_by_name; // the ids of the units' files and functions
    struct program program;
    struct program_code *code;  // only while the tables about the code are written
    bool ran;                   // some code was loaded to run
    index_array location_bases; // by unit
    ARRAY(bool) sites_written, locations_written;
    bool defers_locations; // they are only marked, to be written in order
    struct names names;    // symbols, keys and demangled names
    struct map demangled, keys, other_functions;
    struct map jit_functions; // those without IR, by their image_function_key
    struct map types;         // by their identities
    uint32_t function_count, field_count;
    struct file_names files;
    struct jit_names jit_names;
    struct outside_references outside_references;
    index_array entries; // the functions that the user has named
    struct targets targets;
    const struct removed_sums *sums;
    index_array summed_functions; // their ids
};

// The names that the tables use. Rows about the run get theirs from write_file_names_of_run.
const char *writer_file(const struct writer *writer, const struct unit *unit, name_id path);
const char *writer_module_name(const struct writer *writer, const struct unit *unit);
// Valid until the writer's names next change.
const char *writer_demangle(struct writer *writer, const char *symbol);
// The id that JSON shows for a unit's function, even one that inlining removed, as a name of the
// writer's.
name_id writer_key(struct writer *writer, const struct unit *unit, const char *symbol);
// The function that a unit means by this symbol, or 0.
uint32_t writer_function_in(struct writer *writer, uint32_t unit, const char *symbol);
// A function that no unit defines. The first adds a row unless the symbol has one. The second
// always adds one, whose id has `owner` in it if the symbol is local.
uint32_t writer_other_function(struct writer *writer, const char *symbol);
uint32_t writer_prebuilt_function(struct writer *writer, const char *symbol, const char *owner,
                                  bool is_local);
// The function at an address. One that no unit knows gets a row of its own.
uint32_t writer_function_at(struct writer *writer, uint32_t process, uint64_t address,
                            uint64_t as_of);

// What a stored table holds for this text, which may be NULL.
struct db_value writer_text(struct writer *writer, const char *text);
// The same for one of a unit's names, which is quicker where many rows have it.
enum name_form { NAME_AS_IT_IS, NAME_DEMANGLED, NAME_OF_FILE, NAME_FORMS };
struct db_value writer_name(struct writer *writer, const struct unit *unit, name_id name,
                            enum name_form form);

// These write the row when it is first asked for, and return its id. 0 stays 0.
uint32_t writer_location(struct writer *writer, const struct unit *unit, uint32_t row);
uint32_t writer_site(struct writer *writer, const struct unit *unit, uint32_t row);

void writer_fact(struct writer *writer, const char *key, struct db_value value);
__attribute__((format(printf, 3, 4))) void writer_note(struct writer *writer, const char *topic,
                                                       const char *format, ...);

// Says that the counts of these collectors are too low, so that no limit passes on them.
void writer_loss(struct writer *writer, uint32_t lacking, const char *cause);

void write_files(struct writer *writer);
void write_file_names_of_run(struct writer *writer);
void write_losses(struct writer *writer);
void write_shortfalls(struct writer *writer);
void write_code(struct writer *writer);
void write_frontend(struct writer *writer);
void write_changes(struct writer *writer);
// These three add rows only to the tables of bulk.h.
void write_remarks(struct writer *writer);
void write_instructions(struct writer *writer);
void write_passes(struct writer *writer);
void write_text(struct writer *writer);
// Unless the profile has that file already, or is not to have it.
void write_source_from_disk(struct writer *writer, const char *path);
// It uses only the machine code, and saves write_frames the time.
llscope_error *writer_walk_units(struct writer *writer);
void write_frames(struct writer *writer);
// These three come in this order. The second uses neither the database nor the machine code.
void writer_find_outside(struct writer *writer);
llscope_error *writer_find_targets(struct writer *writer);
void write_targets(struct writer *writer);
void write_addresses(struct writer *writer);
void write_events(struct writer *writer);
void write_counts(struct writer *writer);
void write_contexts(struct writer *writer);
llscope_error *write_reached(struct writer *writer);
llscope_error *write_allocation_paths(struct writer *writer);
void write_memory(struct writer *writer);
llscope_error *write_sharing(struct writer *writer);
llscope_error *write_caches(struct writer *writer);
void write_charges(struct writer *writer, const struct unit *unit, uint32_t site);
// Those of the sites that write_instructions wrote.
void write_charges_of_code(struct writer *writer);
void write_type_facts(struct writer *writer);
void write_stacks(struct writer *writer);
void write_builds(struct writer *writer);
// Whether it has said that some JIT code was seen only in part.
bool write_jit_notes(struct writer *writer);
void write_blind_spots(struct writer *writer);
// Where some processes have built code, the others only started them.
bool writer_keeps_process(const struct writer *writer, uint32_t number);
void writer_thread(struct writer *writer, uint32_t thread, uint32_t process, int32_t pid);

// In write_events.c. The function that an edge calls, or 0, and in `*site` the id of its site.
uint32_t writer_edge(struct writer *writer, struct traced_edge edge, uint32_t *site);
// In write_paths.c. Sets the text to the misses as the profile has them, and returns the cold ones.
uint64_t writer_spell_misses(const struct writer *writer, const struct few_bins *bins,
                             struct text *text);

// For each thread, by function: its entries, less the recorded calls of it.
typedef ARRAY(struct map) outside_entries;

// In write_sums.c.
void write_summed_functions(struct writer *writer);
llscope_error *write_summed_counts(struct writer *writer, outside_entries *outside);

// In write.c. The first links the recording's units, whose machine code must be gathered.
llscope_error *writer_link(struct writer *writer, struct map *bindings, uint64_t *unresolved);
// Writes the tables about the run.
llscope_error *writer_finish(struct writer *writer);
void writer_free(struct writer *writer);

// In bindings.c. Fills the map that program_link takes.
llscope_error *find_bindings(const struct recording *recording, struct map *bindings,
                             uint64_t *unresolved);
llscope_error *find_build_bindings(const struct recording *recording, struct map *bindings,
                                   uint64_t *unresolved);

// In jit_names.c. The first comes after find_bindings, and adds to them.
llscope_error *find_jit_names(const struct recording *recording, struct map *bindings,
                              struct jit_names *names);
void jit_names_free(struct jit_names *names);
void write_stub_premises(struct writer *writer);
// For an address that is called, and no function of a unit. The result may lie in `room`.
enum { ADDRESS_NAME_BYTES = 256 };
const char *name_of_address(const struct images *images, struct located found, uint64_t address,
                            char room[ADDRESS_NAME_BYTES]);
