// Support for the `.h` files under kernels/, which declare the structs and constants that host and kernels
// share. Those files compile as both C++ and OpenCL C. Declare each struct as `typedef struct Name {...}
// Name;`, with members of the fixed-width types below or `float`, between SHARED_TYPES_BEGIN and
// SHARED_TYPES_END.
#pragma once

#ifdef __cplusplus
#include <stdint.h>  // NOLINT(modernize-deprecated-headers): OpenCL C has no namespace std.
#define SHARED_TYPES_BEGIN namespace thalweg {
#define SHARED_TYPES_END }
#define HOST_DEFAULT(value) = value  // A default member initializer, which OpenCL C lacks.
#else
typedef char int8_t;
typedef uchar uint8_t;
typedef short int16_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;
#define SHARED_TYPES_BEGIN
#define SHARED_TYPES_END
#define HOST_DEFAULT(value)
#endif
