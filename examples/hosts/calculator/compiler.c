// Source to IR with line tables. Nothing here knows of llscope.
#include "compiler.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 1 << 16, NAME_ROOM = 64 };

struct compiler {
    const char *path, *at, *line_start;
    unsigned line;
    char parameter[NAME_ROOM];
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMDIBuilderRef debug;
    LLVMMetadataRef file;
    LLVMTypeRef integer, signature;
    LLVMValueRef function, cells, on_fault;
};

static void expected(const struct compiler *c, const char *what) {
    fprintf(stderr, "%s:%u:%td: expected %s\n", c->path, c->line, c->at - c->line_start + 1, what);
    exit(1);
}

static char peek(struct compiler *c) {
    c->at += strspn(c->at, " \t\r");
    c->at += *c->at == '#' ? strcspn(c->at, "\n") : 0;
    return *c->at;
}

static bool accept(struct compiler *c, char wanted) {
    if (peek(c) != wanted)
        return false;
    c->at++;
    return true;
}

static void expect(struct compiler *c, char wanted) {
    if (!accept(c, wanted))
        expected(c, (char[]){'\'', wanted, '\'', 0});
}

static void read_name(struct compiler *c, char name[NAME_ROOM]) {
    int length = 0;
    peek(c);
    if (sscanf(c->at, "%63[a-z_]%n", name, &length) != 1)
        expected(c, "a name");
    c->at += length;
}

static LLVMMetadataRef next_token_place(struct compiler *c) {
    peek(c);
    return LLVMDIBuilderCreateDebugLocation(c->context, c->line,
                                            (unsigned)(c->at - c->line_start + 1),
                                            LLVMGetSubprogram(c->function), NULL);
}

static LLVMBuilderRef build_at(struct compiler *c, LLVMMetadataRef place) {
    LLVMSetCurrentDebugLocation2(c->builder, place);
    return c->builder;
}

static LLVMValueRef number(const struct compiler *c, long long value) {
    return LLVMConstInt(c->integer, (unsigned long long)value, true);
}

static LLVMBasicBlockRef new_block(const struct compiler *c, const char *name) {
    return LLVMAppendBasicBlockInContext(c->context, c->function, name);
}

static LLVMValueRef expression(struct compiler *c);

static LLVMValueRef cell(struct compiler *c, LLVMMetadataRef place) {
    LLVMValueRef index = expression(c);
    expect(c, ']');
    index = LLVMBuildAnd(build_at(c, place), index, number(c, CELLS - 1), "index");
    LLVMValueRef address = LLVMBuildGEP2(c->builder, c->integer, c->cells, &index, 1, "cell");
    if (!accept(c, '='))
        return LLVMBuildLoad2(c->builder, c->integer, address, "value");
    LLVMValueRef value = expression(c);
    LLVMBuildStore(build_at(c, place), value, address);
    return value;
}

static LLVMValueRef operand(struct compiler *c) {
    LLVMMetadataRef place = next_token_place(c);
    if (isdigit((unsigned char)peek(c)))
        return number(c, strtoll(c->at, (char **)&c->at, 10));
    if (accept(c, '['))
        return cell(c, place);
    LLVMValueRef callee = NULL;
    if (peek(c) != '(') {
        char name[NAME_ROOM];
        read_name(c, name);
        if (strcmp(name, c->parameter) == 0)
            return LLVMGetParam(c->function, 0);
        callee = LLVMGetNamedFunction(c->module, name);
        if (!callee)
            expected(c, "a name that is defined");
    }
    expect(c, '(');
    LLVMValueRef value = expression(c);
    expect(c, ')');
    return callee ? LLVMBuildCall2(build_at(c, place), c->signature, callee, &value, 1, "") : value;
}

static LLVMValueRef divide(struct compiler *c, LLVMValueRef left, LLVMValueRef right) {
    LLVMBasicBlockRef bad = new_block(c, "bad");
    LLVMBasicBlockRef good = new_block(c, "good");
    LLVMBuildCondBr(c->builder, LLVMBuildICmp(c->builder, LLVMIntSLE, right, number(c, 0), ""), bad,
                    good);
    LLVMPositionBuilderAtEnd(c->builder, bad);
    LLVMBuildCall2(c->builder, LLVMFunctionType(LLVMVoidTypeInContext(c->context), NULL, 0, false),
                   c->on_fault, NULL, 0, "");
    LLVMBuildUnreachable(c->builder);
    LLVMPositionBuilderAtEnd(c->builder, good);
    return LLVMBuildSDiv(c->builder, left, right, "");
}

