// Compresses an output's pieces on a second thread, while the first makes the next ones. Without a
// second processor or thread, the caller does all of the work.
#pragma once

#include "base/text.h"

#include <pthread.h>

struct piece {
    struct piece *next;
    struct text plain, packed;
};

// Set the first three fields, and zero the rest. It must not move once it has a piece.
struct packer {
    // Appends to the piece's `packed`, and notes a failure there.
    void (*pack)(void *user, struct piece *piece);
    void *user;
    bool in_order; // the pieces are one stream, so each waits for the one before it
    struct piece *first, *last, *untaken;
    size_t waiting_bytes; // of the pieces that are not packed yet
    unsigned working;     // threads
    bool has_thread, is_ending;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

// Takes the bytes of `plain`, and leaves it empty. The piece's `packed` begins with `lead`.
llscope_error *packer_add(struct packer *packer, struct text *plain, const char *lead);
// Returns when all pieces are packed.
llscope_error *packer_finish(struct packer *packer);
void packer_free(struct packer *packer);
