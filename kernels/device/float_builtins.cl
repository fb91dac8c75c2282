// The algebraic, common, relational and geometric functions of floats. See vector_builtins.cl.

#define Float V(float)
#define Int V(int)

#define DEFINE_UNARY(name, expression) \
  BUILTIN Float name(Float x) { return expression; }
#define DEFINE_BINARY(name, expression) \
  BUILTIN Float name(Float x, Float y) { return expression; }
#define DEFINE_TEST(name, expression) \
  BUILTIN Int name(Float x) { return expression; }
#define DEFINE_COMPARISON(name, expression) \
  BUILTIN Int name(Float x, Float y) { return expression; }

DEFINE_UNARY(fabs, __builtin_elementwise_abs(x))
DEFINE_UNARY(floor, __builtin_elementwise_floor(x))
DEFINE_UNARY(ceil, __builtin_elementwise_ceil(x))
DEFINE_UNARY(trunc, __builtin_elementwise_trunc(x))
DEFINE_UNARY(rint, __builtin_elementwise_rint(x))
DEFINE_UNARY(round, __builtin_elementwise_round(x))
DEFINE_UNARY(sqrt, __builtin_elementwise_sqrt(x))
DEFINE_UNARY(rsqrt, 1 / sqrt(x))
DEFINE_UNARY(native_recip, 1 / x)
DEFINE_UNARY(half_recip, 1 / x)
DEFINE_UNARY(degrees, x*(float)(180 / M_PI))
DEFINE_UNARY(radians, x*(float)(M_PI / 180))
DEFINE_UNARY(sign, x > 0 ? (Float)1 : x < 0 ? (Float)-1 : x == 0 ? x : (Float)0)
DEFINE_BINARY(copysign, __builtin_elementwise_copysign(x, y))
DEFINE_BINARY(fmin, __builtin_elementwise_minnum(x, y))
DEFINE_BINARY(fmax, __builtin_elementwise_maxnum(x, y))
DEFINE_BINARY(fmod, __builtin_elementwise_fmod(x, y))
DEFINE_BINARY(fdim, x <= y ? (Float)0 : x - y)
DEFINE_BINARY(minmag, fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y))
DEFINE_BINARY(maxmag, fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y))
DEFINE_BINARY(native_divide, x / y)
DEFINE_BINARY(half_divide, x / y)
DEFINE_BINARY(step, y < x ? (Float)0 : (Float)1)

DEFINE_TEST(isnan, x != x)
DEFINE_TEST(isinf, fabs(x) == INFINITY)
DEFINE_TEST(isfinite, fabs(x) < INFINITY)
DEFINE_TEST(isnormal, isfinite(x) & (fabs(x) >= FLT_MIN))
DEFINE_TEST(signbit, BIT_CAST(x, int) < 0)
DEFINE_COMPARISON(isequal, x == y)
DEFINE_COMPARISON(isnotequal, x != y)
DEFINE_COMPARISON(isless, x < y)
DEFINE_COMPARISON(islessequal, x <= y)
DEFINE_COMPARISON(isgreater, x > y)
DEFINE_COMPARISON(isgreaterequal, x >= y)
DEFINE_COMPARISON(islessgreater, (x < y) | (x > y))
DEFINE_COMPARISON(isunordered, isnan(x) | isnan(y))
DEFINE_COMPARISON(isordered, !isunordered(x, y))

BUILTIN Float fma(Float x, Float y, Float z) { return __builtin_elementwise_fma(x, y, z); }
BUILTIN Float mad(Float x, Float y, Float z) { return x * y + z; }
BUILTIN Float clamp(Float x, Float low, Float high) { return fmin(fmax(x, low), high); }
BUILTIN Float mix(Float x, Float y, Float weight) { return x + (y - x) * weight; }
BUILTIN Float smoothstep(Float low, Float high, Float x) {
  const Float t = clamp((x - low) / (high - low), (Float)0, (Float)1);
  return t * t * (3 - 2 * t);
}
BUILTIN Float ldexp(Float x, Int exponent) { RETURN_LANES(float, __builtin_ldexpf(LANE(x), LANE(exponent))); }
BUILTIN Int ilogb(Float x) { RETURN_LANES(int, isnan(LANE(x)) ? FP_ILOGBNAN : __builtin_ilogbf(LANE(x))); }
BUILTIN Float logb(Float x) { RETURN_LANES(float, __builtin_logbf(LANE(x))); }
BUILTIN Float nextafter(Float x, Float y) { RETURN_LANES(float, __builtin_nextafterf(LANE(x), LANE(y))); }
BUILTIN Float remainder(Float x, Float y) { RETURN_LANES(float, __builtin_remainderf(LANE(x), LANE(y))); }
BUILTIN Float frexp(Float x, private Int* exponent) {
  *exponent = (x != 0) & isfinite(x) ? ilogb(x) + 1 : (Int)0;
  return ldexp(x, -*exponent);
}
BUILTIN Float modf(Float x, private Float* whole) {
  *whole = trunc(x);
  return copysign(isinf(x) ? (Float)0 : x - *whole, x);
}
BUILTIN Float fract(Float x, private Float* whole) {
  *whole = floor(x);
  return isinf(x) ? copysign((Float)0, x) : min(x - *whole, 0x1.fffffep-1f);
}

#if LANE_COUNT > 1
BUILTIN Float fmin(Float x, float y) { return fmin(x, (Float)y); }
BUILTIN Float fmax(Float x, float y) { return fmax(x, (Float)y); }
BUILTIN Float step(float edge, Float x) { return step((Float)edge, x); }
BUILTIN Float clamp(Float x, float low, float high) { return clamp(x, (Float)low, (Float)high); }
BUILTIN Float mix(Float x, Float y, float weight) { return mix(x, y, (Float)weight); }
BUILTIN Float smoothstep(float low, float high, Float x) { return smoothstep((Float)low, (Float)high, x); }
BUILTIN Float ldexp(Float x, int exponent) { return ldexp(x, (Int)exponent); }
#endif

#if LANE_COUNT <= 4
BUILTIN float dot(Float x, Float y) {
  float sum = -0.0f;
  EACH_LANE sum += LANE(x) * LANE(y);
  return sum;
}
// The squares of floats neither overflow nor underflow as doubles.
BUILTIN float length(Float x) {
  double sum = 0;
  EACH_LANE sum += (double)LANE(x) * LANE(x);
  return __builtin_sqrt(sum);
}
BUILTIN float distance(Float x, Float y) { return length(x - y); }
BUILTIN float fast_length(Float x) { return sqrt(dot(x, x)); }
BUILTIN float fast_distance(Float x, Float y) { return fast_length(x - y); }
DEFINE_UNARY(normalize, length(x) == 0 ? x : x / length(x))
DEFINE_UNARY(fast_normalize, normalize(x))
#endif
