// A unit is all that llscope knows about one compiled module, as plain tables. The compiler side
// fills it, it crosses processes as bytes, and the profile is linked from units.
//
// Every column is 32 bits wide (or two of them), and row 0 of every table means "none".
#pragma once

#include "base/array.h"
#include "base/names.h"
#include "format/collectors.h"

enum unit_flags {
    UNIT_FRAMES_INSTRUMENTED = 1 << 0, // frames and pass times describe code with recording in it
    UNIT_OPTNONE_SKIPPED = 1 << 1,     // an optimising pipeline met functions marked optnone
    UNIT_CODEGEN_UNTIMED = 1 << 2,     // code generation has a total but no passes
    UNIT_HAS_THREAD_LOCALS = 1 << 3,
    UNIT_FROM_FILE = 1 << 4, // part of a program, where a host's module may be called anywhere
    UNIT_CALLS_INLINED = 1 << 5,
    UNIT_USES_FPU = 1 << 6, // on Arm
    UNIT_HAS_TEXT = 1 << 7, // for every instruction, and not only for sites
    UNIT_BUILT = 1 << 10,   // by `llscope cc`
    UNIT_EXACT_FRAMES = 1 << 11,
    UNIT_HAS_SKIPPED = 1 << 12,
    UNIT_OPTIMIZED_ELSEWHERE = 1 << 13, // by rustc
    UNIT_SANITIZED = 1 << 14,
    UNIT_WITHOUT_PROBES = 1 << 15, // a JIT's module that should have had some
    UNIT_HAS_CONTEXTS = 1 << 16,   // probes for them, and so a word more in each segment
    UNIT_HAS_TYPES = 1 << 17,      // its debug info had them, so its sites have charges
    UNIT_HAS_REMARKS = 1 << 18,    // someone listened to its optimiser, which may have made none
    UNIT_SECURE = 1 << 20,         // for TrustZone's secure state
};

struct unit_header {
    uint64_t optimize_ns, codegen_ns, host_ns;
    uint64_t frontend_ns; // 0: it was not timed
    uint64_t waited_ns;   // of those, while the compiling thread did not run
    uint64_t spread_ns;   // of their sum, over `repeats` compiles
    uint64_t identity;    // of a built unit; the same for the same source and options
    name_id name, triple;
    uint32_t flags;
    uint32_t counter_base, counter_count; // its range of every thread's counters
    uint32_t segment_base, site_base;     // where its rows start in the session's numbering
    uint32_t number;                      // its index among the session's units
    uint32_t node_count, pointer_bytes;   // for its flow facts
    uint32_t repeats;
    uint32_t probe_bits; // of a built unit; see unit_probes
    name_id allocators;  // of a built unit, one a line
    uint32_t site_count; // only in the serialised form, so that its start is enough to number it
};

enum function_flags {
    FUNCTION_DEFINED = 1 << 0,
    FUNCTION_LOCAL = 1 << 1,
    FUNCTION_WEAK = 1 << 2, // another definition may replace it
    FUNCTION_ADDRESS_TAKEN = 1 << 3,
    FUNCTION_SYSTEM = 1 << 4, // defined in a system header
    FUNCTION_IFUNC = 1 << 5,
    FUNCTION_SKIPPED = 1 << 6,     // it has no probes: the user chose that, or it is EXCLUSIVE
    FUNCTION_IN_GROUP = 1 << 7,    // the linker keeps one of its copies
    FUNCTION_DISCARDED = 1 << 8,   // the linker dropped this definition, so it is not DEFINED
    FUNCTION_SHARED_COPY = 1 << 9, // an inline function whose copy a shared library uses too
    FUNCTION_AT_ADDRESS = 1 << 10, // a JIT's code calls a constant, which is the symbol, in hex
    FUNCTION_EXCLUSIVE = 1 << 11,  // it has exclusive loads and stores, which a probe would spoil
    FUNCTION_HAS_ASSEMBLY = 1 << 20,
};

// A signature lists the result's type, then the arguments', each with a comma after it. A variadic
// function's ends in '*'.
#define SIGNATURE_POINTER 'p'
#define SIGNATURE_INTEGER 'i' // and its bits

