// Folded stacks, for flame graphs.
#include "output/export/stacks.h"

struct folding {
    struct names lines;
    struct map weights; // by line
    struct text line;
};

static void folding_free(struct folding *folding) {
    names_free(&folding->lines);
    map_free(&folding->weights);
    text_free(&folding->line);
}

// Stacks that differ only in their source lines become one.
static llscope_error *take_stack(struct stacks *stacks, enum metric metric, uint64_t amount) {
    (void)metric;
    struct folding *folding = stacks->user;
    text_clear(&folding->line);
    for (uint32_t i = stacks->frames.count; i--;) {
        const struct stack_frame *frame = &stacks->frames.items[i];
        append_folded_frame(&folding->line,
                            frame->name ? names_get(&stacks->graph.names, frame->name) : "?",
                            frame->inlined ? "_[i]" : "");
    }
    TRY(text_check(&folding->line));
    name_id line = names_intern(&folding->lines, text_string(&folding->line));
    return line ? map_add(&folding->weights, line, amount) : text_check(&folding->lines.text);
}

llscope_error *export_folded(struct exporter *exporter) {
    TRY(export_choose_metrics(exporter, ALL_METRICS, false));
    SCOPED(folding_free) struct folding folding = {0};
    SCOPED(stacks_free) struct stacks stacks = {exporter, take_stack, &folding};
    const struct metric_kind *kind = &metric_kinds[exporter->first];
    if (!exporter->options.metric)
        export_note(exporter, "The weights are %s (%s); --metric chooses others.", kind->name,
                    kind->unit);
    TRY(stacks_load(&stacks));
    TRY(stacks_walk(&stacks, exporter->first));
    FOR_NAMES (line, folding.lines)
        fprintf(exporter->view.stream, "%s %lu\n", line,
                map_get(&folding.weights, (uint64_t)(line - folding.lines.text.bytes)));
    return NULL;
}
