// The contexts as a tree to show. Those that the reader need not tell apart are one node.
#pragma once

#include "output/view/contexts.h"

struct context_node {
    struct context_row row; // its parent is a node
    uint32_t context;       // the first that it stands for
    uint32_t depth;
    uint32_t first_child, next; // among those that are shown, heaviest first
    uint64_t weight;            // 0: not wanted
    bool is_turn;               // a leaf for the calls that went back to an ancestor
    bool has_hidden;            // children
};

struct context_tree {
    struct view *view;
    bool by_site;
    ARRAY(struct context_node) nodes; // node 0 is the root
    uint64_t hidden;
};

// Set the first two fields. It heeds the view's `from`. The caller frees the tree, also after an
// error.
llscope_error *context_tree_load(struct context_tree *tree);
// Links the heaviest nodes that the view's filter and depth allow.
llscope_error *context_tree_choose(struct context_tree *tree, enum cost cost, uint64_t rows);
void context_tree_free(struct context_tree *tree);

// Goes through the chosen nodes from the top down, starting and ending at node 0.
uint32_t context_tree_next(const struct context_tree *tree, uint32_t node);
