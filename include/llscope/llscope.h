/* llscope: what LLVM did to your code, and what that code then did. */
#ifndef LLSCOPE_H
#define LLSCOPE_H

#include "llscope/backtrace.h"
#include "llscope/bitcode.h"
#include "llscope/compile.h"
#include "llscope/error.h"
#include "llscope/exchange.h"
#include "llscope/jit.h"
#include "llscope/live.h"
#include "llscope/memory.h"
#include "llscope/passes.h"
#include "llscope/process.h"
#include "llscope/profile.h"
#include "llscope/remarks.h"
#include "llscope/session.h"
#include "llscope/stack.h"
#include "llscope/symbolize.h"

#endif
