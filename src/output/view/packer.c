#include "output/view/packer.h"

#include "base/thread.h"

enum { MOST_WAITING_BYTES = 64 << 20 };

// Packs a piece, or else waits for a change. The lock is held.
static void work_or_wait(struct packer *packer) {
    struct piece *piece = packer->untaken;
    if (!piece || (packer->in_order && packer->working)) {
        pthread_cond_wait(&packer->changed, &packer->lock);
        return;
    }
    size_t bytes = piece->plain.length;
    packer->untaken = piece->next;
    packer->working++;
    pthread_mutex_unlock(&packer->lock);
    packer->pack(packer->user, piece);
    text_free(&piece->plain);
    pthread_mutex_lock(&packer->lock);
    packer->working--;
    packer->waiting_bytes -= bytes;
    pthread_cond_broadcast(&packer->changed);
}

static void *help(void *argument) {
    struct packer *packer = argument;
    pthread_mutex_lock(&packer->lock);
    while (!packer->is_ending)
        work_or_wait(packer);
    pthread_mutex_unlock(&packer->lock);
    return NULL;
}

static void start(struct packer *packer) {
    packer->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    packer->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    packer->has_thread = processor_count() > 1 && thread_start(&packer->thread, help, packer) == 0;
}

llscope_error *packer_add(struct packer *packer, struct text *plain, const char *lead) {
    TRY(text_check(plain));
    struct piece *piece = calloc(1, sizeof *piece);
    if (!piece)
        return error_no_memory();
    piece->plain = *plain;
    *plain = (struct text){0};
    text_add(&piece->packed, lead);
    if (!packer->first)
        start(packer);
    pthread_mutex_lock(&packer->lock);
    *(packer->last ? &packer->last->next : &packer->first) = piece;
    packer->last = piece;
    packer->untaken = packer->untaken ? packer->untaken : piece;
    packer->waiting_bytes += piece->plain.length;
    pthread_cond_broadcast(&packer->changed);
    while (packer->waiting_bytes > (packer->has_thread ? MOST_WAITING_BYTES : 0))
        work_or_wait(packer);
    pthread_mutex_unlock(&packer->lock);
    return NULL;
}

llscope_error *packer_finish(struct packer *packer) {
    if (!packer->first)
        return NULL;
    pthread_mutex_lock(&packer->lock);
    while (packer->untaken || packer->working)
        work_or_wait(packer);
    pthread_mutex_unlock(&packer->lock);
    for (const struct piece *piece = packer->first; piece; piece = piece->next)
        TRY(text_check(&piece->packed));
    return NULL;
}

void packer_free(struct packer *packer) {
    if (packer->has_thread) {
        pthread_mutex_lock(&packer->lock);
        packer->is_ending = true;
        pthread_cond_broadcast(&packer->changed);
        pthread_mutex_unlock(&packer->lock);
        pthread_join(packer->thread, NULL);
    }
    for (struct piece *piece; (piece = packer->first);) {
        packer->first = piece->next;
        text_free(&piece->plain);
        text_free(&piece->packed);
        free(piece);
    }
}
