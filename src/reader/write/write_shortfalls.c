// Notes on the modules of a JIT that llscope could not follow in full.
#include "reader/write/writer.h"

static const char *const effects[SHORTFALL_KINDS] = {
    [SHORTFALL_PROBES] = "went without probes, so counts are missing",
    [SHORTFALL_MODULE] = "could not be followed, so functions are missing",
    [SHORTFALL_PART] = "could be followed only in part, so results are missing",
};

void write_shortfalls(struct writer *writer) {
    const struct shortfalls *shortfalls = &writer->recording->unrecorded.shortfalls;
    for (enum shortfall_kind kind = 0; kind < SHORTFALL_KINDS; kind++) {
        for (size_t i = 0; i < SHORTFALL_CAUSES; i++) {
            const struct shortfall *one = &shortfalls->causes[kind][i];
            if (!one->count)
                continue;
            writer_note(writer, "all", "%lu of the JIT's modules %s: %.*s.", one->count,
                        effects[kind], (int)sizeof one->cause,
                        *one->cause ? one->cause : "there were further causes");
            writer_loss(writer, COLLECT_COUNTED, LOST_OBJECTS);
        }
    }
}
