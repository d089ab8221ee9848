// Units: in an object's section, in a JIT object's tag, and bare. One that is accepted goes all the
// way into a profile, since what comes after the parser relies on its checks.
#include "fuzz.h"

#include "../unit/this_processor.h"
#include "bridge/ir.h"
#include "compiler/driver/ir_file.h"
#include "format/parcel.h"
#include "jit/tag.h"
#include "session/session.h"

#include <llvm-c/Core.h>

enum { AS_SECTION, AS_TAGGED_OBJECT, AS_UNIT, INPUT_KINDS };

static llscope_session *new_session(void) {
    llscope_session *session = NULL;
    MUST(!llscope_session_create(NULL, &session));
    return session;
}

static void survives_rewriting(const struct unit *unit) {
    SCOPED_TEXT struct text first = {0};
    SCOPED_TEXT struct text second = {0};
    SCOPED_UNIT struct unit *again = NULL;
    size_t used = 0;
    MUST(!unit_serialize(unit, &first));
    MUST(!unit_deserialize(first.bytes, first.length, &used, &again) && used == first.length);
    MUST(!unit_serialize(again, &second));
    MUST(first.length == second.length && memcmp(first.bytes, second.bytes, used) == 0);
}

static void use(struct unit **unit) {
    survives_rewriting(*unit);
    llscope_session *session = new_session();
    llscope_profile *profile = NULL;
    llscope_error *error = NULL;
    if (!refused(jit_add_plain_unit(&session->jit, unit)))
        error = llscope_session_profile(session, &profile);
    // An input this small is no reason to run out.
    MUST(llscope_error_get_code(error) != LLSCOPE_ERROR_MEMORY);
    refused(error);
    llscope_profile_close(profile);
    llscope_session_destroy(session);
}

static void read_unit(struct slice bytes) {
    SCOPED_UNIT struct unit *unit = NULL;
    size_t used = 0;
    if (!refused(unit_deserialize(bytes.bytes, bytes.length, &used, &unit)))
        use(&unit);
    MUST(used <= bytes.length);
}

// The checksum leaves only the seed's unit to get through here.
static void read_section(struct slice rest) {
    for (struct parcel parcel; rest.length && !refused(parcel_take(&rest, &parcel));) {
        SCOPED_UNIT struct unit *unit = NULL;
        if (!parcel.kept_function && !refused(parcel_read_unit(parcel, &unit)))
            MUST(unit->header.identity == parcel.identity);
    }
}

static void read_tagged(struct slice object) {
    size_t size = object.length;
    struct object_tag tag;
    struct slice unit;
    if (!tag_split(&object, &tag, &unit))
        return;
    MUST(object.length + unit.length < size);
    refused(tag_check_mark(tag, object));
    read_unit(unit);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct input input = {bytes, size};
    uint64_t kind = take(&input, 1) % INPUT_KINDS;
    (kind == AS_SECTION ? read_section
     : kind == AS_UNIT  ? read_unit
                        : read_tagged)((struct slice){(const char *)input.bytes, input.size});
    return 0;
}

static const char program[] = "@table = global [2 x ptr] [ptr @leaf, ptr @other]\n"
                              "@other = alias i64 (ptr), ptr @leaf\n"
                              "declare ptr @malloc(i64)\n"
                              "define internal i64 @leaf(ptr %p) {\n"
                              "  %n = load i64, ptr %p\n"
                              "  %a = alloca i8, i64 %n\n"
                              "  store ptr %a, ptr %p\n"
                              "  ret i64 %n\n"
                              "}\n"
                              "define i64 @main(i64 %i) {\n"
                              "  %p = call ptr @malloc(i64 8)\n"
                              "  %at = getelementptr ptr, ptr @table, i64 %i\n"
                              "  %f = load ptr, ptr %at\n"
                              "  %r = call i64 %f(ptr %p)\n"
                              "  ret i64 %r\n"
                              "}\n";

// Describing the module fills most tables, and the rest get a row by hand.
static struct unit *make_unit(void) {
    llscope_session *session = NULL;
    llscope_session_options options = {sizeof options, LLSCOPE_COLLECT_FRAMES | COLLECT_COUNTED};
    MUST(!llscope_session_create(&options, &session));
    LLVMContextRef context = LLVMContextCreate();
    char *message = NULL;
    LLVMModuleRef module =
        bridge_parse_ir(context, (struct slice){program, strlen(program)}, "m", &message);
    struct unit *unit = NULL;
    MUST(module && !unit_create(&unit));
    LLVMSetTarget(module, OWN_TRIPLE);
    MUST(!jit_prepare_module(&session->jit, module, unit, true));
    LLVMContextDispose(context);
    llscope_session_destroy(session);
    name_id name = names_intern(&unit->names, "x");
    uint32_t main = unit_function_named(unit, "main", 4);
    UNIT_ADD(unit, locations, {name, name, 1, 2});
    UNIT_ADD(unit, locations, {name, name, 3, 4, 1});
    UNIT_ADD(unit, sources, {name, name});
    UNIT_ADD(unit, frames, {24, 32, 8, .function = main});
    UNIT_ADD(unit, slots, {8, -16, 1, name});
    UNIT_ADD(unit, machine_calls, {main, 0, 2});
    UNIT_ADD(unit, machine_calls, {main, 1, 0, MACHINE_TAIL_CALL});
    MUST(!unit_identify(unit));
    UNIT_ADD(unit, passes, {5, 7, 0, 1, 1, -2, name});
    UNIT_ADD(unit, passes, {5, 7, 0, 1, 1, -2, name, name});
    UNIT_ADD(unit, spreads, {3, 1});
    UNIT_ADD(unit, spans, {1, 5, 1, name});
    return unit;
}

static void offer_unit(seed_sink *offer, const struct unit *unit, unsigned kind) {
    SCOPED_TEXT struct text seed = {0};
    SCOPED_TEXT struct text tagged = {0};
    put(&seed, kind, 1);
    if (kind == AS_SECTION) {
        parcel_append_kept(&seed, unit, 1);
        MUST(!parcel_append_unit(&seed, unit));
    } else if (kind == AS_UNIT) {
        MUST(!unit_serialize(unit, &seed));
    } else {
        MUST(!tag_append((struct object_tag){1, 2, 3}, (struct slice){"object", 6}, unit, &tagged));
        text_append(&seed, tagged.bytes, tagged.length);
    }
    offer(seed.bytes, seed.length);
}

void make_seeds(seed_sink *offer) {
    SCOPED_UNIT struct unit *unit = make_unit();
    for (unsigned kind = 0; kind < INPUT_KINDS; kind++)
        offer_unit(offer, unit, kind);
    struct unit_header sound = unit->header;
    unit->header.node_count = UINT32_MAX - 16;
    offer_unit(offer, unit, AS_UNIT);
    unit->header = sound;
    UNIT_ADD(unit, variables, {0});
    UNIT_ADD(unit, variables, {names_intern(&unit->names, "x") + 1}); // at the end of a name
    offer_unit(offer, unit, AS_UNIT);
    UNIT_ADD(unit, flows, {FLOW_FUNCTION, 1});
    offer_unit(offer, unit, AS_UNIT);
}
