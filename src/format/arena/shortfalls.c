#include "format/arena/shortfalls.h"

#include <string.h>

void shortfalls_add(struct shortfalls *shortfalls, enum shortfall_kind kind, const char *cause) {
    uint64_t hash = 1;
    for (const char *at = cause; *at; at++)
        hash = hash * 131 + (unsigned char)*at;
    hash |= 1ULL << 63;
    struct shortfall *entry = shortfalls->causes[kind];
    for (; entry < &shortfalls->causes[kind][SHORTFALL_CAUSES - 1]; entry++) {
        uint64_t held = 0;
        if (atomic_compare_exchange_strong(&entry->hash, &held, hash))
            memcpy(entry->cause, cause, strnlen(cause, sizeof entry->cause));
        if (!held || held == hash)
            break;
    }
    entry->count++;
}
