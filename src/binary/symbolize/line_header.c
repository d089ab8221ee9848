#include "binary/symbolize/line_header.h"

#include "binary/symbolize/cursor.h"
#include "binary/symbolize/entries.h"

// False for a form that a header may not have.
static bool skip_value(struct cursor *cursor, uint64_t form, unsigned offset_size) {
    static const unsigned char sizes[] = {
        [DW_FORM_data1] = 1, [DW_FORM_data2] = 2,   [DW_FORM_data4] = 4,
        [DW_FORM_data8] = 8, [DW_FORM_data16] = 16, [DW_FORM_strx1] = 1,
        [DW_FORM_strx2] = 2, [DW_FORM_strx3] = 3,   [DW_FORM_strx4] = 4};
    if (form == DW_FORM_string) {
        while (cursor_byte(cursor))
            continue;
    } else if (form == DW_FORM_strp || form == DW_FORM_line_strp || form == DW_FORM_GNU_strp_alt) {
        cursor_skip(cursor, offset_size);
    } else if (form == DW_FORM_udata || form == DW_FORM_strx || form == DW_FORM_block) {
        uint64_t number = cursor_leb128(cursor, false);
        cursor_skip(cursor, form == DW_FORM_block ? number : 0);
    } else if (form < sizeof sizes && sizes[form]) {
        cursor_skip(cursor, sizes[form]);
    } else {
        return false;
    }
    return !cursor->cut_short;
}

// The folders or the files: the forms of an entry's fields, then the entries.
static bool skip_list(struct cursor *cursor, unsigned offset_size) {
    uint64_t forms[UINT8_MAX];
    unsigned fields = cursor_byte(cursor);
    for (unsigned i = 0; i < fields; i++) {
        cursor_leb128(cursor, false);
        forms[i] = cursor_leb128(cursor, false);
    }
    for (uint64_t count = cursor_leb128(cursor, false); count && fields; count--)
        for (unsigned i = 0; i < fields; i++)
            if (!skip_value(cursor, forms[i], offset_size))
                return false;
    return !cursor->cut_short;
}

bool line_header_is_sound(struct slice table, bool little_endian) {
    enum { LINE_PARAMETERS = 5 };
    struct cursor cursor = cursor_of(table);
    unsigned offset_size = cursor_number(&cursor, 4, little_endian) == UINT32_MAX ? 8 : 4;
    cursor_skip(&cursor, offset_size == 8 ? 8 : 0);
    if (cursor_number(&cursor, 2, little_endian) < 5)
        return !cursor.cut_short;
    unsigned address_size = cursor_byte(&cursor);
    // The size of a segment selector, and the header's length, come before the parameters.
    cursor_skip(&cursor, 1 + offset_size + LINE_PARAMETERS);
    unsigned opcodes = cursor_byte(&cursor);
    cursor_skip(&cursor, opcodes ? opcodes - 1 : 0);
    bool has_folders = skip_list(&cursor, offset_size);
    return (address_size == 2 || address_size == 4 || address_size == 8) && has_folders &&
           skip_list(&cursor, offset_size);
}