// Counters are numbered from 1 within the unit; 0 is none.
struct unit_function {
    name_id symbol, path, signature;
    uint32_t line, flags;
    uint32_t alias_of;
    uint32_t entry_counter;
    name_id definition;       // its `define` line, in a unit that has text
    name_id file;             // the spelling of its path, which patterns are matched with
    uint32_t context_counter; // which counts nothing, and is its name in the table of contexts
    uint32_t account_bytes, first_tail_link; // of each of its contexts
};

// A source file. Locations, variables and sources name it by its `path`.
struct unit_file {
    name_id path;     // absolute, and where the file really was
    name_id spelling; // as the compile was given it
    name_id recorded; // the path in debug info, which options may have changed
    uint32_t is_own;  // the module was made from it; only row 1 can be
};

struct unit_location {
    name_id function, file;
    uint32_t line, column;
    uint32_t inlined_at; // always an earlier row
    uint32_t system;
    // With these a sample profile names the place, and scales its count.
    uint32_t function_line;
    uint16_t discriminator;
    uint16_t copies; // of the instruction, that unrolling and vectorising made of one turn
};

// A file that locations name, as UTF-8 with lines that end in LF.
struct unit_source {
    name_id file, text;
};

struct unit_block {
    uint32_t function, index;
    name_id label;
    uint32_t counter;
};

struct unit_instruction {
    uint32_t block, index;
    name_id text;
    uint32_t location;
};

enum site_kind {
    SITE_CALL = 1,
    SITE_INDIRECT_CALL,
    SITE_GROWTH,   // a dynamic alloca; `bytes` is its proven maximum, or 0
    SITE_ASSEMBLY, // inline assembly, or a write to a named register
    SITE_READ,
    SITE_WRITE,
    SITE_BIRTH, // a stack variable's life starts
    SITE_DEATH,
};

// What a memory site writes to the event stream, in words.
enum site_shape {
    SHAPE_FIXED,  // address
    SHAPE_RANGE,  // address, then length + 1
    SHAPE_MASKED, // address, then one word for each 32 lanes: mask | LANE_WORD_MARK
    SHAPE_LANES,  // an address for each lane
};

struct unit_site {
    uint32_t instruction, kind;
    uint32_t callee, counter;
    name_id signature;
    uint32_t allocates;           // a call of the malloc family, or its like
    uint32_t shape, bytes, lanes; // `bytes` is for one lane where there are lanes
    uint32_t variable;
    uint32_t link; // of a call: its offset from the account of a context
};

enum { WRAPPING_ARGUMENTS = 8 };

// A call whose result its function returns. Byte N of `sources` has a bit for each of the
// function's parameters that argument N is computed from. With a location, that is said of the
// source, and so holds after inlining. With a site, it is said of the function that the optimiser
// left.
struct unit_wrapping {
    uint64_t sources;
    uint32_t location, site;
};

// A struct, class or union.
struct unit_type {
    uint64_t identity; // the same in every unit that has this definition
    uint64_t bytes;
    name_id name, file;
    uint32_t line;
    uint32_t is_standard; // from the library of C++ or Rust
};

// A type's fields are next to each other.
struct unit_field {
    uint64_t first_bit, bits;
    uint32_t type;
    name_id name, declared; // the second is its own type, as the source spells that
    uint32_t is_bit_field;
};

// An access is charged to one type. It also counts in the layouts of the structs within that.
enum charge_role { CHARGE_OWN, CHARGE_AS_ELEMENT, CHARGE_AS_MEMBER };

// What a site does to a field. The rows are in the order of their sites.
struct unit_charge {
    // The field is used so often for each access, or else for each `per_bytes` that the site moves.
    uint64_t uses, per_bytes;
    uint64_t bytes; // the fields of a type share the site's misses in these proportions
    uint32_t site, field, role, unused;
};

// An intrinsic or instruction that touches memory and has no site, and its first use.
struct unit_omission {
    name_id what;
    uint32_t function;
};

// A run of memory sites that reserves its event words all at once.
struct unit_segment {
    uint32_t first_site, site_count;
};

// A global (with a symbol) or a stack variable (with a function).
struct unit_variable {
    name_id symbol, name, function, file;
    uint32_t line, local, defined, constant;
};

// LLVM's layout of a frame. It is a second opinion, beside the machine code.
struct unit_frame {
    uint64_t llvm_bytes;
    uint64_t frame_bytes; // with the return address and the red zone, and without realignment
    uint64_t return_bytes, saved_bytes, local_bytes, spill_bytes, outgoing_bytes, realign_bytes;
    uint32_t function;
    uint32_t dynamic;         // the frame grows at run time
    uint32_t vector_bytes;    // the most that a scalable vector has, or 0
    uint32_t jumps_to_labels; // through a table or a pointer
};

