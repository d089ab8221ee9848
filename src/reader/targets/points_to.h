// Which addresses each value may hold: inclusion-based, and sensitive to offsets in an object.
//
// Two pools stand for sets that are not listed. The world is all that unseen code can reach. The
// blob takes in whatever would make a set too long, which bounds the time.
#pragma once

#include "base/array.h"
#include "base/map.h"

enum pool { POOL_WORLD = 1, POOL_BLOB = 2 };

enum rule_kind {
    RULE_COPY,
    RULE_OFFSET,
    RULE_STRIDE,
    RULE_LOAD,
    RULE_STORE,
    RULE_INITIALIZE,
    RULE_CALL
};

struct abstract_object {
    uint32_t function; // 0 for data
    uint32_t modulus;  // offsets that differ by a multiple of this are one pointee; 0 for none
    uint32_t first_field, pointee_count;
    uint8_t pools, queued;
    bool constant;
};

// What an address may point to: an offset in an object.
struct pointee {
    uint32_t object, made_by;
    int32_t offset;
};

struct node {
    index_array pointees;
    uint32_t passed_on, first_rule;
    uint32_t highest; // no pointee that it holds is above this
    uint16_t data_count;
    uint8_t pools, pools_passed_on;
    bool waiting;
    bool is_in_pool; // it is a field of an object that is
};

struct rule {
    uint32_t kind, other, next;
    int32_t amount;
};

struct field {
    uint32_t node, next;
    int32_t slot;
};

struct points_to;

struct points_to_client {
    // Call number `call` may reach the function, or else anything in the pool.
    void (*call)(struct points_to *graph, uint32_t call, uint32_t function, enum pool pool);
    // The function has joined the pool, so it may be called from there.
    void (*pooled)(struct points_to *graph, uint32_t function, enum pool pool);
};

// Running out of memory sets `failed`, and later calls do nothing harmful.
struct points_to {
    struct points_to_client client;
    int32_t pointer_bytes;
    bool failed, blob_escaped;
    ARRAY(struct node) nodes;
    ARRAY(struct rule) rules;
    ARRAY(struct abstract_object) objects;
    ARRAY(struct pointee) pointees;
    ARRAY(struct field) fields;
    index_array work;
    struct map pointee_index, field_index, copies;
};

// What is copied to the node whose number is a pool's joins that pool. Node 0 holds nothing.
llscope_error *points_to_init(struct points_to *graph, struct points_to_client client,
                              uint32_t pointer_bytes);
void points_to_free(struct points_to *graph);

// Returns the first of `count` new nodes.
uint32_t points_to_nodes(struct points_to *graph, uint32_t count);
uint32_t points_to_object(struct points_to *graph, uint32_t function, bool constant);
void points_to_address(struct points_to *graph, uint32_t node, uint32_t object);
void points_to_insert(struct points_to *graph, uint32_t index, uint32_t pointee);
void points_to_pool(struct points_to *graph, uint32_t node, enum pool pool);
// The rule acts on what `node` holds. `other` is the value stored, the call, or else the result.
void points_to_rule(struct points_to *graph, enum rule_kind kind, uint32_t node, uint32_t other,
                    int32_t amount);
// For a copy that is hardly ever asked for twice, and so is not worth remembering.
void points_to_new_copy(struct points_to *graph, uint32_t from, uint32_t to);
llscope_error *points_to_solve(struct points_to *graph);

static inline void points_to_copy(struct points_to *graph, uint32_t from, uint32_t to) {
    points_to_rule(graph, RULE_COPY, from, to, 0);
}

static inline struct abstract_object *points_to_object_at(const struct points_to *graph,
                                                          uint32_t pointee) {
    return &graph->objects.items[graph->pointees.items[pointee].object];
}
