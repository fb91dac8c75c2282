// The constants that the water solvers' host code and kernels share. They are double literals, which the host
// uses as they are; kernels take them through FLOAT_LITERAL, since a device need not support double.
#pragma once

// Gravitational acceleration in m/s^2.
#define WATER_GRAVITY 9.81

#ifndef __cplusplus
#define APPEND_FLOAT_SUFFIX(literal) literal##f
#define FLOAT_LITERAL(constant) APPEND_FLOAT_SUFFIX(constant)
#endif
