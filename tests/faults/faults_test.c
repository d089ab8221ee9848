// The library's main paths, when memory or the disk runs out.
#include "../unit/this_processor.h"
#include "sweep.h"

#include "../unit/jits.h"

#include "base/file.h"
#include "compiler/driver/ir_file.h"
#include "profile/profile.h"
#include "session/session.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

static const char program[] =
    "@cells = global [16 x i64] zeroinitializer, align 64, !dbg !6\n"
    "@chosen = global ptr @leaf, align 64\n"
    "declare ptr @aligned_alloc(i64, i64)\n"
    "declare void @free(ptr)\n"
    "define internal i64 @leaf(ptr %p) !dbg !3 {\n"
    "  %n = load i64, ptr @cells, !dbg !5\n"
    "  store i64 %n, ptr %p, !dbg !5\n"
    "  ret i64 %n\n"
    "}\n"
    "define i64 @main(ptr %unused) {\n"
    "  %p = call ptr @aligned_alloc(i64 64, i64 64)\n"
    "  %f = load ptr, ptr @chosen\n"
    "  %a = call i64 %f(ptr %p)\n"
    "  %b = call i64 @leaf(ptr %p)\n"
    "  call void @free(ptr %p)\n"
    "  ret i64 %b\n"
    "}\n"
    // These two need labels that tell them apart.
    "define void @_ZN11application13storage_layer13ordered_tableIiE5clearEv() { ret void }\n"
    "define void @_ZN11application13storage_layer13ordered_tableIlE5clearEv() { ret void }\n"
    "!llvm.dbg.cu = !{!0}\n"
    "!llvm.module.flags = !{!2}\n"
    "!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)\n"
    "!1 = !DIFile(filename: \"source.c\", directory: \"\")\n"
    "!2 = !{i32 2, !\"Debug Info Version\", i32 3}\n"
    "!3 = distinct !DISubprogram(name: \"leaf\", file: !1, line: 1, type: !4, unit: !0,"
    " spFlags: DISPFlagDefinition)\n"
    "!4 = !DISubroutineType(types: !{})\n"
    "!5 = !DILocation(line: 2, column: 3, scope: !3)\n"
    "!6 = !DIGlobalVariableExpression(expr: !DIExpression(),"
    " var: !DIGlobalVariable(name: \"cells\", scope: !0, file: !1, type: !7, isDefinition: true))\n"
    "!7 = !DICompositeType(tag: DW_TAG_structure_type, name: \"row\", size: 1024, elements: "
    "!{!8})\n"
    "!8 = !DIDerivedType(tag: DW_TAG_member, name: \"first\", size: 64,"
    " baseType: !DIBasicType(name: \"long\", size: 64, encoding: DW_ATE_signed))\n";

static const char source[] = "static int twice(volatile int n) { return 2 * n; }\n"
                             "int total;\n"
                             "int main(int count, char **words) { return twice(count) + total; }\n";

static const char loop_source[] =
    "#include <stdbool.h>\n"
    "volatile int total;\n"
    "static int twice(int n) { return 2 * n; }\n"
    "int main(void) { for (int i = 0; i < 99; i++) total += twice(i); }\n";

static char folder[] = "/tmp/llscope-faults-XXXXXX";
static llscope_session *recorded; // has run the program, and does not change any more

// These stay open through a sweep, so they must also be usable after each failure.
static llscope_profile *viewed, *oldest;
static llscope_diff *compared;

static void close_profile(llscope_profile **profile) {
    llscope_profile_close(*profile);
}
#define SCOPED_PROFILE SCOPED(close_profile) llscope_profile *

static void destroy_session(llscope_session **session) {
    llscope_session_destroy(*session);
}
#define SCOPED_SESSION SCOPED(destroy_session) llscope_session *

