// What a trace's edges, sites and objects are called, looked up once each. Failures go to the db.
#pragma once

#include "output/view/view.h"

struct trace_name {
    // For JSON, its keys and values after a comma. For text, equal ids look the same.
    name_id words;
    name_id place;     // of a memory site, in text
    uint32_t function; // an edge's callee, or the function that holds a site
    bool wanted;       // by the user's choice of function, filter or object
};

// Zero it, then set the view.
struct trace_names {
    struct view *view;
    struct names words;
    ARRAY(struct trace_name) list;
    struct map known;
};

struct trace_name trace_name_of_edge(struct trace_names *names, uint32_t edge, uint32_t flags);
struct trace_name trace_name_of_site(struct trace_names *names, uint32_t site);
struct trace_name trace_name_of_object(struct trace_names *names, uint32_t object);
// Fails when the user chose an object that the profile lacks.
llscope_error *trace_names_check_object(struct trace_names *names);
void trace_names_free(struct trace_names *names);
