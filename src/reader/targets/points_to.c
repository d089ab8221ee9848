#include "reader/targets/points_to.h"

enum {
    MAX_DATA_POINTEES = 48,     // in one set
    MAX_POINTEES = 1100,        // in one set, with functions and constants
    MAX_REMEMBERED = 8,         // in a set that still lists what the world stands for
    MAX_OBJECT_POINTEES = 4096, // offsets told apart in one object
    MAX_ACCESS_BYTES = 512,
    LAST_POOL_NODE = POOL_BLOB,
};

#define ADD(graph, table, ...)                                                                     \
    (PUSH((graph)->table, __VA_ARGS__) ? ((graph)->failed = true, 0U) : (graph)->table.count - 1)

llscope_error *points_to_init(struct points_to *graph, struct points_to_client client,
                              uint32_t pointer_bytes) {
    *graph = (struct points_to){client, (int32_t)(pointer_bytes ? pointer_bytes : 8)};
    TRY(EXTEND(graph->nodes, LAST_POOL_NODE + 1));
    TRY(EXTEND(graph->rules, 1));
    TRY(EXTEND(graph->objects, 1));
    TRY(EXTEND(graph->pointees, 1));
    return EXTEND(graph->fields, 1);
}

void points_to_free(struct points_to *graph) {
    FOR_EACH (node, graph->nodes)
        array_free(&node->pointees);
    array_free(&graph->nodes);
    array_free(&graph->rules);
    array_free(&graph->objects);
    array_free(&graph->pointees);
    array_free(&graph->fields);
    array_free(&graph->work);
    map_free(&graph->pointee_index);
    map_free(&graph->field_index);
    map_free(&graph->copies);
}

uint32_t points_to_nodes(struct points_to *graph, uint32_t count) {
    uint32_t first = graph->nodes.count;
    graph->failed |= !!EXTEND(graph->nodes, (size_t)first + count);
    return graph->failed ? 0 : first;
}

uint32_t points_to_object(struct points_to *graph, uint32_t function, bool constant) {
    return ADD(graph, objects, {.function = function, .constant = constant || function});
}

static void wake(struct points_to *graph, uint32_t node) {
    if (!graph->nodes.items[node].waiting)
        (void)ADD(graph, work, node);
    graph->nodes.items[node].waiting = true;
}

void points_to_pool(struct points_to *graph, uint32_t node, enum pool pool) {
    if (!node || graph->failed || !(pool & ~(unsigned)graph->nodes.items[node].pools))
        return;
    graph->nodes.items[node].pools |= (uint8_t)pool;
    wake(graph, node);
}

static void append(struct points_to *graph, uint32_t node, uint32_t pointee) {
    graph->failed |= !!PUSH(graph->nodes.items[node].pointees, pointee);
    graph->nodes.items[node].highest = MAX_OF(graph->nodes.items[node].highest, pointee);
    wake(graph, node);
}

static void send_to_pool(struct points_to *graph, enum pool pool, uint32_t pointee) {
    struct abstract_object *object = points_to_object_at(graph, pointee);
    if (!(object->queued & pool))
        append(graph, pool, pointee);
    object->queued |= (uint8_t)pool;
}

static bool holds(const struct node *node, uint32_t pointee) {
    if (pointee > node->highest)
        return false;
    bool found = false;
    for (uint32_t i = 0; i < node->pointees.count; i++)
        found |= node->pointees.items[i] == pointee;
    return found;
}

// A short set lists the world's objects all the same, since they tell what the program itself hands
// to unseen code. That is not worth the time in a value that may come from a pool anyway.
static bool remembers(const struct node *node, const struct abstract_object *object) {
    return object->queued == POOL_WORLD && node->pointees.count < MAX_REMEMBERED &&
           (!node->pools || node->is_in_pool || object->function);
}

void points_to_insert(struct points_to *graph, uint32_t index, uint32_t pointee) {
    if (!index || !pointee)
        return;
    if (index <= LAST_POOL_NODE) {
        send_to_pool(graph, index, pointee);
        return;
    }
    struct node *node = &graph->nodes.items[index];
    const struct abstract_object *object = points_to_object_at(graph, pointee);
    // The pool says all that calls need to know of its changeable objects.
    if (object->queued && !remembers(node, object) &&
        (!object->constant || (object->queued & node->pools))) {
        points_to_pool(graph, index, object->constant ? 0 : object->queued);
        return;
    }
    if (holds(node, pointee))
        return;
    if (node->data_count < MAX_DATA_POINTEES && node->pointees.count < MAX_POINTEES) {
        node->data_count += !object->constant;
        append(graph, index, pointee);
        return;
    }
    FOR_EACH (held, node->pointees) {
        const struct abstract_object *other = points_to_object_at(graph, *held);
        if (other->queued == POOL_WORLD && !other->constant)
            points_to_pool(graph, index, POOL_WORLD);
        else
            send_to_pool(graph, POOL_BLOB, *held);
    }
    send_to_pool(graph, POOL_BLOB, pointee);
    node->pointees.count = node->passed_on = 0;
    points_to_pool(graph, index, POOL_BLOB);
}