static llscope_error *create_session(const char *destination, llscope_session **session) {
    llscope_session_options options = {sizeof options,
                                       LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_BACKTRACES |
                                           LLSCOPE_COLLECT_BLOCKS | LLSCOPE_COLLECT_CONTEXTS |
                                           (destination ? LLSCOPE_COLLECT_PASSES : 0),
                                       .trace = LLSCOPE_TRACE_CALLS | LLSCOPE_TRACE_MEMORY,
                                       .profile_path = destination, .simulate = "4K:4"};
    return llscope_session_create(&options, session);
}

// Only so that a failure to say what was found is not taken for a wrong answer.
static llscope_error *said(FILE *out) {
    return ferror(out) ? error_new(LLSCOPE_ERROR_SYSTEM, "No space left") : NULL;
}

// The profile then names the cause instead.
static llscope_error *check_shortfall(llscope_profile *profile) {
    bool spared = inject_spares;
    inject_spares = true;
    bool fell_short = DB_NUMBER(&profile->db, "SELECT 1 FROM notes WHERE text LIKE '%JIT%memory.'");
    inject_spares = spared;
    return fell_short ? error_no_memory() : NULL;
}

static llscope_error *print_session(llscope_session *session, FILE *out) {
    SCOPED_PROFILE profile = NULL;
    TRY(llscope_session_profile(session, &profile));
    TRY(check_shortfall(profile));
    print_tables(profile, out);
    return NULL;
}

// No fault of llscope's may fail the host's compile.
static void run_main(struct jit jit) {
    jit_function *main = jit_find(jit, "main");
    // The program's own allocations pass through llscope's hooks.
    inject_spares = true;
    main(NULL);
    inject_spares = false;
}

static llscope_error *run_in(llscope_session *session) {
    struct jit jit = jit_create(WITH_JITLINK);
    llscope_error *error = llscope_attach_lljit(session, jit.orc);
    if (!error) {
        jit_add(jit, program);
        run_main(jit);
    }
    jit_dispose(jit);
    return error;
}

// Writing the profile is swept by itself, which saves compiling for each of its faults.
static llscope_error *print_without_faults(llscope_session *session, FILE *out) {
    inject_spares = true;
    llscope_error *error = print_session(session, out);
    inject_spares = false;
    return error;
}

static llscope_error *compile_and_run(FILE *out, int variant) {
    (void)variant;
    SCOPED_SESSION session = NULL;
    TRY(create_session(NULL, &session));
    TRY(run_in(session));
    TRY(llscope_session_pause(session));
    return print_without_faults(session, out);
}

static llscope_error *run_code(llscope_session *session, struct jit jit) {
    static _Alignas(64) char array[64];
    llscope_code *code = NULL;
    llscope_bitcode_options options = {sizeof options, .features = OWN_FEATURE};
    TRY(llscope_code_generate(session, program, strlen(program), &options, &code));
    llscope_error *error = jit_load_code(jit, code);
    llscope_code_destroy(code);
    TRY(error);
    llscope_allocation allocation = {sizeof allocation, array, sizeof array, "array"};
    TRY(llscope_session_add_allocation(session, &allocation));
    TRY(llscope_session_add_note(session, "A note."));
    run_main(jit);
    return llscope_session_pause(session);
}

static llscope_error *generate_code(FILE *out, int variant) {
    (void)variant;
    SCOPED_SESSION session = NULL;
    TRY(create_session(NULL, &session));
    struct jit jit = jit_create(WITH_RUNTIME_DYLD);
    llscope_error *error = run_code(session, jit);
    error = error ? error : print_without_faults(session, out);
    llscope_error_destroy(llscope_object_removed(session, 1));
    jit_dispose(jit);
    return error;
}

static void print_edge(void *out, const llscope_edge *edge, uint64_t count) {
    fprintf(out, "%s>%s %lu\n", edge->site ? edge->site->symbol : "", edge->callee, count);
}

static void print_block(void *out, const llscope_block *block, uint64_t count) {
    fprintf(out, "%s %lu\n", block->place->symbol, count);
}

