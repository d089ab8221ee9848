#include "profile/page_tree.h"

#include "profile/page_checksums.h"

#include <endian.h>

enum {
    USABLE_BYTES = PAGE_BYTES - CHECKSUM_BYTES,
    PAGE_NUMBER_BYTES = 4,
    PAGE_COUNT_AT = 28,                     // in the file's header
    LOCK_PAGE = (1 << 30) / PAGE_BYTES + 1, // which holds nothing

    // How much of a record a cell holds. The rest goes to a chain of overflow pages.
    MOST_IN_ROW = USABLE_BYTES - 35,
    MOST_IN_KEY = (USABLE_BYTES - 12) * 64 / 255 - 23,
    LEAST_IN_CELL = (USABLE_BYTES - 12) * 32 / 255 - 23,
    OVERFLOW_BYTES = USABLE_BYTES - PAGE_NUMBER_BYTES,

    LONGEST_VARINT = 9,
    // Every inner page has at least four children, and there are fewer than 2^32 pages.
    MOST_LEVELS = 17,
    // So the length of a record's header fits in one byte.
    MOST_VALUES = 24,
    MOST_TEXT_BYTES = 1000 * 1000 * 1000,
};

// A page's header.
enum { CELL_COUNT_AT = 3, CONTENT_START_AT = 5, LAST_CHILD_AT = 8 };
enum { LEAF_HEADER_BYTES = 8, INNER_HEADER_BYTES = 12 };
enum { PAGE_OF_KEYS = 2, PAGE_OF_ROWS = 5, PAGE_IS_LEAF = 8 };

// The types of a record's values. Those from 1 to 6 are integers.
enum { TYPE_NULL = 0, TYPE_ZERO = 8, TYPE_TEXT = 13 };

// Cells fill a page from its end.
struct level {
    unsigned cell_count, content_start, last_cell_bytes;
    unsigned char page[PAGE_BYTES];
};

struct page_tree {
    struct page_file *pages;
    uint32_t root;
    enum tree_key key;
    uint64_t next_key; // the least that may come
    struct text record;
    unsigned level_count;
    struct level levels[MOST_LEVELS];
};

static void put_16(unsigned char *at, unsigned number) {
    memcpy(at, &(uint16_t){htobe16((uint16_t)number)}, sizeof(uint16_t));
}

static void put_32(unsigned char *at, uint32_t number) {
    memcpy(at, &(uint32_t){htobe32(number)}, sizeof number);
}

// Seven bits a byte, highest first. The number has at most 56 bits.
static inline unsigned char *put_varint(unsigned char *at, uint64_t number) {
    if (number >= 0x80)
        for (int shift = (63 - __builtin_clzll(number)) / 7 * 7; shift; shift -= 7)
            *at++ = (unsigned char)(number >> shift | 0x80);
    *at = number & 0x7f;
    return at + 1;
}

static int write_page(struct page_file *pages, uint32_t number, const unsigned char *page) {
    return pages->file->pMethods->xWrite(pages->file, page, PAGE_BYTES,
                                         (sqlite3_int64)(number - 1) * PAGE_BYTES);
}

static uint32_t take_page(struct page_file *pages) {
    pages->page_count += pages->page_count + 1 == LOCK_PAGE;
    return ++pages->page_count;
}

int page_file_open(struct page_file *pages, sqlite3 *database) {
    sqlite3_int64 size = 0;
    int code =
        sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&pages->file);
    code = code ? code : pages->file->pMethods->xFileSize(pages->file, &size);
    pages->page_count = (uint32_t)(size / PAGE_BYTES);
    return code;
}

int page_file_finish(struct page_file *pages) {
    unsigned char first[PAGE_BYTES];
    int code = pages->file->pMethods->xRead(pages->file, first, PAGE_BYTES, 0);
    put_32(first + PAGE_COUNT_AT, pages->page_count);
    return code ? code : write_page(pages, 1, first);
}

struct page_tree *page_tree_create(struct page_file *pages, uint32_t root, enum tree_key key) {
    struct page_tree *tree = malloc(sizeof *tree);
    if (tree) {
        memset(tree, 0, offsetof(struct page_tree, levels));
        tree->pages = pages;
        tree->root = root;
        tree->key = key;
    }
    return tree;
}