static int64_t wrap(int64_t offset, int64_t modulus) {
    return modulus ? (offset % modulus + modulus) % modulus : offset;
}

static void link_to_pools(struct points_to *graph, uint32_t node, uint8_t pools, bool constant) {
    for (uint32_t pool = POOL_WORLD; pool <= POOL_BLOB; pool++)
        if (pools & pool)
            points_to_copy(graph, node, pool);
    graph->nodes.items[node].is_in_pool |= pools != 0;
    if (!constant)
        points_to_pool(graph, node, pools);
}

// The node for the pointer-sized slot that holds this byte of the object.
static uint32_t field_node(struct points_to *graph, uint32_t object, int64_t offset) {
    struct abstract_object facts = graph->objects.items[object];
    offset = wrap(offset, facts.modulus);
    int32_t slot = (int32_t)((offset - wrap(offset, graph->pointer_bytes)) / graph->pointer_bytes);
    uint64_t key = PAIR_KEY(object, (uint32_t)slot);
    uint32_t node = (uint32_t)map_get(&graph->field_index, key);
    if (node)
        return node;
    node = points_to_nodes(graph, 1);
    graph->failed |= !!map_put(&graph->field_index, key, node);
    graph->objects.items[object].first_field = ADD(graph, fields, {node, facts.first_field, slot});
    link_to_pools(graph, node, facts.pools, facts.constant);
    return node;
}

// From now on, offsets that differ by a multiple of `stride` cannot be told apart.
static void blur(struct points_to *graph, uint32_t object, int64_t stride) {
    uint32_t old = graph->objects.items[object].modulus;
    int64_t modulus = llabs(stride);
    for (int64_t other = old, rest = 0; other; modulus = other, other = rest)
        rest = modulus % other;
    if (modulus % graph->pointer_bytes)
        modulus = 1;
    if (modulus == old || !modulus || graph->objects.items[object].function)
        return;
    graph->objects.items[object].modulus = (uint32_t)modulus;
    for (uint32_t at = graph->objects.items[object].first_field; at;) {
        struct field field = graph->fields.items[at];
        uint32_t same = field_node(graph, object, (int64_t)field.slot * graph->pointer_bytes);
        points_to_copy(graph, field.node, same);
        points_to_copy(graph, same, field.node);
        at = field.next;
    }
}

static uint32_t find_pointee(struct points_to *graph, uint32_t object, int64_t offset,
                             uint32_t made_by) {
    if (llabs(offset) > INT32_MAX / 2 ||
        graph->objects.items[object].pointee_count > MAX_OBJECT_POINTEES)
        blur(graph, object, 1);
    struct abstract_object *facts = &graph->objects.items[object];
    int32_t wrapped = facts->function ? 0 : (int32_t)wrap(offset, facts->modulus);
    uint64_t *pointee =
        object ? map_slot(&graph->pointee_index, PAIR_KEY(object, (uint32_t)wrapped)) : NULL;
    graph->failed |= !pointee;
    if (pointee && !*pointee) {
        facts->pointee_count++;
        *pointee = ADD(graph, pointees, {object, made_by, wrapped});
    }
    return pointee ? (uint32_t)*pointee : 0;
}

void points_to_address(struct points_to *graph, uint32_t node, uint32_t object) {
    if (!graph->failed)
        points_to_insert(graph, node, find_pointee(graph, object, 0, 0));
}

static void apply_access(struct points_to *graph, struct rule rule, struct pointee pointee) {
    struct abstract_object object = graph->objects.items[pointee.object];
    if (object.function || (object.constant && rule.kind == RULE_STORE))
        return;
    if (rule.amount > MAX_ACCESS_BYTES) {
        blur(graph, pointee.object, 1);
        rule.amount = 1;
    }
    for (int64_t at = pointee.offset - wrap(pointee.offset, graph->pointer_bytes);
         at < (int64_t)pointee.offset + rule.amount; at += graph->pointer_bytes) {
        uint32_t field = field_node(graph, pointee.object, at);
        bool loads = rule.kind == RULE_LOAD;
        points_to_copy(graph, loads ? field : rule.other, loads ? rule.other : field);
    }
}