static llscope_error *print_depth(llscope_session *session, FILE *out) {
    llscope_assumptions *assumptions = NULL;
    TRY(llscope_assumptions_create(&assumptions));
    llscope_error *error = llscope_assumptions_add(assumptions, "targets main leaf\n", "test");
    error = error ? error : llscope_session_assume(session, assumptions);
    llscope_assumptions_destroy(assumptions);
    llscope_depth depth = {sizeof depth};
    TRY(error ? error : llscope_session_depth(session, "main", &depth));
    fprintf(out, "%lu %s\n", depth.frame_bytes, depth.reason);
    return NULL;
}

static llscope_error *ask_and_remove(llscope_session *session, struct jit jit, FILE *out) {
    inject_spares = true;
    OK(llscope_attach_lljit(session, jit.orc));
    LLVMOrcResourceTrackerRef tracker = jit_add_removable(jit, program);
    run_main(jit);
    llscope_error *error = print_depth(session, out);
    jit_remove(tracker);
    TRY(error);
    TRY(llscope_session_counts(session, print_edge, out));
    return llscope_session_block_counts(session, print_block, out);
}

static llscope_error *sum_removed(FILE *out, int variant) {
    (void)variant;
    SCOPED_SESSION session = NULL;
    llscope_session_options options = {
        sizeof options, LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS,
        .sum_removed = true};
    TRY(llscope_session_create(&options, &session));
    struct jit jit = jit_create(WITH_JITLINK);
    llscope_error *error = ask_and_remove(session, jit, out);
    jit_dispose(jit);
    return error ? error : print_without_faults(session, out);
}

// Code from before attaching, a call of its address, and a name that is defined twice.
static llscope_error *link_late(FILE *out, int variant) {
    (void)variant;
    SCOPED_SESSION session = NULL;
    llscope_session_options options = {sizeof options,
                                       LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_CALLS};
    TRY(llscope_session_create(&options, &session));
    struct jit jit = jit_create(WITH_RUNTIME_DYLD);
    jit_add(jit, "define i64 @early() uwtable { ret i64 1 }");
    char ir[200];
    snprintf(ir, sizeof ir,
             "declare i64 @early()\ndefine i64 @main() {\n call i64 @early()\n"
             " call i64 inttoptr (i64 %lu to ptr)()\n ret i64 0 }",
             (uintptr_t)jit_find(jit, "early"));
    llscope_error *error = llscope_attach_lljit(session, jit.orc);
    for (int round = 0; round < 2 && !error; round++) {
        LLVMOrcResourceTrackerRef tracker = jit_add_removable(jit, ir);
        // Compiling is swept by itself.
        inject_spares = true;
        run_main(jit);
        jit_remove(tracker);
    }
    jit_dispose(jit);
    TRY(error);
    SCOPED_PROFILE profile = NULL;
    TRY(llscope_session_profile(session, &profile));
    TRY(check_shortfall(profile));
    DB_FOR (row, &profile->db,
            "SELECT key || count FROM call_counts JOIN functions ON id = callee ORDER BY 1")
        fputs(db_column_text(row, 0), out);
    return db_take_error(&profile->db);
}

static llscope_error *take_profile(FILE *out, int variant) {
    (void)variant;
    return print_session(recorded, out);
}

static llscope_error *read_binary(FILE *out, int variant) {
    (void)variant;
    SCOPED_SESSION session = NULL;
    TRY(llscope_session_create(NULL, &session));
    TRY(llscope_session_add_binary(session, "built.o"));
    return print_without_faults(session, out);
}

static llscope_error *compile_file(FILE *out, int variant) {
    (void)variant;
    SCOPED_SESSION session = NULL;
    llscope_session_options options = {sizeof options, LLSCOPE_COLLECT_FRAMES};
    TRY(llscope_session_create(&options, &session));
    TRY(llscope_compile_files(session, NULL, (const char *[]){"program.ll"}, 1, NULL));
    return print_without_faults(session, out);
}

