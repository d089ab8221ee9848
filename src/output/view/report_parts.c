#include "output/view/report_parts.h"

#include "base/text.h"
#include "base/thread.h"

#include <stdint.h>
#include <zstd.h>

enum { COMPRESSION_LEVEL = 6, MOST_WAITING = 64 };

struct part {
    struct text json, element;
    bool is_packed;
};

// The parts are a ring. Those from `printed` to `taken` are being packed or wait to be printed, and
// those from there to `put` wait to be packed. The caller packs too, whenever it would have to wait.
struct report_parts {
    FILE *stream;
    ZSTD_CCtx *compressor; // the caller's
    pthread_t thread;
    bool has_thread, is_closing, failed;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t printed, taken, put;
    struct part ring[MOST_WAITING];
};

static void append_base64(struct text *text, const unsigned char *bytes, size_t length) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < length; at += 3) {
        size_t count = MIN_OF(length - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        char group[] = "====";
        for (size_t i = 0; i <= count; i++)
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        text_append(text, group, 4);
    }
}

static void pack(ZSTD_CCtx *compressor, struct part *part) {
    size_t room = ZSTD_compressBound(part->json.length);
    SCOPED_FREE unsigned char *packed = malloc(room);
    size_t size = packed ? ZSTD_compressCCtx(compressor, packed, room, part->json.bytes,
                                             part->json.length, COMPRESSION_LEVEL)
                         : 0;
    if (!packed || ZSTD_isError(size))
        part->element.failed = true;
    else
        append_base64(&part->element, packed, size);
    text_add(&part->element, "</script>\n");
}

// Packs a part, or else waits for a change. The lock is held.
static void work_or_wait(struct report_parts *parts, ZSTD_CCtx *compressor) {
    if (parts->taken == parts->put) {
        pthread_cond_wait(&parts->changed, &parts->lock);
        return;
    }
    struct part *part = &parts->ring[parts->taken++ % MOST_WAITING];
    pthread_mutex_unlock(&parts->lock);
    pack(compressor, part);
    pthread_mutex_lock(&parts->lock);
    part->is_packed = true;
    pthread_cond_broadcast(&parts->changed);
}

static void *help(void *argument) {
    struct report_parts *parts = argument;
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    pthread_mutex_lock(&parts->lock);
    while (compressor && !parts->is_closing)
        work_or_wait(parts, compressor);
    pthread_mutex_unlock(&parts->lock);
    ZSTD_freeCCtx(compressor);
    return NULL;
}

// Prints the parts that are ready, and at least so many that no more than `most_left` remain.
static void print_parts(struct report_parts *parts, size_t most_left) {
    pthread_mutex_lock(&parts->lock);
    while (parts->printed < parts->put) {
        struct part *part = &parts->ring[parts->printed % MOST_WAITING];
        if (part->is_packed) {
            parts->failed |= part->element.failed;
            if (!parts->failed)
                fwrite(part->element.bytes, 1, part->element.length, parts->stream);
            text_free(&part->json);
            text_free(&part->element);
            part->is_packed = false;
            parts->printed++;
        } else if (parts->put - parts->printed > most_left) {
            work_or_wait(parts, parts->compressor);
        } else {
            break;
        }
    }
    pthread_mutex_unlock(&parts->lock);
}

llscope_error *report_parts_open(FILE *stream, struct report_parts **parts) {
    struct report_parts *made = malloc(sizeof *made);
    ZSTD_CCtx *compressor = made ? ZSTD_createCCtx() : NULL;
    if (!compressor) {
        free(made);
        return error_no_memory();
    }
    *made = (struct report_parts){stream, compressor, .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
    made->has_thread = processor_count() > 1 && thread_start(&made->thread, help, made) == 0;
    *parts = made;
    return NULL;
}

llscope_error *report_parts_put(struct report_parts *parts, const char *name, const char *json,
                                size_t length) {
    print_parts(parts, parts->has_thread ? MOST_WAITING - 1 : 0);
    struct part *part = &parts->ring[parts->put % MOST_WAITING];
    text_append(&part->json, json, length);
    text_printf(&part->element, "<script type=\"application/zstd\" id=\"part-%s\">", name);
    part->element.failed |= part->json.failed;
    pthread_mutex_lock(&parts->lock);
    parts->put++;
    pthread_cond_broadcast(&parts->changed);
    pthread_mutex_unlock(&parts->lock);
    return parts->failed ? error_no_memory() : NULL;
}

llscope_error *report_parts_close(struct report_parts *parts) {
    print_parts(parts, 0);
    pthread_mutex_lock(&parts->lock);
    parts->is_closing = true;
    pthread_cond_broadcast(&parts->changed);
    pthread_mutex_unlock(&parts->lock);
    if (parts->has_thread)
        pthread_join(parts->thread, NULL);
    llscope_error *error = parts->failed ? error_no_memory() : NULL;
    ZSTD_freeCCtx(parts->compressor);
    free(parts);
    return error;
}
