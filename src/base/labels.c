// Names with the same label are rivals. Sorted, they are the leaves of a trie, and each shows the
// places where its path branches. That is tried on ever fuller forms of those that are still alike.
#include "base/labels.h"

#include "base/function_name.h"

enum form { FORM_UNSCOPED, FORM_SCOPED, FORM_WHOLE, FORM_COUNT };

// A label with more marks than this would be no easier to read than the name.
enum { MOST_MARKS = 64 };

struct rival {
    const char *name;
    struct text label, form;
};

typedef ARRAY(struct rival) rival_list;

static void rivals_free(rival_list *rivals) {
    FOR_EACH (rival, *rivals) {
        text_free(&rival->label);
        text_free(&rival->form);
    }
    array_free(rivals);
}

void labels_free(struct labels *labels) {
    names_free(&labels->names);
    names_free(&labels->texts);
    map_free(&labels->by_name);
}

llscope_error *labels_add(struct labels *labels, const char *name) {
    names_intern(&labels->names, name);
    return text_check(&labels->names.text);
}

static int by_label(const void *a, const void *b) {
    return strcmp(text_string(&((const struct rival *)a)->label),
                  text_string(&((const struct rival *)b)->label));
}

static int by_form(const void *a, const void *b) {
    return strcmp(text_string(&((const struct rival *)a)->form),
                  text_string(&((const struct rival *)b)->form));
}

// The rivals are sorted, and their forms agree in the first `depth` bytes.
static llscope_error *label_branches(struct rival *rivals, size_t count, uint32_t depth,
                                     index_array *marks) {
    const char *first = text_string(&rivals[0].form);
    const char *last = text_string(&rivals[count - 1].form);
    while (first[depth] && first[depth] == last[depth])
        depth++;
    if (first[depth] == last[depth] || marks->count == MOST_MARKS) {
        for (struct rival *rival = rivals; rival < rivals + count; rival++) {
            text_clear(&rival->label);
            append_marked_name(&rival->label, text_string(&rival->form), marks);
        }
        return NULL;
    }
    TRY(PUSH(*marks, depth));
    for (size_t start = 0, end = 0; start < count; start = end) {
        char byte = text_string(&rivals[start].form)[depth];
        while (end < count && text_string(&rivals[end].form)[depth] == byte)
            end++;
        TRY(label_branches(rivals + start, end - start, depth, marks));
    }
    marks->count--;
    return NULL;
}

static llscope_error *tell_apart(struct rival *rivals, size_t count, enum form form) {
    for (struct rival *rival = rivals; rival < rivals + count; rival++) {
        text_clear(&rival->form);
        if (form == FORM_WHOLE) {
            text_clear(&rival->label);
            text_add(&rival->label, rival->name);
        } else {
            (form == FORM_UNSCOPED ? append_with_unscoped_arguments
                                   : text_add)(&rival->form, skip_result_type(rival->name));
        }
    }
    if (form == FORM_WHOLE)
        return NULL;
    qsort(rivals, count, sizeof *rivals, by_form);
    SCOPED_ARRAY index_array marks = {0};
    return label_branches(rivals, count, 0, &marks);
}

// Sets `found` if there were any.
static llscope_error *part_rivals(rival_list *all, enum form form, bool *found) {
    SORT(*all, by_label);
    *found = false;
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        while (end < all->count && !by_label(&all->items[first], &all->items[end]))
            end++;
        *found |= end - first > 1;
        if (end - first > 1)
            TRY(tell_apart(&all->items[first], end - first, form));
    }
    return NULL;
}

llscope_error *labels_settle(struct labels *labels) {
    size_t failures = text_failures();
    SCOPED(rivals_free) rival_list all = {0};
    const struct text *names = &labels->names.text;
    for (size_t at = 1; at < names->length; at += strlen(names->bytes + at) + 1) {
        TRY(PUSH(all, {names->bytes + at}));
        append_brief_name(&LAST(all).label, LAST(all).name);
    }
    // A whole name may be another's label, so the last form is tried until none are alike.
    bool found = true;
    for (enum form form = 0; found; form += form + 1 < FORM_COUNT) {
        TRY(text_check_since(failures));
        TRY(part_rivals(&all, form, &found));
    }
    FOR_EACH (rival, all)
        TRY(map_put(&labels->by_name, (uint64_t)(rival->name - names->bytes),
                    names_intern(&labels->texts, text_string(&rival->label))));
    return text_check_since(failures);
}

const char *labels_get(const struct labels *labels, const char *name) {
    name_id id = names_find(&labels->names, name);
    uint64_t label = id ? map_get(&labels->by_name, id) : 0;
    return label ? names_get(&labels->texts, (name_id)label) : NULL;
}
