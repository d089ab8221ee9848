// Demangled names, as a person would say and type them.
#pragma once

#include "base/array.h"
#include "base/text.h"

// A long C++ name loses its result type, template arguments, parameters and outer namespaces.
void append_brief_name(struct text *text, const char *name);
// Whether that leaves it whole.
bool is_brief_name(const char *name);
// The same for a name of any length, with all its namespaces.
void append_bare_name(struct text *text, const char *name);
// The brief form of a name of any length, with the namespaces, arguments and qualifiers that lie
// at these ascending offsets.
void append_marked_name(struct text *text, const char *name, const index_array *marks);

const char *skip_result_type(const char *name);
// The name without the namespaces of its template arguments and parameters.
void append_with_unscoped_arguments(struct text *text, const char *name);

// Lower is better.
enum match { MATCH_ID, MATCH_WHOLE, MATCH_BARE, MATCH_LAST_PARTS, MATCH_NONE };

enum match match_name(const char *name, const char *typed);
