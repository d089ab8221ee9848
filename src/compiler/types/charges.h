// Charges each site that reads or writes to the fields that it touches. It has these steps:
//
//   1. source_accesses.h  Before the optimiser, note what the source says of each access.
//   2. addresses.h        After it, list the spots that each address has by its pointers' types.
//   3. choice.h           Take the spot that both support, or none.
//   4. charges.c          Find the fields that the access covers from there, and how often.
#pragma once

#include "compiler/describe/describe.h"

// For a module whose sites have been described.
void describe_charges(struct description *description);
