#include "compiler/instrument/assembly.h"

struct field {
    const char *name;
    int32_t offset;
};

static const struct field thread_fields[] = {
    {"counters", THREAD_COUNTERS},
    {"cursor", THREAD_CURSOR},
    {"ticket", THREAD_TICKET},
    {"enter", THREAD_ENTER},
    {"refill", THREAD_REFILL},
    {"miss", THREAD_MISS},
    {"allocation_site", THREAD_ALLOCATION_SITE},
    {"clock_budget", THREAD_CLOCK_BUDGET},
    {"callee", THREAD_CALLEE},
    {"trace_call", THREAD_TRACE_CALL},
    {"trace_target", THREAD_TRACE_TARGET},
    {"trace_return", THREAD_TRACE_RETURN},
    {"ledger", THREAD_LEDGER},
    {0},
};

static const struct field ledger_fields[] = {
    {"ledger.call", LEDGER_CALL},
    {"ledger.callee", LEDGER_CALLEE},
    {"ledger.enter", LEDGER_ENTER},
    {"ledger.target", LEDGER_TARGET},
    {"ledger.visit", LEDGER_VISIT},
    {"ledger.none", NO_LEDGER},
    {"account.limit", ACCOUNT_LIMIT},
    {"account.calls", ACCOUNT_CALLS},
    {"link.calls", LINK_CALLS},
    {"link.function", LINK_FUNCTION},
    {"link.account", LINK_ACCOUNT},
    {"link.target", LINK_TARGET},
    {0},
};

static const struct field unit_fields[] = {
    {"enter", BUILT_ENTER},
    {"miss", BUILT_MISS},
    {"counts_thread", BUILT_COUNTS_THREAD},
    {"memory_thread", BUILT_MEMORY_THREAD},
    {"trace_thread", BUILT_TRACE_THREAD},
    {"counter_offset", BUILT_COUNTER_OFFSET},
    {"step_base", BUILT_STEP_BASE},
    {"header_base", BUILT_HEADER_BASE},
    {"site_base", BUILT_SITE_BASE},
    {"contexts_thread", BUILT_CONTEXTS_THREAD},
    {0},
};

struct spelling {
    const struct emitter *emitter;
    const struct assembly *assembly;
    struct text *text;
};

// Whether the text starts with this whole name.
static bool has_name(const char *at, const char *name) {
    while (*name && *at == *name)
        at++, name++;
    return !*name && strchr(":} ]", *at);
}

static const struct field *find_field(const char *at, const char *prefix,
                                      const struct field *field) {
    if (!starts_with(at, prefix))
        return NULL;
    while (field->name && !has_name(at + strlen(prefix), field->name))
        field++;
    return field->name ? field : NULL;
}

static bool has_register(const struct operand *operand) {
    return operand->constraint && (operand->value || *operand->constraint == '=');
}

// `*index` is LLVM's number for it.
static const struct operand *find_operand(const struct assembly *assembly, const char *at,
                                          unsigned *index) {
    *index = 0;
    for (size_t i = 0; i < MAX_OPERANDS && assembly->operands[i].name; i++) {
        if (has_name(at, assembly->operands[i].name))
            return &assembly->operands[i];
        *index += has_register(&assembly->operands[i]);
    }
    return NULL;
}

static bool holds(const struct spelling *spelling, const char *condition) {
    if (has_name(condition, "built"))
        return !spelling->emitter->thread;
    if (has_name(condition, "jit"))
        return spelling->emitter->thread;
    unsigned index = 0;
    const struct operand *operand = find_operand(spelling->assembly, condition, &index);
    return operand && (operand->number || operand->value);
}

static void spell_line(const struct spelling *spelling, const char *at);