struct unit_slot {
    uint64_t bytes;
    int64_t offset; // from the caller's stack pointer; 0 when it shares another local's bytes
    uint32_t frame;
    name_id name;
};

enum machine_call_kind {
    MACHINE_CALL,
    MACHINE_TAIL_CALL,
    // No calls, but a function that calls through a register forms these addresses.
    MACHINE_FUNCTION_ADDRESS,
    MACHINE_HELPER_ADDRESS, // of a function that the generator chose, such as memset
};

// A call as the code generator saw it, in the order of the code. Without a callee it goes through a
// register. It gives the call in the machine code its place in the source.
struct unit_machine_call {
    uint32_t function, callee, location;
    uint32_t kind;
};

// A piece of the object that the unit was compiled to, where no other file will hold that code.
struct unit_code {
    uint64_t bytes;
};

// These have the values of llscope_phase.
enum pass_phase { PHASE_OPTIMIZE, PHASE_ANALYSIS, PHASE_CODEGEN, PHASE_HOST };

// What is not known about some of a row's runs.
enum pass_flags { PASS_CHANGES_UNKNOWN = 1 << 0, PASS_UNCOUNTED = 1 << 1 };

// Without a function: the pass's totals. With one: that function's share. Without a name: a
// function's self time, only so that its spread has a row.
struct unit_pass {
    uint64_t self_ns, total_ns, unchanged_ns, runs, changed_runs;
    int64_t instructions;
    name_id name, function;
    uint32_t phase, flags;
};

static inline void unit_pass_add(struct unit_pass *sum, const struct unit_pass *more) {
    sum->self_ns += more->self_ns;
    sum->total_ns += more->total_ns;
    sum->unchanged_ns += more->unchanged_ns;
    sum->runs += more->runs;
    sum->changed_runs += more->changed_runs;
    sum->instructions += more->instructions;
    sum->flags |= more->flags;
}

static inline bool unit_pass_tells_changes(const struct unit_pass *pass) {
    return pass->runs && !(pass->flags & PASS_CHANGES_UNKNOWN);
}

static inline bool unit_pass_is_counted(const struct unit_pass *pass) {
    return pass->runs && !(pass->flags & PASS_UNCOUNTED);
}

// The longest self time of a row among repeated compiles, less the shortest.
struct unit_spread {
    uint64_t ns;
    uint32_t pass, unused;
};

// One run of a pass, in the timeline.
struct unit_span {
    uint64_t start_ns, duration_ns;
    uint32_t pass;
    name_id function;
    uint32_t depth, thread;
};

enum frontend_kind { FRONTEND_HEADER, FRONTEND_TEMPLATE };

// The front end's time in a header that one file included, or in all instances of a template. What
// happens inside another of the same name adds nothing to the total.
struct unit_frontend_part {
    uint64_t self_ns, total_ns;
    uint32_t kind, count;
    name_id name, includer; // for a header, both are paths
};

enum remark_kind { REMARK_PASSED, REMARK_MISSED, REMARK_ANALYSIS };

// What a pass said `count` times of a function, which may be gone by now.
struct unit_remark {
    name_id pass, name, message;
    name_id function, callee; // symbols
    name_id file;
    uint32_t line, column;
    // Where its loop starts, or else where it stands, past any code from system headers.
    name_id user_file;
    uint32_t user_line, user_column;
    uint32_t kind, count;
    uint32_t is_of_loop;
    uint32_t is_outdated; // what it says was not done has been done since
    uint32_t region;      // from 1; 0 where its code is not known
};

// The instructions of a block that lie in a region, which is the code that some remarks are about.
struct unit_region_block {
    uint32_t region, block, instructions;
};

// A function's IR after a run of a pass that changed it. Without a pass, it is the IR at the start.
struct unit_change {
    uint64_t ns;
    name_id function, pass, text;
    uint32_t run; // among those of that pass on the function, from 1
};

// A run of a pass whose input was written to a file.
struct unit_reproducer {
    name_id pass, previous_pass;
    name_id result; // the function's IR after the run
    uint32_t run;
    uint32_t write_error; // an errno
    name_id file, command;
    uint32_t is_exact; // the command gives that result
};

