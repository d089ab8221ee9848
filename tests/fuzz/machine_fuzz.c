// ELF files of every instruction set, from their headers to the walk of each function.
#include "fuzz.h"

#include "base/file.h"
#include "base/spawn.h"
#include "machine/dynamic.h"
#include "machine/extents.h"
#include "machine/procedure.h"
#include "machine/unwind_tables.h"

#include <elf.h>
#include <sys/wait.h>
#include <unistd.h>

// An input is a whole file. Any other is a byte that picks one of the sample files, and new code
// for that, which lets instructions come and go without breaking the rest.
static const struct target {
    const char *triple, *option;
    bool is_fixed; // its library is passed off as a program, which spares linking what it lacks
} targets[] = {
    {"x86_64-linux-gnu", "-fstack-clash-protection"},
    {"i686-linux-gnu", "-fomit-frame-pointer"},
    {"aarch64-linux-gnu", "-mbranch-protection=standard"},
    {"armv7-linux-gnueabihf", "-marm"},
    {"thumbv7m-linux-gnueabi", "-g1", true},
    {"riscv32-linux-gnu", "-march=rv32ima_zca_zcmp", true},
    {"riscv64-linux-gnu", "-msave-restore"},
};

enum { OBJECT, LINKED, FORMS, SAMPLES = FORMS * LENGTH(targets) };

static void compile(unsigned index, struct text *file) {
    SCOPED_DESCRIPTOR int output = -1;
    MUST(!file_temporary(&output));
    const struct target *target = &targets[index / FORMS];
    const char *form = index % FORMS == OBJECT ? "-c" : "-shared";
    const char *linker = "--ld-path=" LLSCOPE_LLD;
    const char *command[] = {LLSCOPE_CLANG,
                             "-O2",
                             "-target",
                             target->triple,
                             target->option,
                             form,
                             "-fPIC",
                             "-w",
                             "-nostdlib",
                             linker,
                             "-Wl,-z,max-page-size=16,-z,norelro",
                             SAMPLE_SOURCE,
                             "-o",
                             "-",
                             NULL};
    const struct redirection redirection = {output, STDOUT_FILENO};
    pid_t pid = 0;
    int status = 0;
    MUST(!spawn_tool((char *const *)command, environ, &redirection, 1, &pid));
    MUST(waitpid(pid, &status, 0) == pid && !status);
    MUST(lseek(output, 0, SEEK_SET) == 0 && !file_read_descriptor(output, file) && file->length);
    if (target->is_fixed && index % FORMS == LINKED)
        file->bytes[offsetof(Elf32_Ehdr, e_type)] = ET_EXEC;
}

struct sample {
    struct text file;
    size_t code_offset, code_size;
};

static void find_code(void *user, const struct bridge_section_header *section) {
    struct sample *sample = user;
    if (equal(section->name.bytes, ".text")) {
        sample->code_offset = (size_t)(section->bytes.bytes - sample->file.bytes);
        sample->code_size = section->bytes.length;
    }
}

static const struct sample *sample_at(unsigned index) {
    static struct sample samples[SAMPLES];
    struct sample *sample = &samples[index];
    if (!sample->code_size) {
        compile(index, &sample->file);
        bridge_object *object =
            bridge_object_from_bytes((struct slice){sample->file.bytes, sample->file.length});
        MUST(object);
        bridge_object_sections(object, find_code, sample);
        bridge_object_destroy(object);
        MUST(sample->code_size && sample->code_offset < sample->file.length);
    }
    return sample;
}

static void check_procedure(const struct code_file *file, const struct procedure *procedure) {
    MUST(procedure->finished && procedure->frame_bytes >= procedure->lowest_pointer);
    FOR_EACH (call, procedure->calls) {
        MUST(call->depth <= procedure->frame_bytes);
        MUST(call == procedure->calls.items || call[-1].address <= call->address);
        MUST(!call->resolved || code_import_at(file, call->target) ||
             code_is_instruction(file, call->target));
    }
    FOR_EACH (gap, procedure->gaps)
        MUST(gap->cause != CODE_UNDERSTOOD && *code_gap_words(gap->cause));
    struct unwind_entry entry;
    uint64_t address = without_mode(file, procedure->entry);
    if (unwind_entry_at(file, address, &entry))
        MUST(entry.start <= address && address < entry.end);
}

static void follow(struct slice bytes) {
    static struct decoders decoders;
    bridge_object *object = bridge_object_from_bytes(bytes);
    struct code_file *file = NULL;
    if (!object || refused(code_file_open(object, "input", &file)))
        return;
    for (uint32_t position = 0; dynamic_next_string(file, DT_NEEDED, &position);)
        continue;
    struct procedures_of_file procedures = {file, &decoders};
    SCOPED_ARRAY address_list entries = {0};
    if (file->set && !refused(code_list_functions(file, &entries)))
        FOR_EACH (entry, entries) {
            const struct procedure *procedure = NULL;
            if (refused(procedure_at(&procedures, *entry, &procedure)))
                break;
            check_procedure(file, procedure);
        }
    procedures_free(&procedures);
    code_file_destroy(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (!size || bytes[0] == ELFMAG0) {
        follow((struct slice){(const char *)bytes, size});
        return 0;
    }
    const struct sample *sample = sample_at(bytes[0] % SAMPLES);
    SCOPED_FREE char *copy = malloc(sample->file.length);
    MUST(copy);
    memcpy(copy, sample->file.bytes, sample->file.length);
    memcpy(copy + sample->code_offset, bytes + 1, MIN_OF(size - 1, sample->code_size));
    follow((struct slice){copy, sample->file.length});
    return 0;
}

void make_seeds(seed_sink *offer) {
    for (unsigned index = 0; index < SAMPLES; index++) {
        const struct sample *sample = sample_at(index);
        SCOPED_TEXT struct text code = {0};
        put(&code, index, 1);
        text_append(&code, sample->file.bytes + sample->code_offset, sample->code_size);
        offer(sample->file.bytes, sample->file.length);
        offer(code.bytes, code.length);
    }
}
