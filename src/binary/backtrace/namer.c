#include "binary/backtrace/namer.h"

#include "bridge/dwarf.h"
#include "format/arena/layout.h"

void namer_free(struct namer *namer) {
    trace_free(&namer->trace);
    array_free(&namer->facts);
    array_free(&namer->calls);
    map_free(&namer->by_addresses);
    *namer = (struct namer){0};
}

static llscope_error *demangle_new_frames(struct namer *namer) {
    struct trace *trace = &namer->trace;
    TRY(trace_check(trace));
    while (namer->facts.count < trace->frames.count) {
        const char *symbol =
            names_get(&trace->names, trace->frames.items[namer->facts.count].symbol);
        SCOPED_FREE char *name = bridge_demangle(symbol);
        if (!name)
            return error_no_memory();
        TRY(PUSH(namer->facts, {names_intern(&trace->names, name)}));
    }
    return trace_check(trace);
}

// Keeps the call to where and when the address means what it means now.
static void narrow(struct named_call *call, const struct images *images, uint64_t captured) {
    uint64_t address = captured & ADDRESS_INTERRUPTED ? captured & ~ADDRESS_MARKS : captured - 1;
    const struct image *image = images_find(images, address);
    if (image && !image->path && images->processes)
        call->process = images->process + 1;
    call->valid_from = MAX_OF(call->valid_from, image ? image->added : UINT64_MAX);
    if (image && image->removed)
        call->valid_until = MIN_OF(call->valid_until, image->removed);
}

llscope_error *namer_name(struct namer *namer, struct images *images, uint64_t epoch,
                          uint64_t inner, uint64_t address, struct named_call *call) {
    const struct named_call *known = namer_known(namer, epoch, inner, address);
    if (known && (!known->process || known->process == images->process + 1)) {
        *call = *known;
        return NULL;
    }
    struct trace *trace = &namer->trace;
    uint32_t first = trace->frames.count;
    images->as_of = epoch + 1;
    // A call's frames are what a stack of the two has beyond a stack of the inner one.
    if (inner)
        trace_add_stack(trace, images, &inner, 1);
    uint32_t skipped = trace->frames.count - first;
    trace->frames.count = first;
    trace_add_stack(trace, images, (const uint64_t[]){inner, address} + !inner, 2 - !inner);
    *call = (struct named_call){inner, address, .valid_until = UINT64_MAX, .first = first};
    narrow(call, images, address);
    if (inner)
        narrow(call, images, inner);
    images->as_of = 0;
    TRY(trace_check(trace));
    trace->frames.count -= skipped;
    if (skipped)
        memmove(&trace->frames.items[first], &trace->frames.items[first + skipped],
                (trace->frames.count - first) * sizeof *trace->frames.items);
    TRY(demangle_new_frames(namer));
    call->count = trace->frames.count - first;
    if (call->valid_until <= call->valid_from)
        return NULL;
    TRY(PUSH(namer->calls, *call));
    return map_put(&namer->by_addresses, (inner * 0x9e3779b97f4a7c15 ^ address) | 1ULL << 62,
                   namer->calls.count);
}

llscope_error *namer_gap(struct namer *namer, const char *note, struct named_call *call) {
    *call = (struct named_call){.first = namer->trace.frames.count, .count = 1};
    trace_add_gap(&namer->trace, note);
    return demangle_new_frames(namer);
}
