// The built-in functions on vectors of LANE_COUNT lanes, or on scalars if that is 1. See builtins.cl.

#if LANE_COUNT == 1
#define LANE(vector) (vector)
#define CONVERT(value, T) ((T)(value))
#define IF_VECTOR(...)
#else
#define LANE(vector) (vector)[lane]
#define CONVERT(value, T) __builtin_convertvector(value, V(T))
#define IF_VECTOR(...) __VA_ARGS__
#endif
#define BIT_CAST(value, T) __builtin_astype(value, V(T))
#define EACH_LANE for (int lane = 0; lane < LANE_COUNT; ++lane)
// The body of a function that returns a V(T), whose lanes are `expression`.
#define RETURN_LANES(T, expression)      \
  V(T) result;                           \
  EACH_LANE LANE(result) = (expression); \
  return result

#define BIT_COUNT(T) (8 * (int)sizeof(T))
#define IS_SIGNED(T) ((T)(-1) < 0)
#define MAX_VALUE(T) (~0UL >> (64 - BIT_COUNT(T) + IS_SIGNED(T)))
#define MIN_VALUE(T) (IS_SIGNED(T) ? ~(long)MAX_VALUE(T) : 0L)

// Applies a macro to each integer type, its unsigned and signed forms, and a type of twice its size.
#define EACH_INTEGER_TYPE(apply)        \
  apply(char, uchar, char, short);      \
  apply(uchar, uchar, char, ushort);    \
  apply(short, ushort, short, int);     \
  apply(ushort, ushort, short, uint);   \
  apply(int, uint, int, long);          \
  apply(uint, uint, int, ulong);        \
  apply(long, ulong, long, __int128_t); \
  apply(ulong, ulong, long, __uint128_t);

#define DEFINE_VLOAD(T, space)                                   \
  BUILTIN V(T) V(vload)(size_t offset, const space T* address) { \
    RETURN_LANES(T, address[offset * LANE_COUNT + lane]);        \
  }
#define DEFINE_VSTORE(T, space)                                          \
  BUILTIN void V(vstore)(V(T) value, size_t offset, space T * address) { \
    EACH_LANE address[offset * LANE_COUNT + lane] = LANE(value);         \
  }
#define DEFINE_CONVERT(T, From) \
  BUILTIN V(T) V(convert_##T)(V(From) x) { return CONVERT(x, T); }

// The functions that integers and floats share.
#define DEFINE_COMMON_FUNCTIONS(T, Unsigned, Signed, ...)                                          \
  BUILTIN V(T) min(V(T) x, V(T) y) { return y < x ? y : x; }                                       \
  BUILTIN V(T) max(V(T) x, V(T) y) { return x < y ? y : x; }                                       \
  BUILTIN V(T) select(V(T) a, V(T) b, V(Signed) mask) { return mask ? b : a; }                     \
  BUILTIN V(T) select(V(T) a, V(T) b, V(Unsigned) mask) { return BIT_CAST(mask, Signed) ? b : a; } \
  BUILTIN V(T) bitselect(V(T) a, V(T) b, V(T) mask) {                                              \
    const V(Signed) a_bits = BIT_CAST(a, Signed), b_bits = BIT_CAST(b, Signed);                    \
    return BIT_CAST((V(Signed))(a_bits ^ ((a_bits ^ b_bits) & BIT_CAST(mask, Signed))), T);        \
  }                                                                                                \
  BUILTIN void prefetch(const global V(T) * address, size_t count) {}                              \
  DEFINE_CONVERT(T, char);                                                                         \
  DEFINE_CONVERT(T, uchar);                                                                        \
  DEFINE_CONVERT(T, short);                                                                        \
  DEFINE_CONVERT(T, ushort);                                                                       \
  DEFINE_CONVERT(T, int);                                                                          \
  DEFINE_CONVERT(T, uint);                                                                         \
  DEFINE_CONVERT(T, long);                                                                         \
  DEFINE_CONVERT(T, ulong);                                                                        \
  DEFINE_CONVERT(T, float);                                                                        \
  IF_VECTOR(DEFINE_VECTOR_FUNCTIONS(T))
#define DEFINE_VECTOR_FUNCTIONS(T)                          \
  BUILTIN V(T) min(V(T) x, T y) { return min(x, (V(T))y); } \
  BUILTIN V(T) max(V(T) x, T y) { return max(x, (V(T))y); } \
  DEFINE_VLOAD(T, global);                                  \
  DEFINE_VLOAD(T, constant);                                \
  DEFINE_VLOAD(T, private);                                 \
  DEFINE_VSTORE(T, global);                                 \
  DEFINE_VSTORE(T, private);

EACH_INTEGER_TYPE(DEFINE_COMMON_FUNCTIONS)
DEFINE_COMMON_FUNCTIONS(float, uint, int)

#include "device/float_builtins.cl"
#include "device/integer_builtins.cl"
#include "device/transcendental_builtins.cl"
