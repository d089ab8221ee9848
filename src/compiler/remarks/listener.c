#include "compiler/remarks/listener.h"

#include "base/file.h"
#include "bridge/ir.h"
#include "bridge/loops.h"
#include "bridge/remarks.h"
#include "compiler/remarks/heard.h"
#include "compiler/remarks/loop_keys.h"
#include "format/unit/unit.h"

#include <llvm-c/DebugInfo.h>

#include <stddef.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// A loop whose front end did not say where it starts.
struct numbered_loop {
    bridge_block_handle *header;
    uint64_t key;
};

struct llscope_listener {
    LLVMModuleRef module;
    const void *handler; // the context's, while this listens
    struct names names;
    ARRAY(struct heard_remark) remarks;
    struct map by_hash; // to 1 + an index, as are the next two
    struct map by_file, by_header;
    metadata_list files;
    ARRAY(bool) system_files;
    ARRAY(struct numbered_loop) loops;
    bridge_loops *last_loops; // or NULL
    llscope_error *error;
};

static name_id intern(llscope_listener *listener, struct slice text) {
    return text.length ? names_add(&listener->names, text.bytes, text.length) : 0;
}

static bool is_system(LLVMMetadataRef file) {
    unsigned name_length = 0, folder_length = 0;
    const char *name = LLVMDIFileGetFilename(file, &name_length);
    const char *folder = LLVMDIFileGetDirectory(file, &folder_length);
    SCOPED_TEXT struct text joined = {0};
    SCOPED_TEXT struct text path = {0};
    if (name_length && *name != '/' && folder_length)
        text_printf(&joined, "%.*s/", (int)folder_length, folder);
    text_append(&joined, name, name_length);
    path_append_tidy(&path, text_string(&joined));
    return path_is_system(text_string(&path)) || path_is_rusts_own(text_string(&path));
}

static llscope_error *add_file(llscope_listener *listener, LLVMMetadataRef file) {
    size_t failures = text_failures();
    TRY(PUSH(listener->files, file));
    TRY(PUSH(listener->system_files, is_system(file)));
    TRY(text_check_since(failures));
    return map_put(&listener->by_file, KEY(file), listener->files.count);
}

static uint32_t file_number(llscope_listener *listener, LLVMMetadataRef file) {
    uint32_t number = file ? (uint32_t)map_get(&listener->by_file, KEY(file)) : 0;
    if (number || !file || listener->error)
        return number;
    listener->error = add_file(listener, file);
    return listener->error ? 0 : listener->files.count;
}

static bool is_in_system(const llscope_listener *listener, struct heard_place place) {
    return place.file && listener->system_files.items[place.file - 1];
}

static struct heard_place place_of(llscope_listener *listener, LLVMMetadataRef location) {
    return (struct heard_place){
        file_number(listener, LLVMDIScopeGetFile(LLVMDILocationGetScope(location))),
        LLVMDILocationGetLine(location), LLVMDILocationGetColumn(location)};
}

// The innermost frame outside system headers, or else the innermost of all.
static struct heard_place user_place_of(llscope_listener *listener, LLVMMetadataRef location) {
    for (LLVMMetadataRef frame = location; frame; frame = LLVMDILocationGetInlinedAt(frame))
        if (!is_in_system(listener, place_of(listener, frame)))
            return place_of(listener, frame);
    return place_of(listener, location);
}

static bool is_at(LLVMMetadataRef location, const struct bridge_remark *given) {
    return LLVMDILocationGetLine(location) == given->line &&
           LLVMDILocationGetColumn(location) == given->column &&
           LLVMDIScopeGetFile(LLVMDILocationGetScope(location)) == given->file;
}

// A remark's own place does not say what it was inlined into, but an instruction's does.
static LLVMMetadataRef find_location(const struct bridge_remark *given) {
    FOR_INSTRUCTIONS (instruction, given->block) {
        for (LLVMMetadataRef frame = LLVMInstructionGetDebugLoc(instruction); frame;
             frame = LLVMDILocationGetInlinedAt(frame))
            if (is_at(frame, given))
                return frame;
    }
    return NULL;
}