void page_tree_destroy(struct page_tree *tree) {
    if (tree)
        text_free(&tree->record);
    free(tree);
}

// Where the offset of a cell goes.
static unsigned pointer_at(unsigned height, unsigned cell) {
    return (height ? INNER_HEADER_BYTES : LEAF_HEADER_BYTES) + 2 * cell;
}

static int write_level(struct page_tree *tree, unsigned height, uint32_t number,
                       uint32_t last_child) {
    struct level *level = &tree->levels[height];
    unsigned used = pointer_at(height, level->cell_count);
    memset(level->page, 0, LEAF_HEADER_BYTES);
    memset(level->page + used, 0, level->content_start - used);
    level->page[0] =
        (tree->key == KEY_IS_PAIR ? PAGE_OF_KEYS : PAGE_OF_ROWS) + (height ? 0 : PAGE_IS_LEAF);
    put_16(level->page + CELL_COUNT_AT, level->cell_count);
    put_16(level->page + CONTENT_START_AT, level->content_start);
    if (height)
        put_32(level->page + LAST_CHILD_AT, last_child);
    level->cell_count = 0;
    level->content_start = USABLE_BYTES;
    return write_page(tree->pages, number, level->page);
}

static int add_cell(struct page_tree *tree, unsigned height, const unsigned char *cell,
                    unsigned size);

// Where a divider is a cell, it is the page's last and not the next, which may be the only one left
// for the next page.
static int end_page(struct page_tree *tree, unsigned height) {
    struct level *level = &tree->levels[height];
    unsigned char divider[PAGE_NUMBER_BYTES + PAGE_BYTES];
    unsigned char *key = divider + PAGE_NUMBER_BYTES;
    unsigned char *end = NULL;
    uint32_t last_child = 0;
    if (!height && tree->key != KEY_IS_PAIR) {
        end = put_varint(key, tree->next_key - 1);
    } else {
        const unsigned char *cell = level->page + level->content_start;
        unsigned child_bytes = height ? PAGE_NUMBER_BYTES : 0;
        memcpy(&last_child, cell, child_bytes);
        end = mempcpy(key, cell + child_bytes, level->last_cell_bytes - child_bytes);
        level->content_start += level->last_cell_bytes;
        level->cell_count--;
    }
    uint32_t number = take_page(tree->pages);
    put_32(divider, number);
    int code = write_level(tree, height, number, be32toh(last_child));
    return code ? code : add_cell(tree, height + 1, divider, (unsigned)(end - divider));
}

static int add_cell(struct page_tree *tree, unsigned height, const unsigned char *cell,
                    unsigned size) {
    struct level *level = &tree->levels[height];
    if (height == tree->level_count) {
        tree->level_count++;
        *level = (struct level){.content_start = USABLE_BYTES};
    }
    if (pointer_at(height, level->cell_count + 1) + size > level->content_start) {
        int code = end_page(tree, height);
        if (code)
            return code;
    }
    level->content_start -= size;
    level->last_cell_bytes = size;
    memcpy(level->page + level->content_start, cell, size);
    put_16(level->page + pointer_at(height, level->cell_count++), level->content_start);
    return SQLITE_OK;
}

static int write_overflow(struct page_file *pages, uint32_t number, const char *bytes,
                          size_t size) {
    int code = SQLITE_OK;
    for (size_t at = 0; at < size && !code; at += OVERFLOW_BYTES) {
        unsigned char page[PAGE_BYTES] = {0};
        uint32_t next = at + OVERFLOW_BYTES < size ? take_page(pages) : 0;
        put_32(page, next);
        memcpy(page + PAGE_NUMBER_BYTES, bytes + at, MIN_OF(size - at, OVERFLOW_BYTES));
        code = write_page(pages, number, page);
        number = next;
    }
    return code;
}

