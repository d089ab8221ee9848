#include "binary/symbolize/kept_code.h"

#include <elf.h>
#include <string.h>

llscope_error *kept_code_read(struct kept_code *code, const section_list *sections,
                              bridge_object *holder) {
    if (bridge_object_describe(holder).relocatable)
        return NULL;
    code->start = UINT64_MAX;
    FOR_EACH (section, *sections) {
        if (!(section->flags & SHF_EXECINSTR) || !section->size)
            continue;
        code->start = MIN_OF(code->start, section->address);
        code->first_end = MAX_OF(code->first_end, section->address ? 0 : section->size);
    }
    return code->first_end ? symbols_read(holder, BRIDGE_ANY_SECTION, &code->symbols) : NULL;
}

void kept_code_free(struct kept_code *code) {
    symbols_free(&code->symbols);
}

// Real code starts in no data, and ends in no symbol's middle.
static bool may_start_at_zero(const struct kept_code *code, uint64_t end) {
    const struct file_symbol *first = symbols_find(&code->symbols, 0);
    const struct file_symbol *last = symbols_find(&code->symbols, end - 1);
    return end <= code->first_end && !(first && first->data) && !symbol_covers(last, end);
}

bool kept_code_holds(const struct kept_code *code, struct bridge_address start, uint64_t end) {
    return start.value >= code->start && start.value < end &&
           (start.value || !code->first_end || may_start_at_zero(code, end));
}

// A discarded function may be just as long as the one at 0, but has no symbol there.
bool kept_code_denies_function(const struct kept_code *code, struct bridge_die function) {
    const char *name = code->first_end ? entry_best_name(entry_names(function), NULL) : NULL;
    bool has_other = false;
    FOR_EACH (symbol, code->symbols.list) {
        if (!name || symbol->start)
            break;
        if (strstr(symbol->name, name))
            return false;
        has_other |= symbol->size > 0;
    }
    return has_other;
}

struct claims {
    const struct kept_code *code;
    bool denied, upheld;
};

static void take_claim_to_zero(void *user, struct bridge_die function) {
    struct claims *claims = user;
    uint64_t start = 0;
    if (bridge_die_address(function, DW_AT_low_pc, &start) && !start)
        *(kept_code_denies_function(claims->code, function) ? &claims->denied : &claims->upheld) =
            true;
}

bool kept_code_denies_unit(const struct kept_code *code, void *unit, bridge_dwarf *supplement) {
    struct claims claims = {code};
    if (code->first_end)
        bridge_unit_entries(bridge_unit_full(unit), supplement, DW_TAG_subprogram,
                            take_claim_to_zero, &claims);
    return claims.denied && !claims.upheld;
}

void kept_code_drop_overlaps(const struct kept_code *code, span_list *spans) {
    if (!code->first_end)
        return;
    uint64_t limit = UINT64_MAX;
    FOR_EACH (span, *spans)
        limit = MIN_OF(limit, span->start ? span->start : span->end);
    FOR_EACH (span, *spans)
        span->end = !span->start && span->end > limit ? 0 : span->end;
}
