// The integer functions, and conversions to integers with saturation or rounding. See vector_builtins.cl.

#define DEFINE_SATURATING_CONVERT(T, From)                                             \
  BUILTIN V(T) JOIN(V(convert_##T), _sat)(V(From) x) {                                 \
    const From low = MIN_VALUE(T) > MIN_VALUE(From) ? MIN_VALUE(T) : MIN_VALUE(From);  \
    const From high = MAX_VALUE(T) < MAX_VALUE(From) ? MAX_VALUE(T) : MAX_VALUE(From); \
    return CONVERT(min(max(x, low), high), T);                                         \
  }
#define DEFINE_ROUNDING_CONVERT(T, mode, function)                                           \
  BUILTIN V(T) JOIN(V(convert_##T), _##mode)(V(float) x) { return CONVERT(function(x), T); } \
  BUILTIN V(T) JOIN(V(convert_##T), _sat_##mode)(V(float) x) {                               \
    return JOIN(V(convert_##T), _sat)(function(x));                                          \
  }

#define DEFINE_INTEGER_FUNCTIONS(T, Unsigned, Signed, Wide)                                               \
  BUILTIN V(Unsigned) abs_diff(V(T) x, V(T) y) {                                                          \
    return CONVERT(max(x, y), Unsigned) - CONVERT(min(x, y), Unsigned);                                   \
  }                                                                                                       \
  BUILTIN V(Unsigned) abs(V(T) x) { return abs_diff(x, (V(T))0); }                                        \
  BUILTIN V(T) clamp(V(T) x, V(T) low, V(T) high) { return min(max(x, low), high); }                      \
  IF_VECTOR(BUILTIN V(T) clamp(V(T) x, T low, T high) { return min(max(x, low), high); })                 \
  BUILTIN V(T) add_sat(V(T) x, V(T) y) { return __builtin_elementwise_add_sat(x, y); }                    \
  BUILTIN V(T) sub_sat(V(T) x, V(T) y) { return __builtin_elementwise_sub_sat(x, y); }                    \
  BUILTIN V(T) hadd(V(T) x, V(T) y) { return (x & y) + ((x ^ y) >> 1); }                                  \
  BUILTIN V(T) rhadd(V(T) x, V(T) y) { return (x | y) - ((x ^ y) >> 1); }                                 \
  BUILTIN V(T) clz(V(T) x) { return __builtin_elementwise_clzg(x, (V(T))BIT_COUNT(T)); }                  \
  BUILTIN V(T) popcount(V(T) x) { return __builtin_elementwise_popcount(x); }                             \
  BUILTIN V(T) rotate(V(T) x, V(T) count) { return __builtin_elementwise_fshl(x, x, count); }             \
  BUILTIN V(T) mul_hi(V(T) x, V(T) y) { RETURN_LANES(T, (Wide)LANE(x) * (Wide)LANE(y) >> BIT_COUNT(T)); } \
  BUILTIN V(T) mad_hi(V(T) x, V(T) y, V(T) z) { return mul_hi(x, y) + z; }                                \
  BUILTIN V(T) mul24(V(T) x, V(T) y) { return x * y; }                                                    \
  BUILTIN V(T) mad24(V(T) x, V(T) y, V(T) z) { return x * y + z; }                                        \
  BUILTIN int any(V(T) x) {                                                                               \
    T bits = 0;                                                                                           \
    EACH_LANE bits |= LANE(x);                                                                            \
    return (Signed)bits < 0;                                                                              \
  }                                                                                                       \
  BUILTIN int all(V(T) x) { return !any((V(T)) ~x); }                                                     \
  BUILTIN V(T) JOIN(V(convert_##T), _sat)(V(float) x) {                                                   \
    RETURN_LANES(T, isnan(LANE(x))                   ? 0                                                  \
                    : LANE(x) >= (float)MAX_VALUE(T) ? (T)MAX_VALUE(T)                                    \
                    : LANE(x) <= (float)MIN_VALUE(T) ? (T)MIN_VALUE(T)                                    \
                                                     : (T)LANE(x));                                       \
  }                                                                                                       \
  DEFINE_ROUNDING_CONVERT(T, rte, rint);                                                                  \
  DEFINE_ROUNDING_CONVERT(T, rtz, trunc);                                                                 \
  DEFINE_ROUNDING_CONVERT(T, rtp, ceil);                                                                  \
  DEFINE_ROUNDING_CONVERT(T, rtn, floor);                                                                 \
  DEFINE_SATURATING_CONVERT(T, char);                                                                     \
  DEFINE_SATURATING_CONVERT(T, uchar);                                                                    \
  DEFINE_SATURATING_CONVERT(T, short);                                                                    \
  DEFINE_SATURATING_CONVERT(T, ushort);                                                                   \
  DEFINE_SATURATING_CONVERT(T, int);                                                                      \
  DEFINE_SATURATING_CONVERT(T, uint);                                                                     \
  DEFINE_SATURATING_CONVERT(T, long);                                                                     \
  DEFINE_SATURATING_CONVERT(T, ulong);

EACH_INTEGER_TYPE(DEFINE_INTEGER_FUNCTIONS)

#define DEFINE_UPSAMPLE(T, High, Low)                            \
  BUILTIN V(T) upsample(V(High) high, V(Low) low) {              \
    return CONVERT(high, T) << BIT_COUNT(Low) | CONVERT(low, T); \
  }
DEFINE_UPSAMPLE(short, char, uchar)
DEFINE_UPSAMPLE(ushort, uchar, uchar)
DEFINE_UPSAMPLE(int, short, ushort)
DEFINE_UPSAMPLE(uint, ushort, ushort)
DEFINE_UPSAMPLE(long, int, uint)
DEFINE_UPSAMPLE(ulong, uint, uint)