static LLVMValueRef apply(struct compiler *c, char sign, LLVMValueRef left, LLVMValueRef right) {
    switch (sign) {
    case '+':
        return LLVMBuildAdd(c->builder, left, right, "");
    case '-':
        return LLVMBuildSub(c->builder, left, right, "");
    case '*':
        return LLVMBuildMul(c->builder, left, right, "");
    case '/':
        return divide(c, left, right);
    default:
        return LLVMBuildZExt(c->builder, LLVMBuildICmp(c->builder, LLVMIntSLT, left, right, ""),
                             c->integer, "");
    }
}

static LLVMValueRef operation(struct compiler *c, size_t level) {
    static const char *const signs[] = {"<", "+-", "*/", NULL};
    if (!signs[level])
        return operand(c);
    LLVMValueRef left = operation(c, level + 1);
    while (peek(c) && strchr(signs[level], peek(c))) {
        LLVMMetadataRef place = next_token_place(c);
        char sign = *c->at++;
        LLVMValueRef right = operation(c, level + 1);
        build_at(c, place);
        left = apply(c, sign, left, right);
    }
    return left;
}

static LLVMValueRef expression(struct compiler *c) {
    LLVMValueRef condition = operation(c, 0);
    if (!accept(c, '?'))
        return condition;
    LLVMBasicBlockRef arms[] = {new_block(c, "then"), new_block(c, "else")};
    LLVMBasicBlockRef join = new_block(c, "join");
    LLVMValueRef values[2];
    LLVMBuildCondBr(c->builder, LLVMBuildIsNotNull(c->builder, condition, ""), arms[0], arms[1]);
    for (int i = 0; i < 2; i++) {
        if (i)
            expect(c, ':');
        LLVMPositionBuilderAtEnd(c->builder, arms[i]);
        values[i] = expression(c);
        arms[i] = LLVMGetInsertBlock(c->builder);
        LLVMBuildBr(c->builder, join);
    }
    LLVMPositionBuilderAtEnd(c->builder, join);
    LLVMValueRef chosen = LLVMBuildPhi(c->builder, c->integer, "");
    LLVMAddIncoming(chosen, values, arms, 2);
    return chosen;
}

static void definition(struct compiler *c) {
    char name[NAME_ROOM];
    read_name(c, name);
    expect(c, '(');
    read_name(c, c->parameter);
    expect(c, ')');
    expect(c, '=');
    c->function = LLVMAddFunction(c->module, name, c->signature);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(c->debug, c->file, NULL, 0, 0);
    LLVMSetSubprogram(c->function, LLVMDIBuilderCreateFunction(
                                       c->debug, c->file, name, strlen(name), "", 0, c->file,
                                       c->line, type, false, true, c->line, LLVMDIFlagZero, true));
    LLVMPositionBuilderAtEnd(build_at(c, next_token_place(c)), new_block(c, "entry"));
    LLVMBuildRet(c->builder, expression(c));
}

static void start_module(struct compiler *c) {
    c->module = LLVMModuleCreateWithNameInContext(c->path, c->context);
    c->builder = LLVMCreateBuilderInContext(c->context);
    c->debug = LLVMCreateDIBuilder(c->module);
    c->file = LLVMDIBuilderCreateFile(c->debug, c->path, strlen(c->path), ".", 1);
    LLVMDIBuilderCreateCompileUnit(c->debug, LLVMDWARFSourceLanguageC, c->file, "", 0, true, "", 0,
                                   0, "", 0, LLVMDWARFEmissionLineTablesOnly, 0, true, false, "", 0,
                                   "", 0);
    const char key[] = "Debug Info Version";
    LLVMValueRef version =
        LLVMConstInt(LLVMInt32TypeInContext(c->context), LLVMDebugMetadataVersion(), false);
    LLVMAddModuleFlag(c->module, LLVMModuleFlagBehaviorWarning, key, strlen(key),
                      LLVMValueAsMetadata(version));
    c->integer = LLVMInt64TypeInContext(c->context);
    c->signature = LLVMFunctionType(c->integer, &c->integer, 1, false);
    LLVMTypeRef array = LLVMArrayType2(c->integer, CELLS);
    c->cells = LLVMAddGlobal(c->module, array, "cells");
    LLVMSetInitializer(c->cells, LLVMConstNull(array));
}

LLVMModuleRef compile(LLVMContextRef context, const char *path, const char *source,
                      void (*on_fault)(void)) {
    struct compiler c = {.path = path, .at = source, .line_start = source, .context = context};
    start_module(&c);
    c.on_fault =
        LLVMConstIntToPtr(number(&c, (long long)on_fault), LLVMPointerTypeInContext(context, 0));
    do {
        c.line++;
        c.line_start = c.at;
        if (peek(&c) && peek(&c) != '\n')
            definition(&c);
    } while (accept(&c, '\n'));
    if (peek(&c))
        expected(&c, "the end of the line");
    LLVMDIBuilderFinalize(c.debug);
    LLVMDisposeDIBuilder(c.debug);
    LLVMDisposeBuilder(c.builder);
    return c.module;
}