// How addresses move between a module's values, which are numbered nodes. Node 0 holds nothing.
enum flow_kind {
    FLOW_FUNCTION,     // to = the address of function row `amount`
    FLOW_GLOBAL,       // to = the address of variable row `amount`
    FLOW_OBJECT,       // to = the address of a new object
    FLOW_UNKNOWN,      // to = anything that unseen code has
    FLOW_REBUILD,      // to = any address that was cut into pieces
    FLOW_ESCAPE,       // unseen code gets `from`
    FLOW_CUT,          // `from` is cut into pieces, which may go where no flow follows them
    FLOW_COPY,         // to = from
    FLOW_OFFSET,       // to = from + amount
    FLOW_STRIDE,       // to = from + any multiple of amount
    FLOW_LOAD,         // to = `amount` bytes at from
    FLOW_LOAD_NUMBER,  // the same, where the value is not used as an address without a cast
    FLOW_STORE,        // `amount` bytes at to = from
    FLOW_STORE_NUMBER, // the same, for a computed number, which may be made of pieces
    FLOW_INITIALIZE,   // the same, for a global's first value
    FLOW_CALL,         // to = from(...), at site row `amount`; its FLOW_ARGUMENT rows follow
    FLOW_ARGUMENT,     // `from`; `amount` has its argument_flags
    FLOW_BODY,         // function row `amount` returns `to` and puts its extra arguments in `from`
    FLOW_PARAMETER,    // `to`, of the FLOW_BODY row before; `amount` as for an argument
};

enum argument_flags {
    ARGUMENT_WIDE = 1 << 0, // enough to be an address
    ARGUMENT_POINTER = 1 << 1,
    ARGUMENT_NOT_PRINTED = 1 << 2, // a pointer, in a call whose format has no %p
};

struct unit_flow {
    uint32_t kind, to, from;
    int32_t amount;
    uint32_t field; // of a load or store
};

// What the types say of the memory that a load or store touches.
enum field_kind {
    FIELD_UNKNOWN,
    FIELD_BYTES, // a part of a copy, which keeps the type of what it moves
    FIELD_DATA,  // a number, or a pointer to data
    FIELD_UNION,
    FIELD_SLOT, // of a vtable
    // A pointer in a struct. Each of these has its own way to name the struct.
    FIELD_OF_C,
    FIELD_OF_CXX,
    FIELD_OF_IR,
};

struct unit_flow_field {
    uint32_t kind;
    name_id type;    // the innermost struct, if its name can be trusted
    uint32_t offset; // in that struct, or from where objects point into the vtable
};

// A word in the module's assembly, which may be the symbol of another module's function or
// variable.
struct unit_mention {
    name_id symbol;
};

// The tables: a letter, the type of a row, the member of struct unit, and what the row holds. The
// last is for checking a unit that comes from outside, and has one character for each 32 bits of
// the row, so a 64-bit field takes two:
//
//   .  any value          n  a name_id          N  a node of the flow facts
//   another letter: a row of the table with that letter
//
// So "B.nL" says of a unit_instruction that `block` is a row of the blocks, `index` is any number,
// `text` is a name, and `location` is a row of the locations.
#define UNIT_TABLES(X) UNIT_PLAIN_TABLES(X) X('P', unit_pass, passes, "............nn..")
#define UNIT_PLAIN_TABLES(X)                                                                       \
    X('F', unit_function, functions, "nnn..F.nn...")                                               \
    X('E', unit_file, files, "nnn.")                                                               \
    X('L', unit_location, locations, "nn..L...")                                                   \
    X('T', unit_source, sources, "nn")                                                             \
    X('B', unit_block, blocks, "F.n.")                                                             \
    X('I', unit_instruction, instructions, "B.nL")                                                 \
    X('S', unit_site, sites, "I.F.n....V.")                                                        \
    X('U', unit_wrapping, wrappings, "..LS")                                                       \
    X('H', unit_type, types, "....nn..")                                                           \
    X('J', unit_field, fields, "....Hnn.")                                                         \
    X('Q', unit_charge, charges, "......SJ..")                                                     \
    X('M', unit_omission, omissions, "nF")                                                         \
    X('G', unit_segment, segments, "S.")                                                           \
    X('V', unit_variable, variables, "nnnn....")                                                   \
    X('R', unit_frame, frames, "................F...")                                             \
    X('O', unit_slot, slots, "....Rn")                                                             \
    X('C', unit_machine_call, machine_calls, "FFL.")                                               \
    X('K', unit_code, code, "..")                                                                  \
    X('D', unit_spread, spreads, "..P.")                                                           \
    X('A', unit_span, spans, "....Pn..")                                                           \
    X('X', unit_frontend_part, frontend_parts, "......nn")                                         \
    X('r', unit_remark, remarks, "nnnnnn..n.......")                                               \
    X('b', unit_region_block, region_blocks, ".B.")                                                \
    X('c', unit_change, changes, "..nnn.")                                                         \
    X('p', unit_reproducer, reproducers, "nnn..nn.")                                               \
    X('Z', unit_mention, mentions, "n")                                                            \
    X('Y', unit_flow_field, flow_fields, ".n.")                                                    \
    X('W', unit_flow, flows, ".NN.Y")