static llscope_error *print_remarks(llscope_session *session, FILE *out) {
    SCOPED_PROFILE profile = NULL;
    TRY(llscope_session_profile(session, &profile));
    TRY(llscope_profile_print(profile, LLSCOPE_VIEW_REMARKS, NULL, out));
    DB_FOR (row, &profile->db,
            "SELECT ir FROM ir_versions UNION ALL SELECT command FROM reproducers"
            " UNION ALL SELECT sum(instructions) FROM region_blocks")
        fputs(db_column_text(row, 0), out);
    return db_take_error(&profile->db);
}

static llscope_error *explain_compile(FILE *out, int variant) {
    (void)variant;
    SCOPED_SESSION session = NULL;
    llscope_session_options wanted = {sizeof wanted,
                                      LLSCOPE_COLLECT_PASSES | LLSCOPE_COLLECT_BLOCKS};
    TRY(llscope_session_create(&wanted, &session));
    llscope_compile_options options = {
        sizeof options, .pipeline = "cgscc(inline),function(loop-vectorize)", .remarks = true,
        .changes = "main", .reproduce = LLVM_VERSION_MAJOR > 18 ? "InlinerPass:1" : NULL};
    unlink("reproducer.ll");
    TRY(llscope_compile_files(session, &options, (const char *[]){"loop.ll"}, 1, NULL));
    inject_spares = true;
    OK(print_remarks(session, out));
    inject_spares = false;
    return NULL;
}

static llscope_error *apply_counts(FILE *out, int variant) {
    (void)variant;
    LLVMModuleRef copy = NULL;
    inject_spares = true;
    OK(ir_load("copy", program, strlen(program), &copy));
    inject_spares = false;
    llscope_error *error = llscope_session_apply_counts(recorded, copy, NULL);
    char *text = LLVMPrintModuleToString(copy);
    fputs(error ? "" : text, out);
    LLVMDisposeMessage(text);
    ir_dispose(copy);
    return error ? error : said(out);
}

static void print_file(const char *path, FILE *out) {
    SCOPED_TEXT struct text contents = {0};
    OK(file_read(path, &contents));
    for (size_t i = 0; i < contents.length; i++)
        contents.bytes[i] = (char)(contents.bytes[i] ? contents.bytes[i] : ' ');
    fputs(text_string(&contents), out);
}

static void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "we");
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

// Removes the folder's files, and returns how many there were.
static unsigned empty_folder(const char *path) {
    DIR *listing = opendir(path);
    int descriptor = listing ? dirfd(listing) : -1;
    CHECK(descriptor >= 0);
    unsigned count = 0;
    for (struct dirent *entry; (entry = readdir(listing));)
        count += unlinkat(descriptor, entry->d_name, 0) == 0;
    closedir(listing);
    return count;
}

enum saved { IN_MEMORY, IN_PLACE, OPENED, SAVED_KINDS };

// The profile in the way has only a header, by which it is known afterwards.
static llscope_error *save(FILE *out, int variant) {
    static const char previous[100] = {[0] = 'S', 'Q',        'L', 'i', 't', 'e', ' ',
                                       'f',       'o',        'r', 'm', 'a', 't', ' ',
                                       '3',       [68] = 'L', 'L', 'S', 'C'};
    SCOPED_PROFILE profile = NULL;
    SCOPED_PROFILE saved = NULL;
    SCOPED_TEXT struct text kept = {0};
    inject_spares = true;
    write_file("out/saved.db", previous, sizeof previous);
    OK(variant == OPENED ? llscope_profile_open("a.db", &profile)
                         : profile_create(variant == IN_PLACE ? "out/" : NULL, false, &profile));
    inject_spares = false;
    llscope_error *error = llscope_profile_check_path("out/saved.db");
    error = error ? error : llscope_profile_save(profile, "out/saved.db");
    inject_spares = true;
    OK(file_read(error ? "out/saved.db" : "out/saved.db.old", &kept));
    CHECK(kept.length == sizeof previous && memcmp(kept.bytes, previous, sizeof previous) == 0);
    OK(error ? NULL : llscope_profile_open("out/saved.db", &saved));
    unlink("out/saved.db.old");
    CHECK(empty_folder("out") == 1);
    if (saved) {
        fputs("saved\n", out);
        print_tables(saved, out);
    }
    inject_spares = false;
    return error;
}