// A deleted block's address may be that of a new one.
static uint64_t number_loop(llscope_listener *listener, LLVMBasicBlockRef header) {
    uint64_t known = map_get(&listener->by_header, KEY(header));
    if (known && bridge_block_handle_get(listener->loops.items[known - 1].header) == header)
        return listener->loops.items[known - 1].key;
    const char *symbol = ir_name(LLVMGetBasicBlockParent(header));
    uint64_t serial =
        PAIR_KEY(LLVMGetNamedMetadataNumOperands(listener->module, BAGGAGE_OF_REMARKS),
                 listener->loops.count);
    uint64_t key = loop_marked_key(header);
    key = key ? key : XXH3_64bits_withSeed(symbol, strlen(symbol), serial) | 1;
    error_keep_first(&listener->error, PUSH(listener->loops, {NULL, key}));
    if (listener->error)
        return 0;
    LAST(listener->loops).header = bridge_block_handle_create(header);
    listener->error = map_put(&listener->by_header, KEY(header), listener->loops.count);
    return key;
}

// Finding the loops for each remark would take a large function the square of its size.
static const bridge_loops *loops_of(llscope_listener *listener, LLVMValueRef function) {
    if (listener->last_loops && bridge_loops_are_of(listener->last_loops, function))
        return listener->last_loops;
    bridge_loops_destroy(listener->last_loops);
    return listener->last_loops = bridge_loops_create(function);
}

static void find_loop(llscope_listener *listener, const struct bridge_remark *given,
                      struct heard_remark *remark) {
    bool splits =
        given->kind == BRIDGE_PASSED &&
        is_one_of(names_get(&listener->names, remark->pass), "loop-vectorize loop-distribute");
    LLVMMetadataRef start = bridge_loop_start_before(given->block);
    if (start && !splits && is_at(start, given)) {
        remark->user_place = user_place_of(listener, start);
        remark->loop = loop_key_of_place(start);
        return;
    }
    const bridge_loops *loops = loops_of(listener, given->function);
    LLVMBasicBlockRef header = bridge_loop_of(loops, given->block);
    bool is_stated = header && bridge_loop_stated_start(loops, header);
    remark->needs_latch = splits && !is_stated;
    if (!header)
        return;
    if ((start = bridge_loop_start(loops, header)))
        remark->user_place = user_place_of(listener, start);
    remark->loop = is_stated ? loop_key_of_place(start) : number_loop(listener, header);
    remark->latch = splits ? loop_key_of_place(bridge_loop_latch_place(loops, header)) : 0;
}

// A pass leaves its name out of the remarks that a pragma has asked for.
static name_id name_pass(llscope_listener *listener, const struct bridge_remark *given) {
    if (given->pass.length)
        return intern(listener, given->pass);
    bool distributes = starts_with(given->message.bytes, "loop not distributed");
    return names_intern(&listener->names, distributes ? "loop-distribute" : "loop-vectorize");
}

static bool is_about_loops(const char *pass) {
    return is_one_of(pass,
                     "loop-vectorize loop-unroll loop-unroll-and-jam loop-distribute "
                     "loop-interchange loop-flatten loop-versioning-licm transform-warning TTI");
}

static llscope_error *keep(llscope_listener *listener, const struct heard_remark *remark) {
    uint64_t *number =
        map_slot(&listener->by_hash, XXH3_64bits(remark, offsetof(struct heard_remark, count)) | 1);
    if (!number)
        return error_no_memory();
    if (!*number) {
        TRY(PUSH(listener->remarks, *remark));
        *number = listener->remarks.count;
    }
    listener->remarks.items[*number - 1].count++;
    return NULL;
}