struct unit {
    struct unit_header header;
    struct names names;
#define X(letter, type, member, columns) ARRAY(struct type) member;
    UNIT_TABLES(X)
#undef X
    struct map function_by_symbol;
    bool failed; // memory ran out while filling it
};

typedef ARRAY(struct unit *) unit_list;

llscope_error *unit_create(struct unit **unit);
void unit_destroy(struct unit *unit);
void unit_release(struct unit **unit);
#define SCOPED_UNIT SCOPED(unit_release)

// Adds a row and yields its number. Out of memory it yields 0, and unit_check reports that.
#define UNIT_ADD(unit, table, ...)                                                                 \
    (PUSH((unit)->table, __VA_ARGS__) ? ((unit)->failed = true, 0U) : (unit)->table.count - 1)

#define FOR_ROWS(row, table)                                                                       \
    for (__auto_type row = (table).items + 1; row < (table).items + (table).count; row++)
#define ROW_OF(row, table) ((uint32_t)((row) - (table).items))

llscope_error *unit_check(const struct unit *unit);

// The row of the function with this symbol, added as a declaration when new.
uint32_t unit_function_named(struct unit *unit, const char *symbol, size_t length);

static inline const char *unit_name(const struct unit *unit, name_id id) {
    return names_get(&unit->names, id);
}

// The collectors whose probes a built unit has.
static inline uint32_t unit_probes(const struct unit *unit) {
    return collectors_of_unit_bits(unit->header.probe_bits);
}

static inline uint32_t unit_function_of(const struct unit *unit, uint32_t instruction) {
    return unit->blocks.items[unit->instructions.items[instruction].block].function;
}

// Returns the file's row, which may be an old one.
uint32_t unit_add_file(struct unit *unit, struct unit_file file);
// NULL for a module that is not of one file, as a host's or a linker's is.
const struct unit_file *unit_own_file(const struct unit *unit);
// Returns `path` if the unit does not know it.
name_id unit_file_spelling(const struct unit *unit, name_id path);
// The same for the same source and options, in whichever folder they are built.
llscope_error *unit_portable_identity(const struct unit *unit, uint64_t *identity);

// The innermost place of an inline chain that is outside system headers, or 0.
uint32_t unit_user_location(const struct unit *unit, uint32_t location);

// How many words the site writes to the event stream.
uint32_t unit_site_words(const struct unit_site *site);

// These copy frames with their machine calls and code, and what was seen of the passes.
llscope_error *unit_add_frames(struct unit *into, const struct unit *from);
llscope_error *unit_add_times(struct unit *into, const struct unit *from);

// This adds the front end's times, with the headers that they name.
llscope_error *unit_add_frontend(struct unit *into, const struct unit *from);

// Replaces the unit's pass times by the medians of its own and those of `count` other compiles, and
// adds their spreads. Counts and the timeline stay as they are.
llscope_error *unit_take_medians(struct unit *unit, struct unit *const *others, size_t count);

// Changes whenever the serialised form does.
uint64_t unit_format(void);
llscope_error *unit_serialize(const struct unit *unit, struct text *bytes);
enum { UNIT_START_BYTES = 8 + sizeof(struct unit_header) };
// False if the bytes do not start a unit.
bool unit_peek_header(const char start[UNIT_START_BYTES], struct unit_header *header);
// Checks every reference, so the bytes need not be trusted. `*used` is how many were the unit's.
llscope_error *unit_deserialize(const void *bytes, size_t size, size_t *used, struct unit **unit);