static llscope_error *open_profile(FILE *out, int variant) {
    SCOPED_PROFILE profile = NULL;
    TRY(llscope_profile_open(variant ? FIXTURES "/format-1.db" : "a.db", &profile));
    return llscope_profile_print(profile, LLSCOPE_VIEW_STACK_USAGE, NULL, out);
}

static llscope_profile *opened(const char *path) {
    llscope_profile *profile = NULL;
    inject_spares = true;
    OK(llscope_profile_open(path, &profile));
    inject_spares = false;
    return profile;
}

static llscope_error *print_view(FILE *out, int variant) {
    llscope_view view = (llscope_view)(variant / 2);
    llscope_view_options options = {sizeof options,
                                    view == LLSCOPE_VIEW_CALLS ? "a" : NULL,
                                    .json = (uint32_t)variant % 2,
                                    .width = 60,
                                    .function = view == LLSCOPE_VIEW_FUNCTION ? "leaf" : NULL,
                                    .type = "row",
                                    .optimal = view == LLSCOPE_VIEW_MEMORY};
    return llscope_profile_print(viewed, view, &options, out);
}

static llscope_error *query(FILE *out, int variant) {
    (void)variant;
    llscope_value name = {LLSCOPE_VALUE_TEXT, .bytes = "main", .length = strlen("main")};
    llscope_query_options options = {sizeof options, &name, 1};
    llscope_rows *rows = NULL;
    TRY(llscope_profile_query(viewed,
                              "SELECT name, calls FROM function_calls JOIN functions"
                              " ON id = function WHERE name != ? ORDER BY name",
                              &options, &rows));
    for (size_t i = 0; i < rows->row_count; i++)
        fprintf(out, "%s %s %ld\n", (const char *)rows->values[2 * i].bytes, rows->columns[1],
                rows->values[2 * i + 1].integer);
    llscope_rows_destroy(rows);
    return said(out);
}

static llscope_error *export(FILE *out, int variant) {
    llscope_error *error =
        llscope_profile_export_file(viewed, (llscope_format)variant, NULL, "out/export");
    inject_spares = true;
    if (!error)
        print_file("out/export", out);
    CHECK(empty_folder("out") == !error);
    inject_spares = false;
    return error;
}

static llscope_error *merge(FILE *out, int variant) {
    (void)variant;
    SCOPED_PROFILE sum = NULL;
    TRY(llscope_profile_merge((const char *[]){"a.db", "b.db"}, 2, &sum));
    print_tables(sum, out);
    return NULL;
}

static llscope_error *print_diff(FILE *out, int variant) {
    llscope_view_options options = {sizeof options, .json = (uint32_t)variant};
    llscope_threshold threshold = {sizeof threshold, "frame"};
    uint64_t failures = 0;
    TRY(llscope_diff_print(compared, &options, out));
    TRY(llscope_diff_check(compared, &threshold, out, &failures));
    fprintf(out, "%lu\n", failures);
    return said(out);
}

static llscope_error *diff(FILE *out, int variant) {
    (void)variant;
    TRY(llscope_diff_create(oldest, viewed, NULL, &compared));
    inject_spares = true;
    OK(print_diff(out, 1));
    inject_spares = false;
    llscope_diff_destroy(compared);
    return NULL;
}

static llscope_error *check_budget(llscope_profile *profile, llscope_assumptions *assumptions,
                                   FILE *out) {
    TRY(llscope_assumptions_add(assumptions, "external \"free\" 1K\ntask main budget 9\n", "x"));
    TRY(llscope_assumptions_add_external(assumptions, NULL, 64));
    TRY(llscope_assumptions_add_observed(assumptions, profile));
    TRY(llscope_profile_assume(profile, assumptions));
    llscope_stack_info info = {sizeof info};
    uint64_t failures = 0;
    TRY(llscope_profile_stack(profile, "main", &info));
    TRY(llscope_profile_check_stack(profile, NULL, out, &failures));
    fprintf(out, "%lu %lu\n", info.worst_bytes, failures);
    return said(out);
}

