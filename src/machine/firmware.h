// What a program that runs without an operating system says of itself in its data.
#pragma once

#include "machine/procedure.h"

// What decides how much the processor pushes on an exception.
struct processor_facts {
    const char *family; // NULL if that is not known for it
    bool uses_fpu, secure;
};

// A word of data that leads to code.
struct firmware_entry {
    const char *kind; // as the table image_entries has it
    uint32_t number;
    uint64_t address;
    bool is_code; // otherwise, where it leads is not known
};

struct firmware {
    ARRAY(struct firmware_entry) entries;
    bool has_vector_table;
    uint64_t vector_table;
    uint64_t initial_stack; // the main stack's top, or 0
    uint64_t stack_bytes;   // its size, or 0
};

// A processor supplies these. Either function may be NULL.
struct exception_model {
    const char *family;
    // False when the file is for another family.
    bool (*describe)(const struct code_file *file, struct processor_facts *facts);
    // Adds the entries of the kinds "entry" and "vector", if it finds a table.
    llscope_error *(*read_vectors)(const struct code_file *file, struct firmware *firmware);
};

struct processor_facts firmware_processor(const struct code_file *file);

bool firmware_is_image(const struct code_file *file);
// In an image, any function may turn out to create tasks. Comes before any procedure is asked for.
llscope_error *firmware_watch_calls(struct procedures_of_file *procedures);
llscope_error *firmware_read(const struct code_file *file, struct firmware *firmware);
void firmware_free(struct firmware *firmware);

// The word as the program starts with it. False when the file does not hold it.
bool firmware_word(const struct code_file *file, uint64_t address, uint64_t *value);
