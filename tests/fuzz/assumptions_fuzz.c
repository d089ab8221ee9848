// Assumptions. What is accepted has a tidy form, which must mean the same when it is read back.
#include "fuzz.h"

#include "profile/depth/assumptions.h"

static bool same_name(const llscope_assumptions *a, name_id x, const llscope_assumptions *b,
                      name_id y) {
    return equal(names_get(&a->names, x), names_get(&b->names, y));
}

static void read_back(const llscope_assumptions *all, const struct assumption *first) {
    llscope_assumptions *again = NULL;
    MUST(!llscope_assumptions_create(&again));
    MUST(!llscope_assumptions_add(again, names_get(&all->names, first->text), "again"));
    MUST(again->list.count == 1);
    const struct assumption *second = again->list.items;
    MUST(first->kind == second->kind && first->amount == second->amount);
    MUST(first->priority == second->priority && first->process_stack == second->process_stack);
    MUST(first->arguments.entry == second->arguments.entry);
    MUST(same_name(all, first->subject, again, second->subject));
    MUST(first->targets.count == second->targets.count);
    for (uint32_t i = 0; i < first->targets.count; i++)
        MUST(same_name(all, first->targets.items[i], again, second->targets.items[i]));
    llscope_assumptions_destroy(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    SCOPED_FREE char *lines = strndup((const char *)bytes, size);
    llscope_assumptions *assumptions = NULL;
    MUST(lines && !llscope_assumptions_create(&assumptions));
    refused(llscope_assumptions_add(assumptions, lines, "input"));
    FOR_EACH (assumption, assumptions->list)
        read_back(assumptions, assumption);
    llscope_assumptions_destroy(assumptions);
    return 0;
}

void make_seeds(seed_sink *offer) {
    static const char *const seeds[] = {
        "external puts 4K\nexternal * 0x200 # the rest\r\nrecursion walk 12\n",
        "\357\273\277dynamic f 1MiB\rasm\xc2\xa0g 16\nexception-frame 104",
        "targets a.c:3:7 f \"operator\\22\\22 _x(int)\" \"\"\n",
        "task idle budget 2KiB process-stack\ninterrupt tick priority -1 budget 256\n",
        "firmware\ncreator spawn entry 1 stack-words 3\n",
        "targets \"no-break\xc2\xa0space\" f\n",
    };
    for (size_t i = 0; i < LENGTH(seeds); i++)
        offer(seeds[i], strlen(seeds[i]));
}