static llscope_error *assume(FILE *out, int variant) {
    (void)variant;
    SCOPED_PROFILE profile = opened("a.db");
    llscope_assumptions *assumptions = NULL;
    TRY(llscope_assumptions_create(&assumptions));
    llscope_error *error = check_budget(profile, assumptions, out);
    llscope_assumptions_destroy(assumptions);
    return error;
}

static llscope_error *check_tasks(llscope_profile *profile, llscope_assumptions *assumptions,
                                  FILE *out) {
    TRY(llscope_assumptions_add_firmware(assumptions));
    TRY(llscope_assumptions_add(
        assumptions, "creator spawn entry 1 stack-bytes 2\ntargets opaque@0x1\nexternal opaque 8",
        "x"));
    TRY(llscope_profile_assume(profile, assumptions));
    llscope_task_info task = {sizeof task};
    llscope_stack_info info = {sizeof info};
    TRY(llscope_profile_task(profile, "worker", &task));
    TRY(llscope_profile_stack(profile, "again", &info));
    CHECK(task.was_found && task.budget_bytes == 512 && task.total_bytes == task.worst_bytes + 36);
    CHECK(info.prebuilt && info.bytes_per_level == info.frame_bytes);
    fprintf(out, "%lu\n", task.total_bytes);
    return said(out);
}

static llscope_error *read_firmware(FILE *out, int variant) {
    (void)variant;
    SCOPED_SESSION session = NULL;
    SCOPED_PROFILE profile = NULL;
    TRY(llscope_session_create(NULL, &session));
    TRY(llscope_session_add_binary(session, "image"));
    TRY(llscope_session_profile(session, &profile));
    llscope_assumptions *assumptions = NULL;
    TRY(llscope_assumptions_create(&assumptions));
    llscope_error *error = check_tasks(profile, assumptions, out);
    llscope_assumptions_destroy(assumptions);
    return error;
}

static int print_frame(void *out, const llscope_binary_frame *frame) {
    fprintf(out, "%s %s:%u\n", frame->function, frame->file, frame->line);
    return 0;
}

static int print_local(void *out, const llscope_binary_local *local) {
    fprintf(out, "%s %s\n", local->name, local->file);
    return 0;
}

static llscope_error *look_up_addresses(llscope_binary *binary, FILE *out) {
    for (uint64_t address = 0x1000; address < 0x1010; address += 4) {
        llscope_symbol_info info = {sizeof info};
        TRY(llscope_binary_frames(binary, address, print_frame, out));
        TRY(llscope_binary_locals(binary, address, print_local, out));
        TRY(llscope_binary_global(binary, 0x8000, &info));
        fprintf(out, "%s %u\n", info.name, info.line);
    }
    return said(out);
}

static llscope_error *symbolize(FILE *out, int variant) {
    (void)variant;
    llscope_binary *binary = NULL;
    TRY(llscope_binary_open("built.so", NULL, &binary));
    llscope_error *error = look_up_addresses(binary, out);
    llscope_binary_close(binary);
    return error;
}

