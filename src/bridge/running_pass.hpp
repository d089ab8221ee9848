#pragma once

#include <llvm/Pass.h>

// The legacy pass that this thread is in, or null. In markers.cpp.
llvm::Pass *running_pass();
