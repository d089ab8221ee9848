#include "binary/backtrace/processes.h"

#include "format/arena/layout.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FILE_BITS = 36, MOST_FILES = 1 << 20, MOST_PROCESSES = 1 << 26 };
#define FIRST_IMAGE_ADDRESS (1ULL << 56)

static llscope_error *damaged(void) {
    return error_new(LLSCOPE_ERROR_INPUT, "the record of a process is damaged");
}

llscope_error *processes_add(struct processes *processes, uint32_t number, const void *record,
                             size_t size) {
    struct process_record header;
    if (size <= sizeof header || number >= MOST_PROCESSES)
        return damaged();
    memcpy(&header, record, sizeof header);
    if (header.parent > number)
        return damaged();
    TRY(EXTEND(processes->list, number + 1UL));
    struct process *process = &processes->list.items[number];
    const char *command = (const char *)record + sizeof header;
    process->parent = header.parent;
    process->pid = header.pid;
    process->epoch = header.epoch;
    process->command = header.parent ? processes->list.items[header.parent - 1].command
                                     : names_add(&processes->commands, command,
                                                 strnlen(command, size - sizeof header));
    return text_check(&processes->commands.text);
}

static llscope_error *find_file(struct processes *processes, struct images *images,
                                struct library_record header, const char *path,
                                struct image **image) {
    uint64_t key =
        XXH3_64bits_withSeed(path, strlen(path), XXH3_64bits(&header.file, sizeof header.file));
    if ((*image = map_get_pointer(&processes->files, key | 1)))
        return NULL;
    if (processes->files.count >= MOST_FILES)
        return damaged();
    // A program that is not position-independent has no bias, and starts high.
    uint64_t bias = FIRST_IMAGE_ADDRESS + (processes->files.count << FILE_BITS);
    header = (struct library_record){header.start - header.bias + bias,
                                     header.end - header.bias + bias,
                                     bias,
                                     header.own,
                                     header.executable,
                                     header.file};
    TRY(images_add_file(images, header, path, image));
    return map_put(&processes->files, key | 1, KEY(*image));
}

llscope_error *processes_map(struct processes *processes, struct images *images, uint32_t number,
                             const void *record, size_t size, const struct mapping **mapping) {
    struct library_record header;
    if (size <= sizeof header || number >= processes->list.count)
        return damaged();
    memcpy(&header, record, sizeof header);
    if (header.start < header.bias || header.end < header.start ||
        (header.end - header.bias) >> FILE_BITS)
        return damaged();
    SCOPED_FREE char *path = strndup((const char *)record + sizeof header, size - sizeof header);
    struct image *image = NULL;
    TRY(path ? find_file(processes, images, header, path, &image) : error_no_memory());
    *mapping = NULL;
    FOR_LINEAGE (process, processes, number)
        FOR_EACH (known, process->mappings)
            if (known->start == header.start && known->image == image)
                return NULL;
    struct process *process = &processes->list.items[number];
    TRY(PUSH(process->mappings, {header.start, header.end, header.bias, image}));
    *mapping = &LAST(process->mappings);
    return NULL;
}

void processes_free(struct processes *processes) {
    FOR_EACH (process, processes->list)
        array_free(&process->mappings);
    array_free(&processes->list);
    names_free(&processes->commands);
    map_free(&processes->files);
}

const struct process *process_numbered(const struct processes *processes, uint32_t number) {
    return number < processes->list.count ? &processes->list.items[number] : NULL;
}

const struct process *process_parent(const struct processes *processes,
                                     const struct process *process) {
    return process->parent ? &processes->list.items[process->parent - 1] : NULL;
}

uint64_t process_to_image(const struct processes *processes, uint32_t number, uint64_t address) {
    uint64_t plain = address & ~ADDRESS_MARKS;
    FOR_LINEAGE (process, processes, number)
        FOR_EACH (mapping, process->mappings)
            if (plain >= mapping->start && plain < mapping->end)
                return address - mapping->bias + mapping->image->bias;
    return address;
}

uint64_t process_from_image(const struct processes *processes, uint32_t number, uint64_t address) {
    FOR_LINEAGE (process, processes, number)
        FOR_EACH (mapping, process->mappings)
            if (address >= mapping->image->start && address < mapping->image->end)
                return address - mapping->image->bias + mapping->bias;
    return address;
}
