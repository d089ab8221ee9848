// A loop's key lets it be found again after further passes.
//
// Where the front end has said where the loop starts, the key is a hash of that place and of the
// calls that it was inlined through. The copies that passes make of the loop have it, and inlining
// only adds calls at the end. Any other loop gets a number, which marks its header once the
// optimiser has finished.
//
// The vectoriser of LLVM 22 drops the start, but its new loops jump back from the same place as the
// old one. So a loop that is vectorised has a second key, which is the same hash of that place.
#pragma once

#include "compiler/describe/ir.h"

// The key so far, with one more frame of the location. Start with 0, from the innermost.
uint64_t loop_key_add_frame(uint64_t key, LLVMMetadataRef frame);
uint64_t loop_key_of_place(LLVMMetadataRef place);

void loop_mark(LLVMBasicBlockRef header, uint64_t key);
// 0 for a block without a mark.
uint64_t loop_marked_key(LLVMBasicBlockRef block);
void loop_unmark(LLVMBasicBlockRef block);
