// A Cortex-M's vector table, and what its code shows of the exception frame.
#include "arch/arm/machine/arm.h"
#include "machine/firmware.h"

enum { RESET_VECTOR = 1, MOST_VECTORS = 512, VECTOR_BYTES = 4 };
enum { SYSTEM_BYTES = 16 * VECTOR_BYTES }; // the processor's own vectors

static bool is_handler(const struct code_file *file, uint64_t value) {
    return (value & 1) && code_is_instruction(file, value);
}

static bool is_table_name(const char *name) {
    return strcasestr(name, "vector") || strcasestr(name, "intvec");
}

// How sure it is that the table starts here; 0 if it cannot.
static unsigned table_score(const struct code_file *file, uint64_t address, const char *name) {
    uint64_t stack = 0;
    uint64_t reset = 0;
    // The register that points to the table keeps no lower bits.
    if (address % 128 || !firmware_word(file, address, &stack) || stack % 4 ||
        !firmware_word(file, address + VECTOR_BYTES, &reset) || !is_handler(file, reset))
        return 0;
    bool is_first = address == file->sections.items[file->loaded.items[0]].address;
    return 2U * is_table_name(name) + 2U * (reset == (file->entry | 1)) + (is_first && stack);
}

static bool find_table(const struct code_file *file, uint64_t *table) {
    unsigned best = 0;
    FOR_EACH (index, file->loaded) {
        const struct code_section *section = &file->sections.items[*index];
        unsigned score = table_score(file, section->address, section->name);
        *table = score > best ? section->address : *table;
        best = MAX_OF(best, score);
    }
    FOR_EACH (symbol, file->symbols) {
        uint64_t address = without_code_mode(file, symbol);
        unsigned score = table_score(file, address, symbol->name);
        *table = score > best ? address : *table;
        best = MAX_OF(best, score);
    }
    return best;
}

// As far as a section or a variable says that it goes. A table may be made of several variables, so
// it also goes on while its words are handlers or empty.
static uint64_t certain_end(const struct code_file *file, uint64_t table) {
    const struct code_section *section = code_section_at(file, table);
    const struct code_symbol *variable = code_symbol_around(file, table);
    if (variable && variable->size >= SYSTEM_BYTES)
        return table + variable->size;
    if (is_table_name(section->name))
        return section->address + section->size;
    return table;
}

static bool table_goes_on(const struct code_file *file, uint64_t table, uint64_t address,
                          uint64_t value) {
    const struct code_section *section = code_section_at(file, table);
    const struct code_symbol *around = code_symbol_around(file, address);
    if (code_section_at(file, address) != section || (around && around->kind != SYMBOL_VARIABLE))
        return false;
    if (address < certain_end(file, table))
        return true;
    // Some chips keep a checksum among the processor's own vectors.
    if (address - table < SYSTEM_BYTES && !code_is_instruction(file, address))
        return true;
    return !value ||
           (is_handler(file, value) && (code_function_at(file, value) || !file->has_symbol_table));
}

static llscope_error *read_vectors(const struct code_file *file, struct firmware *firmware) {
    uint64_t table = 0;
    if (file->variant || !find_table(file, &table))
        return NULL;
    firmware->has_vector_table = true;
    firmware->vector_table = table;
    firmware_word(file, table, &firmware->initial_stack);
    for (uint32_t number = RESET_VECTOR; number < MOST_VECTORS; number++) {
        uint64_t address = table + (uint64_t)number * VECTOR_BYTES;
        uint64_t value = 0;
        if (!firmware_word(file, address, &value) ||
            (number > RESET_VECTOR && !table_goes_on(file, table, address, value)))
            break;
        bool reserved = (number >= 7 && number <= 10) || number == 13;
        if (is_handler(file, value) || ((value & 1) && value != UINT32_MAX && !reserved))
            TRY(PUSH(firmware->entries, {number == RESET_VECTOR ? "entry" : "vector", number, value,
                                         is_handler(file, value)}));
    }
    return NULL;
}

// A linker may keep the attributes of only its first input, so the instructions count too.
static void scan_function(const struct code_file *file, const struct code_symbol *function,
                          struct processor_facts *facts) {
    uint64_t start = without_mode(file, function->address);
    const struct code_section *section = code_section_at(file, start);
    uint64_t length = section && section->bytes.length > 1 ? section->bytes.length - 1 : 0;
    for (uint64_t at = start;
         at - start < function->size && length && at - section->address < length;) {
        const unsigned char *bytes =
            (const unsigned char *)section->bytes.bytes + (at - section->address);
        unsigned first = bytes[0] | (unsigned)bytes[1] << 8;
        bool is_wide = first >= 0xe800 && code_is_instruction(file, at);
        bool for_coprocessor = (first & 0xec00) == 0xec00;
        bool leaves_secure_state = (first & 0xff07) == 0x4704;
        facts->uses_fpu |= is_wide && for_coprocessor;
        facts->secure |= leaves_secure_state && code_is_instruction(file, at);
        at += is_wide ? 4 : 2;
    }
}

static bool describe(const struct code_file *file, struct processor_facts *facts) {
    enum { V8_BASELINE = 16 };
    struct arm_attributes attributes = arm_read_attributes(file);
    uint64_t table = 0;
    if (attributes.profile != 'M' &&
        (attributes.profile || file->variant || file->relocatable || !find_table(file, &table)))
        return false;
    facts->uses_fpu = attributes.has_fpu;
    FOR_EACH (symbol, file->symbols)
        // The unwinder can save every coprocessor's registers, whether or not it is there.
        if (symbol->kind == SYMBOL_FUNCTION && !starts_with(symbol->name, "__gnu_Unwind_"))
            scan_function(file, symbol, facts);
    // Such a core starts in the secure state, and nothing in an image says that it has left it.
    facts->secure |= attributes.architecture >= V8_BASELINE && !file->relocatable;
    return true;
}

const struct exception_model cortex_m_exceptions = {"cortex-m", describe, read_vectors};
