// The constants that jit/arch.h asks for.
#pragma once

// Code counts in bytes, data in units of -4, and column 30 has the return address.
#define CIE_FACTORS_AND_RETURN_REGISTER 1, 0x7c, 30