static void hear(void *user, const struct bridge_remark *given) {
    static const enum remark_kind kinds[] = {[BRIDGE_PASSED] = REMARK_PASSED,
                                             [BRIDGE_MISSED] = REMARK_MISSED,
                                             [BRIDGE_EXPLAINED] = REMARK_ANALYSIS};
    llscope_listener *listener = user;
    LLVMMetadataRef scope = LLVMGetSubprogram(given->function);
    const char *symbol = ir_name(given->function);
    struct heard_remark remark = {
        .pass = name_pass(listener, given),
        .name = intern(listener, given->name),
        .message = intern(listener, given->message),
        // A leading \1 tells LLVM not to mangle the name, and is no part of it.
        .function = names_intern(&listener->names, symbol + (*symbol == '\1')),
        .callee = intern(listener, given->callee),
        .scope = intern(listener, bridge_scope_function(scope)),
        .home = intern(listener, bridge_scope_directory(scope)),
        .place = {file_number(listener, given->file), given->line, given->column},
        .kind = kinds[given->kind],
    };
    remark.user_place = remark.place;
    bool has_code = given->block && LLVMGetBasicBlockParent(given->block) == given->function;
    if (has_code && is_about_loops(names_get(&listener->names, remark.pass))) {
        find_loop(listener, given, &remark);
    } else if (has_code && is_in_system(listener, remark.place)) {
        LLVMMetadataRef location = find_location(given);
        remark.user_place = location ? user_place_of(listener, location) : remark.place;
    }
    error_keep_first(&listener->error, keep(listener, &remark));
}

llscope_error *listener_begin(LLVMModuleRef module, llscope_listener **listener) {
    llscope_listener *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    made->module = module;
    bridge_listen_to_remarks(LLVMGetModuleContext(module), hear, made);
    made->handler = bridge_diagnostic_handler(LLVMGetModuleContext(module));
    *listener = made;
    return NULL;
}

static llscope_error *pack(const llscope_listener *listener, enum destination destination) {
    TRY(text_check(&listener->names.text));
    SCOPED_TEXT struct text bytes = {0};
    text_append(&bytes, &listener->remarks.count, sizeof listener->remarks.count);
    text_append(&bytes, listener->remarks.items,
                listener->remarks.count * sizeof *listener->remarks.items);
    text_append(&bytes, listener->names.text.bytes, listener->names.text.length);
    TRY(text_check(&bytes));
    // A mark might change what the linker's passes do.
    FOR_EACH (loop, listener->loops) {
        LLVMBasicBlockRef header = bridge_block_handle_get(loop->header);
        if (destination == TO_CODE && header && LLVMGetBasicBlockTerminator(header))
            loop_mark(header, loop->key);
    }
    return baggage_add(listener->module, BAGGAGE_OF_REMARKS, destination,
                       &(struct baggage){{bytes.bytes, bytes.length}, listener->files});
}

llscope_error *listener_end(llscope_listener *listener, enum destination destination) {
    if (!listener)
        return NULL;
    LLVMContextRef context = LLVMGetModuleContext(listener->module);
    llscope_error *error = listener->error;
    if (bridge_diagnostic_handler(context) == listener->handler)
        bridge_stop_listening(context);
    else
        error_keep_first(&error, error_new(LLSCOPE_ERROR_ARGUMENT,
                                           "the context's diagnostic handler was replaced while "
                                           "llscope listened to its remarks"));
    error = error ? error : pack(listener, destination);
    FOR_EACH (loop, listener->loops)
        bridge_block_handle_destroy(loop->header);
    bridge_loops_destroy(listener->last_loops);
    names_free(&listener->names);
    array_free(&listener->remarks);
    map_free(&listener->by_hash);
    map_free(&listener->by_file);
    map_free(&listener->by_header);
    array_free(&listener->files);
    array_free(&listener->system_files);
    array_free(&listener->loops);
    free(listener);
    return error;
}
