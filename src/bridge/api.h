// Shared by the bridge's headers, which C includes.
#pragma once

#include "base/slice.h"

#include <llvm-c/Types.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define BRIDGE_API extern "C"
#else
#define BRIDGE_API
#endif
