// The types of a module's data, as its debug info gives them, without typedefs and qualifiers.
#pragma once

#include "base/array.h"
#include "base/names.h"
#include "compiler/describe/ir.h"

#include <llvm-c/Target.h>

enum data_kind {
    DATA_OPAQUE, // its parts are not known
    DATA_INTEGER,
    DATA_FLOAT,
    DATA_POINTER,
    DATA_ARRAY,
    DATA_STRUCT,
    DATA_UNION, // or a Rust enum
};

struct data_member {
    LLVMMetadataRef node;
    const struct data_type *type;
    uint64_t first_bit, bits;
    bool is_base, is_bit_field;
};

struct data_type {
    enum data_kind kind;
    LLVMMetadataRef node, pointee;
    const struct data_type *element;
    ARRAY(struct data_member) members; // by offset
    uint64_t bytes;
    uint64_t identity; // the same in every copy of a struct's or union's definition
    uint64_t arrays;   // how many it has, at any depth
    bool is_open;      // it ends in an array that may go on past its size
    bool is_standard;  // from the library of C++ or Rust
    bool has_virtual_base;
    bool has_variants; // it is a Rust enum
};

struct data_types {
    LLVMModuleRef module;
    LLVMTargetDataRef layout;
    struct map by_node, by_ir_type;
    struct map typedefs; // from a type without a name to the typedef that gives it one
    struct map by_name;  // from the hash of a plain name to 1 + the last of its `namesakes`
    ARRAY(struct namesake {
        LLVMMetadataRef node;
        uint32_t earlier;
    })
    namesakes;
    bool trusts_ir_names, failed;
};

void data_types_init(struct data_types *types, LLVMModuleRef module);
void data_types_free(struct data_types *types);

// NULL for void, and when memory has run out.
const struct data_type *data_type_of(struct data_types *types, LLVMMetadataRef node);
// Whether clang named this IR type after a struct or union.
bool data_types_know_name(const struct data_types *types, LLVMTypeRef ir_type);
// IR names lack template arguments, so several types may fit one.
bool data_type_fits_ir(const struct data_types *types, const struct data_type *type,
                       LLVMTypeRef ir_type);
// NULL unless just one type fits.
const struct data_type *data_type_of_ir(struct data_types *types, LLVMTypeRef ir_type);

// An integer, a float, a pointer, or else opaque. Accepts NULL.
enum data_kind data_kind_of_value(LLVMTypeRef value);

// The member that has this byte, or NULL in padding.
const struct data_member *data_member_at(const struct data_type *type, uint64_t offset);

static inline bool data_has_members(const struct data_type *type) {
    return type->kind == DATA_STRUCT || type->kind == DATA_UNION;
}

// In type_names.c. With its namespaces, and as a declaration has it.
void append_type_name(const struct data_types *types, struct text *name, LLVMMetadataRef node);
void append_declared_type(struct text *name, LLVMMetadataRef node);
