#include "runtime/cfi_expression.h"

#include "runtime/cfi_input.h"

// The operations of DWARF 5, section 7.7.1.
enum {
    OP_ADDR = 0x03,
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_CONST8S = 0x0f,
    OP_CONSTU,
    OP_CONSTS,
    OP_DUP,
    OP_DROP,
    OP_OVER,
    OP_PICK,
    OP_SWAP,
    OP_ROT,
    OP_ABS = 0x19,
    OP_AND,
    OP_DIV,
    OP_MINUS,
    OP_MOD,
    OP_MUL,
    OP_NEG,
    OP_NOT,
    OP_OR,
    OP_PLUS,
    OP_PLUS_UCONST,
    OP_SHL,
    OP_SHR,
    OP_SHRA,
    OP_XOR,
    OP_BRA,
    OP_EQ,
    OP_GE,
    OP_GT,
    OP_LE,
    OP_LT,
    OP_NE,
    OP_SKIP,
    OP_LIT0,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_DEREF_SIZE = 0x94,
    OP_NOP = 0x96,
};

enum { DEEPEST = 32, MOST_OPERATIONS = 1024 };

// Any fault sets `in.failed`.
struct machine {
    struct input in;
    const uint8_t *start;
    const struct frame_registers *frame;
    struct frame_memory memory;
    size_t depth;
    uint64_t stack[DEEPEST];
};

static void push(struct machine *machine, uint64_t value) {
    machine->in.failed |= machine->depth == DEEPEST;
    if (!machine->in.failed)
        machine->stack[machine->depth++] = value;
}

static uint64_t peek(struct machine *machine, uint64_t from_top) {
    machine->in.failed |= from_top >= machine->depth;
    return machine->in.failed ? 0 : machine->stack[machine->depth - 1 - from_top];
}

static uint64_t pop(struct machine *machine) {
    uint64_t value = peek(machine, 0);
    machine->depth -= !machine->in.failed;
    return value;
}

static uint64_t read_constant(struct input *in, unsigned op) {
    unsigned size = 1U << (op - OP_CONST1U) / 2;
    uint64_t sign = op % 2 ? 1ULL << (8 * size - 1) : 0;
    return (read_fixed(in, size) ^ sign) - sign;
}

static uint64_t from_register(struct machine *machine, uint64_t number) {
    uintptr_t value = 0;
    machine->in.failed |= !frame_register(machine->frame, number, &value);
    return value + read_leb(&machine->in, true);
}

static uint64_t load(struct machine *machine, uint64_t size) {
    uint64_t address = pop(machine);
    uintptr_t word = 0;
    machine->in.failed = machine->in.failed || !size || address % 8 + size > 8 ||
                         !machine->memory.read_word(machine->memory.user, address & ~7ULL, &word);
    return machine->in.failed ? 0 : word >> 8 * (address % 8) & UINT64_MAX >> (64 - 8 * size);
}

static void branch(struct machine *machine, bool taken) {
    struct input *in = &machine->in;
    ptrdiff_t distance = (int16_t)read_fixed(in, 2);
    in->failed |= taken && (distance < machine->start - in->at || distance > in->end - in->at);
    if (taken && !in->failed)
        in->at += distance;
}

// Moves the top entry down, below that many others.
static void sink(struct machine *machine, size_t below) {
    peek(machine, below);
    for (size_t i = machine->depth - 1; !machine->in.failed && below--; i--) {
        uint64_t held = machine->stack[i];
        machine->stack[i] = machine->stack[i - 1];
        machine->stack[i - 1] = held;
    }
}

static uint64_t combine(struct machine *machine, unsigned op) {
    uint64_t b = pop(machine);
    uint64_t a = pop(machine);
    switch (op) {
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_PLUS:
        return a + b;
    case OP_MINUS:
        return a - b;
    case OP_MUL:
        return a * b;
    case OP_DIV:
    case OP_MOD:
        if (!b)
            break;
        return op == OP_MOD ? a % b : b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
    case OP_SHL:
        return b < 64 ? a << b : 0;
    case OP_SHR:
        return b < 64 ? a >> b : 0;
    case OP_SHRA:
        return (uint64_t)((int64_t)a >> (b < 64 ? b : 63));
    case OP_EQ:
    case OP_NE:
        return (a == b) == (op == OP_EQ);
    case OP_LT:
    case OP_GE:
        return ((int64_t)a < (int64_t)b) == (op == OP_LT);
    case OP_GT:
    case OP_LE:
        return ((int64_t)a > (int64_t)b) == (op == OP_GT);
    default:
        break;
    }
    machine->in.failed = true;
    return 0;
}

// For an operation that ends by pushing a value.
static uint64_t result_of(struct machine *machine, unsigned op) {
    struct input *in = &machine->in;
    if (op >= OP_LIT0 && op <= OP_LIT31)
        return op - OP_LIT0;
    if (op >= OP_BREG0 && op <= OP_BREG31)
        return from_register(machine, op - OP_BREG0);
    if (op >= OP_CONST1U && op <= OP_CONST8S)
        return read_constant(in, op);
    switch (op) {
    case OP_ADDR:
        return read_fixed(in, 8);
    case OP_CONSTU:
    case OP_CONSTS:
        return read_leb(in, op == OP_CONSTS);
    case OP_BREGX:
        return from_register(machine, read_leb(in, false));
    case OP_DEREF:
    case OP_DEREF_SIZE:
        return load(machine, op == OP_DEREF ? 8 : read_fixed(in, 1));
    case OP_DUP:
    case OP_OVER:
    case OP_PICK:
        return peek(machine, op == OP_PICK ? read_fixed(in, 1) : op == OP_OVER);
    case OP_ABS:
        return (int64_t)peek(machine, 0) < 0 ? -pop(machine) : pop(machine);
    case OP_NEG:
        return -pop(machine);
    case OP_NOT:
        return ~pop(machine);
    case OP_PLUS_UCONST:
        push(machine, read_leb(in, false));
        return combine(machine, OP_PLUS);
    default:
        return combine(machine, op);
    }
}

static void run_operation(struct machine *machine) {
    unsigned op = (unsigned)read_fixed(&machine->in, 1);
    if (op == OP_DROP)
        pop(machine);
    else if (op == OP_SWAP || op == OP_ROT)
        sink(machine, op == OP_SWAP ? 1 : 2);
    else if (op == OP_SKIP || op == OP_BRA)
        branch(machine, op == OP_SKIP || pop(machine));
    else if (op != OP_NOP)
        push(machine, result_of(machine, op));
}

bool cfi_evaluate(struct cfi_span expression, const struct frame_registers *frame,
                  struct frame_memory memory, const uintptr_t *first, uintptr_t *result) {
    struct machine machine = {
        {expression.bytes, expression.bytes + expression.size}, expression.bytes, frame, memory};
    if (first)
        push(&machine, *first);
    for (int count = 0; machine.in.at < machine.in.end && !machine.in.failed; count++) {
        run_operation(&machine);
        machine.in.failed |= count == MOST_OPERATIONS;
    }
    *result = pop(&machine);
    return !machine.in.failed;
}