// A record is a header, which has its own length and each value's type, and then the values. It may
// leave out the NULLs at its end.
static int make_record(struct text *record, const struct db_value *values, size_t count,
                       bool has_id) {
    static const uint8_t type_by_bytes[] = {0, 1, 2, 3, 4, 5, 5, 6, 6};
    static const uint8_t bytes_by_type[] = {0, 1, 2, 3, 4, 6, 8, [TYPE_ZERO + 1] = 0};
    while (count > 1 && values[count - 1].type == DB_NULL)
        count--;
    unsigned char header[1 + MOST_VALUES * LONGEST_VARINT];
    unsigned char *type = header + 1;
    size_t sizes[MOST_VALUES];
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t number = values[i].integer;
        if (values[i].type == DB_TEXT) {
            sizes[i] = strlen(values[i].text);
            type = put_varint(type, TYPE_TEXT + 2 * sizes[i]);
        } else {
            int bits = 64 - __builtin_clrsbll(number);
            *type = values[i].type == DB_NULL || (has_id && !i) ? TYPE_NULL
                    : (uint64_t)number <= 1                     ? (uint8_t)(TYPE_ZERO + number)
                                                                : type_by_bytes[(bits + 7) / 8];
            sizes[i] = bytes_by_type[*type++];
        }
        total += sizes[i];
    }
    if (total > MOST_TEXT_BYTES)
        return SQLITE_TOOBIG;
    header[0] = (unsigned char)(type - header);
    // Each number is stored as a whole word, whose end the next value covers.
    size_t room = sizeof header + total + sizeof(uint64_t);
    text_clear(record);
    if (room >= record->capacity && !text_reserve(record, room))
        return SQLITE_NOMEM;
    char *at = mempcpy(record->bytes, header, header[0]);
    for (size_t i = 0; i < count; at += sizes[i++]) {
        uint64_t word = htobe64((uint64_t)values[i].integer << (64 - 8 * sizes[i]) % 64);
        if (values[i].type == DB_TEXT)
            memcpy(at, values[i].text, sizes[i]);
        else
            memcpy(at, &word, sizeof word);
    }
    record->length = (size_t)(at - record->bytes);
    return SQLITE_OK;
}

static size_t bytes_in_cell(const struct page_tree *tree, size_t size) {
    size_t most = tree->key == KEY_IS_PAIR ? MOST_IN_KEY : MOST_IN_ROW;
    if (size <= most)
        return size;
    size_t with_full_pages = LEAST_IN_CELL + (size - LEAST_IN_CELL) % OVERFLOW_BYTES;
    return with_full_pages <= most ? with_full_pages : LEAST_IN_CELL;
}

int page_tree_add(struct page_tree *tree, const struct db_value *values, size_t count) {
    uint64_t key = tree->key == KEY_IS_ID ? (uint32_t)values[0].integer
                   : tree->key == KEY_IS_PAIR
                       ? PAIR_KEY(values[0].integer, (uint32_t)values[1].integer)
                       : MAX_OF(tree->next_key, 1);
    if (key < tree->next_key || count > MOST_VALUES)
        return SQLITE_MISUSE;
    const struct text *record = &tree->record;
    int code = make_record(&tree->record, values, count, tree->key == KEY_IS_ID);
    if (code)
        return code;
    unsigned char cell[PAGE_BYTES];
    unsigned char *end = put_varint(cell, record->length);
    end = tree->key == KEY_IS_PAIR ? end : put_varint(end, key);
    size_t kept = bytes_in_cell(tree, record->length);
    end = mempcpy(end, record->bytes, kept);
    if (kept < record->length) {
        uint32_t first = take_page(tree->pages);
        put_32(end, first);
        end += PAGE_NUMBER_BYTES;
        code = write_overflow(tree->pages, first, record->bytes + kept, record->length - kept);
    }
    code = code ? code : add_cell(tree, 0, cell, (unsigned)(end - cell));
    tree->next_key = key + 1;
    return code;
}

int page_tree_finish(struct page_tree *tree) {
    int code = SQLITE_OK;
    uint32_t below = 0;
    for (unsigned height = 0; height < tree->level_count && !code; height++) {
        uint32_t number = height + 1 == tree->level_count ? tree->root : take_page(tree->pages);
        code = write_level(tree, height, number, below);
        below = number;
    }
    return code;
}