#define SWEEP(path, variants)                                                                      \
    TEST(faults_in_##path) {                                                                       \
        unsigned failures = 0;                                                                     \
        for (int variant = 0; variant < (variants); variant++)                                     \
            failures += sweep(#path, path, variant);                                               \
        assert_int_equal(failures, 0);                                                             \
    }

SWEEP(compile_and_run, 1)
SWEEP(sum_removed, 1)
SWEEP(link_late, 1)
SWEEP(compile_file, 1)
SWEEP(explain_compile, 1)
SWEEP(generate_code, 1)
SWEEP(read_binary, 1)
SWEEP(save, SAVED_KINDS)
SWEEP(open_profile, 2)
SWEEP(merge, 1)
SWEEP(assume, 1)
SWEEP(read_firmware, 1)
SWEEP(symbolize, 1)

TEST(faults_in_take_profile) {
    OK(create_session("out/", &recorded));
    OK(run_in(recorded));
    // What an idle round of its thread holds for a moment would pass for a leak.
    session_stop_reader(recorded);
    unsigned failures = sweep("take_profile", take_profile, 0);
    failures += sweep("apply_counts", apply_counts, 0);
    llscope_session_destroy(recorded);
    assert_int_equal(failures, 0);
}

static void finish_viewing(unsigned failures) {
    llscope_profile_close(viewed);
    assert_int_equal(failures, 0);
    assert_int_equal(sqlite3_memory_used(), 0);
}

TEST(faults_in_export) {
    viewed = opened("a.db");
    unsigned failures = 0;
    for (int format = 0; format <= LLSCOPE_FORMAT_CSV; format++)
        failures += sweep("export", export, format);
    finish_viewing(failures);
}

TEST(faults_in_query) {
    viewed = opened("a.db");
    finish_viewing(sweep("query", query, 0));
}

TEST(faults_in_diff) {
    oldest = opened(FIXTURES "/format-1.db");
    viewed = opened("a.db");
    unsigned failures = sweep("diff", diff, 0);
    OK(llscope_diff_create(oldest, viewed, NULL, &compared));
    for (int json = 0; json <= 1; json++)
        failures += sweep("print_diff", print_diff, json);
    llscope_diff_destroy(compared);
    llscope_profile_close(oldest);
    finish_viewing(failures);
}

TEST(faults_in_views) {
    viewed = opened("a.db");
    unsigned failures = 0;
    for (int view = 0; view <= LLSCOPE_VIEW_LAYOUT; view++) {
        extern const char report_page[]; // empty in a build without the report
        if (view == LLSCOPE_VIEW_REPORT && !report_page[0])
            continue;
        bool has_json = view && (view <= LLSCOPE_VIEW_PASSES || view >= LLSCOPE_VIEW_CALL_TREE) &&
                        (view < LLSCOPE_VIEW_FOLDED || view >= LLSCOPE_VIEW_CONTEXTS);
        // Only a watched process has samples.
        for (int json = 0; json <= has_json && view != LLSCOPE_VIEW_FOLDED; json++)
            failures += sweep("view", print_view, 2 * view + json);
    }
    finish_viewing(failures);
}

static llscope_error *diff_with_itself(FILE *out, int variant) {
    (void)variant;
    TRY(llscope_diff_create(oldest, viewed, NULL, &compared));
    llscope_error *error = llscope_diff_print(compared, NULL, out);
    llscope_diff_destroy(compared);
    return error;
}

// The profile has remarks and a function's changes.
TEST(faults_in_explanations) {
    static const llscope_view views[] = {LLSCOPE_VIEW_REMARKS, LLSCOPE_VIEW_CHANGES};
    oldest = opened("explained.db");
    viewed = opened("explained.db");
    unsigned failures = sweep("export", export, LLSCOPE_FORMAT_SAMPLE_PROFILE);
    for (size_t i = 0; i < 2 * LENGTH(views); i++)
        failures += sweep("view", print_view, (int)(2UL * views[i / 2] + i % 2));
    failures += sweep("diff", diff_with_itself, 0);
    llscope_profile_close(oldest);
    finish_viewing(failures);
}

static void make_explained_profile(void) {
    SCOPED_SESSION session = NULL;
    SCOPED_PROFILE profile = NULL;
    llscope_session_options wanted = {sizeof wanted,
                                      LLSCOPE_COLLECT_PASSES | LLSCOPE_COLLECT_BLOCKS};
    OK(llscope_session_create(&wanted, &session));
    llscope_compile_options options = {sizeof options,
                                       .pipeline = "function(sroa,loop-vectorize),cgscc(inline)",
                                       .remarks = true, .changes = "main"};
    LLVMOrcThreadSafeModuleRef module = NULL;
    OK(llscope_compile_files(session, &options, (const char *[]){"loop.ll"}, 1, &module));
    struct jit jit = jit_create(WITH_JITLINK);
    OK(llscope_attach_lljit(session, jit.orc));
    CHECK(!LLVMOrcLLJITAddLLVMIRModule(jit.orc, LLVMOrcLLJITGetMainJITDylib(jit.orc), module));
    run_main(jit);
    jit_dispose(jit);
    OK(llscope_session_profile(session, &profile));
    OK(llscope_profile_save(profile, "explained.db"));
}

static void make_profile(const char *path) {
    SCOPED_SESSION session = NULL;
    SCOPED_PROFILE profile = NULL;
    OK(create_session(path, &session));
    OK(run_in(session));
    OK(llscope_session_profile(session, &profile));
    OK(llscope_profile_save(profile, path));
}

static const char image_source[] = "void (*hook)(void);\n"
                                   "void spawn(void (*task)(void), int bytes) { hook = task; }\n"
                                   "void opaque(void) { hook(); }\n"
                                   "void worker(void) { opaque(); }\n"
                                   "void again(void) { again(); }\n"
                                   "void __libc_init_array(void) { hook(); }\n"
                                   "void reset(void) { __libc_init_array(); spawn(worker, 512); }\n"
                                   "_Alignas(128) void *const vectors[16] = {0, reset, again};\n";

static int make_files(void **unused) {
    (void)unused;
    inject_install();
    CHECK(mkdtemp(folder) && chdir(folder) == 0 && mkdir("out", 0700) == 0);
    write_file("program.ll", program, strlen(program));
    write_file("source.c", source, strlen(source));
    // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c): a fixed command
    CHECK(system(LLSCOPE_CLANG
                 " -g -O1 -fPIC -fstack-size-section -c source.c -o built.o && " LLSCOPE_CLANG
                 " -shared -nostdlib -Wl,-Ttext=0x1000,-Tbss=0x8000 built.o -o built.so") == 0);
    write_file("image.c", image_source, strlen(image_source));
    // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c): a fixed command
    CHECK(system(LLSCOPE_CLANG " --target=thumbv7m-none-eabi -nostdlib -fuse-ld=lld -Wl,-e,reset"
                               " image.c -o image") == 0);
    write_file("loop.c", loop_source, strlen(loop_source));
    // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c): a fixed command
    CHECK(system(LLSCOPE_CLANG
                 " -O1 -Xclang -disable-llvm-passes -gline-tables-only -S -emit-llvm loop.c") == 0);
    make_explained_profile();
    make_profile("a.db");
    make_profile("b.db");
    return 0;
}

static int remove_files(void **unused) {
    (void)unused;
    empty_folder("out");
    empty_folder(".");
    return rmdir("out") || rmdir(folder);
}

// An argument picks tests by a pattern.
int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_in_compile_and_run), cmocka_unit_test(faults_in_generate_code),
        cmocka_unit_test(faults_in_sum_removed),     cmocka_unit_test(faults_in_take_profile),
        cmocka_unit_test(faults_in_read_binary),     cmocka_unit_test(faults_in_save),
        cmocka_unit_test(faults_in_open_profile),    cmocka_unit_test(faults_in_views),
        cmocka_unit_test(faults_in_export),          cmocka_unit_test(faults_in_query),
        cmocka_unit_test(faults_in_merge),           cmocka_unit_test(faults_in_diff),
        cmocka_unit_test(faults_in_assume),          cmocka_unit_test(faults_in_read_firmware),
        cmocka_unit_test(faults_in_symbolize),       cmocka_unit_test(faults_in_compile_file),
        cmocka_unit_test(faults_in_link_late),       cmocka_unit_test(faults_in_explain_compile),
        cmocka_unit_test(faults_in_explanations)};
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, make_files, remove_files);
}