// An unknown name is kept as it is, for the assembler to refuse.
static void spell_name(const struct spelling *spelling, const char *name, size_t length) {
    struct text *text = spelling->text;
    int32_t thread = spelling->emitter->thread;
    unsigned index = 0;
    const struct operand *operand = find_operand(spelling->assembly, name, &index);
    const struct field *field = NULL;
    if (operand && operand->constraint) {
        size_t modifier = strlen(operand->name);
        text_add(text, "${");
        text_append_number(text, index);
        text_append(text, name + modifier, length - modifier);
        text_add(text, "}");
    } else if ((field = find_field(name, "", ledger_fields)) ||
               (field = find_field(name, "state.", thread_fields))) {
        text_append_number(text, (uint64_t)field->offset);
    } else if (operand) {
        text_append_number(text, operand->number);
    } else if ((field = find_field(name, "unit.", unit_fields))) {
        text_add(text, BUILT_LABEL "+");
        text_append_number(text, (uint64_t)field->offset);
    } else if ((field = find_field(name, "thread.", thread_fields))) {
        text_add(text, thread + field->offset < 0 ? "-" : "");
        text_append_number(text, (uint64_t)labs(thread + field->offset));
        spell_line(spelling, thread ? "" : spelling->assembly->from_gate);
    } else {
        text_printf(text, "{%.*s}", (int)length, name);
    }
}

static void spell_line(const struct spelling *spelling, const char *at) {
    for (;; at++) {
        size_t length = strcspn(at, "{$\n");
        text_append(spelling->text, at, length);
        at += length;
        if (*at == '$') {
            text_add(spelling->text, "$$");
        } else if (*at == '{') {
            length = strcspn(++at, "}");
            spell_name(spelling, at, length);
            at += length;
        } else {
            return;
        }
    }
}

static void spell(struct emitter *emitter, const struct assembly *assembly, struct text *text) {
    const struct spelling spelling = {emitter, assembly, text};
    for (const char *at = assembly->text; *at; at += *at == '\n') {
        bool wanted = true;
        if (*at == '[') {
            for (; *at != ']'; at += strcspn(at, " ]"))
                wanted &= holds(&spelling, ++at);
            at++;
        }
        if (wanted) {
            spell_line(&spelling, at + strspn(at, " "));
            text_add(text, "\n");
        }
        at += strcspn(at, "\n");
    }
    emitter->unit->failed |= text->failed;
}

static void add_constraint(struct text *constraints, const char *more) {
    text_add(constraints, constraints->length && *more ? "," : "");
    text_add(constraints, more);
}

LLVMValueRef assembly_emit(struct emitter *emitter, const struct assembly *assembly) {
    SCOPED_TEXT struct text text = {0};
    SCOPED_TEXT struct text constraints = {0};
    LLVMValueRef inputs[MAX_OPERANDS];
    LLVMTypeRef types[MAX_OPERANDS];
    LLVMTypeRef outputs[MAX_OPERANDS];
    unsigned count = 0, output_count = 0;
    for (size_t i = 0; i < MAX_OPERANDS; i++) {
        const struct operand *operand = &assembly->operands[i];
        if (!has_register(operand))
            continue;
        add_constraint(&constraints, operand->constraint);
        if (operand->value) {
            inputs[count] = operand->value;
            types[count++] = LLVMTypeOf(operand->value);
        } else {
            outputs[output_count++] = operand->is_pointer
                                          ? LLVMPointerTypeInContext(emitter->context, 0)
                                          : LLVMInt64TypeInContext(emitter->context);
        }
    }
    add_constraint(&constraints, assembly->clobbers);
    emitter->unit->failed |= constraints.failed;
    spell(emitter, assembly, &text);
    LLVMTypeRef result =
        output_count > 1 ? LLVMStructTypeInContext(emitter->context, outputs, output_count, false)
        : output_count   ? outputs[0]
                         : LLVMVoidTypeInContext(emitter->context);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    LLVMValueRef code =
        LLVMGetInlineAsm(type, text_string(&text), text.length, text_string(&constraints),
                         constraints.length, true, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(emitter->builder, type, code, inputs, count, "");
    if (emitter->thread)
        emit_mark_probe(emitter, call);
    return call;
}

void assembly_append(struct emitter *emitter, const struct assembly *assembly) {
    SCOPED_TEXT struct text text = {0};
    spell(emitter, assembly, &text);
    LLVMAppendModuleInlineAsm(emitter->description->module, text_string(&text), text.length);
}