static void apply_to_pointee(struct points_to *graph, uint32_t index, uint32_t at) {
    struct rule rule = graph->rules.items[index];
    struct pointee pointee = graph->pointees.items[at];
    switch (rule.kind) {
    case RULE_OFFSET:
        // A rule that feeds on its own result is stepping through an array.
        if (pointee.made_by == index)
            blur(graph, pointee.object, rule.amount);
        points_to_insert(
            graph, rule.other,
            find_pointee(graph, pointee.object, (int64_t)pointee.offset + rule.amount, index));
        break;
    case RULE_STRIDE:
        blur(graph, pointee.object, rule.amount);
        points_to_insert(graph, rule.other, find_pointee(graph, pointee.object, pointee.offset, 0));
        break;
    case RULE_COPY:
        points_to_insert(graph, rule.other, at);
        break;
    case RULE_CALL:
        if (graph->objects.items[pointee.object].function)
            graph->client.call(graph, rule.other, graph->objects.items[pointee.object].function, 0);
        break;
    default:
        apply_access(graph, rule, pointee);
        break;
    }
}

static void apply_to_pools(struct points_to *graph, uint32_t index, uint8_t pools) {
    struct rule rule = graph->rules.items[index];
    for (uint32_t pool = POOL_WORLD; pool <= POOL_BLOB; pool++) {
        if (!(pools & pool))
            continue;
        if (rule.kind == RULE_CALL)
            graph->client.call(graph, rule.other, 0, pool);
        else if (rule.kind == RULE_STORE || rule.kind == RULE_INITIALIZE)
            points_to_copy(graph, rule.other, pool);
        else
            points_to_pool(graph, rule.other, pool);
    }
}

// Applying a rule can send the node's pointees to the blob and so empty it, hence the indexes.
static void apply(struct points_to *graph, uint32_t node, uint32_t rule, uint32_t from, uint32_t to,
                  uint8_t pools) {
    apply_to_pools(graph, rule, pools);
    for (uint32_t i = from; i < to && i < graph->nodes.items[node].pointees.count; i++)
        apply_to_pointee(graph, rule, graph->nodes.items[node].pointees.items[i]);
}

static void add_rule(struct points_to *graph, uint32_t node, struct rule added) {
    struct node source = graph->nodes.items[node];
    added.next = source.first_rule;
    uint32_t rule = ADD(graph, rules, added);
    graph->nodes.items[node].first_rule = rule;
    apply(graph, node, rule, 0, source.passed_on, source.pools_passed_on);
}

void points_to_new_copy(struct points_to *graph, uint32_t from, uint32_t to) {
    if (!graph->failed && from && to && from != to)
        add_rule(graph, from, (struct rule){RULE_COPY, to});
}

void points_to_rule(struct points_to *graph, enum rule_kind kind, uint32_t node, uint32_t other,
                    int32_t amount) {
    if (graph->failed || !node || (!other && kind != RULE_CALL))
        return;
    if (kind == RULE_COPY) {
        uint64_t *known = map_slot(&graph->copies, PAIR_KEY(node, other));
        graph->failed |= !known;
        if (!known || *known || node == other)
            return;
        *known = true;
    }
    add_rule(graph, node, (struct rule){kind, other, .amount = amount});
}

static void join_pool(struct points_to *graph, enum pool pool, uint32_t pointee) {
    uint32_t index = graph->pointees.items[pointee].object;
    graph->objects.items[index].pools |= (uint8_t)pool;
    struct abstract_object object = graph->objects.items[index];
    if (object.function)
        graph->client.pooled(graph, object.function, pool);
    for (uint32_t at = object.first_field; at; at = graph->fields.items[at].next)
        link_to_pools(graph, graph->fields.items[at].node, (uint8_t)pool, object.constant);
    if (pool == POOL_BLOB && graph->blob_escaped)
        send_to_pool(graph, POOL_WORLD, pointee);
}

static void update_pool(struct points_to *graph, enum pool pool) {
    // Once either pool can lead to the other, unseen code can reach all of the blob.
    if (!graph->blob_escaped && (graph->nodes.items[pool].pools & ~(unsigned)pool)) {
        graph->blob_escaped = true;
        FOR_EACH (pointee, graph->nodes.items[POOL_BLOB].pointees)
            send_to_pool(graph, POOL_WORLD, *pointee);
    }
    while (graph->nodes.items[pool].passed_on < graph->nodes.items[pool].pointees.count) {
        struct node *node = &graph->nodes.items[pool];
        join_pool(graph, pool, node->pointees.items[node->passed_on++]);
    }
}

llscope_error *points_to_solve(struct points_to *graph) {
    while (graph->work.count && !graph->failed) {
        SCOPED_ARRAY index_array round = graph->work;
        graph->work = (index_array){0};
        FOR_EACH (index, round) {
            struct node *node = &graph->nodes.items[*index];
            node->waiting = false;
            if (*index <= LAST_POOL_NODE) {
                update_pool(graph, *index);
                continue;
            }
            struct node before = *node;
            node->passed_on = node->pointees.count;
            node->pools_passed_on = node->pools;
            for (uint32_t rule = before.first_rule; rule; rule = graph->rules.items[rule].next)
                apply(graph, *index, rule, before.passed_on, before.pointees.count,
                      before.pools & ~before.pools_passed_on);
        }
    }
    return graph->failed ? error_no_memory() : NULL;
}
