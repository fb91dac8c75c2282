// The transcendental functions of floats. See vector_builtins.cl.
//
// The common ones are Taylor series in doubles, without branches, so that loops over them vectorise and every
// system gives the same bits. Their relative error is below 1e-10 before they are rounded to floats.

#define Double V(double)
#define Long V(long)
#define WIDEN(x) CONVERT(x, double)
#define NARROW(x) CONVERT(x, float)

// log(m 2^e) = e log(2) + 2 atanh((m - 1) / (m + 1)), with m between sqrt(1/2) and sqrt(2).
static BUILTIN Double compute_log(Double x) {
  const Long offset_bits = BIT_CAST(x, long) - as_long(M_SQRT1_2);
  const Int exponent = CONVERT(BIT_CAST(offset_bits, ulong) >> 32, int) >> 20;
  const Double mantissa = BIT_CAST((offset_bits & 0xfffffffffffffL) + as_long(M_SQRT1_2), double);
  const Double ratio = (mantissa - 1) / (mantissa + 1);
  Double series = 0;
#pragma unroll
  for (int n = 15; n > 0; n -= 2) series = series * (ratio * ratio) + 2.0 / n;
  const Double special = x == 0 ? (Double)-INFINITY : x < 0 ? (Double)NAN : x;
  return (x > 0) & (x < INFINITY) ? WIDEN(exponent) * M_LN2 + ratio * series : special;
}

// Adding this constant rounds a double to an integer, which is then in the low bits of the sum.
#define ROUNDING_OFFSET 0x1.8p52

// exp(k log(2) + r) = 2^k exp(r). No float is outside exp(-200) to exp(200).
static BUILTIN Double compute_exp(Double x) {
  x = x < -200 ? (Double)-200 : x > 200 ? (Double)200 : x;
  const Double shifted = x * M_LOG2E + ROUNDING_OFFSET, rest = x - (shifted - ROUNDING_OFFSET) * M_LN2;
  Double series = 1;
#pragma unroll
  for (int n = 10; n > 0; --n) series = 1 + series * (rest * (1.0 / n));
  return series * BIT_CAST((BIT_CAST(shifted, long) + 1023) << 52, double);
}

// Returns sin(x + quarter_turns pi / 2). The reduction of x loses accuracy for |x| > 1e6.
static BUILTIN Double compute_sin(Double x, long quarter_turns) {
  const Double shifted = x * M_2_PI + ROUNDING_OFFSET, count = shifted - ROUNDING_OFFSET;
  // pi / 2 in two parts. The first has 33 bits, so that its product is exact.
  const Double rest = x - count * 0x1.921fb544p0 - count * 0x1.0b4611a626331p-34;
  Double sine = 1, cosine = 1;
#pragma unroll
  for (int n = 12; n > 0; n -= 2) {
    sine = 1 - sine * (rest * rest * (1.0 / (n * (n + 1))));
    cosine = 1 - cosine * (rest * rest * (1.0 / (n * (n - 1))));
  }
  const Long quadrant = BIT_CAST(shifted, long) + quarter_turns;
  const Double magnitude = (quadrant & 1) != 0 ? cosine : sine * rest;
  return (quadrant & 2) != 0 ? -magnitude : magnitude;
}

// Reduces the angle to the first octant, and then to within pi / 8 of 0 or of pi / 4.
static BUILTIN Double compute_atan2(Double y, Double x) {
  const Double abs_x = __builtin_elementwise_abs(x), abs_y = __builtin_elementwise_abs(y);
  const Double low = abs_y > abs_x ? abs_x : abs_y, high = abs_y > abs_x ? abs_y : abs_x;
  const Long is_near_diagonal = (low > (M_SQRT2 - 1) * high) | (low == INFINITY);
  const Double ratio = (is_near_diagonal ? low - high : low) / (is_near_diagonal ? low + high : high);
  const Double tangent = low == high ? (Double)0 : ratio;
  Double series = 0;
#pragma unroll
  for (int n = 25; n > 0; n -= 2) series = 1.0 / n - series * (tangent * tangent);
  Double angle = tangent * series + (is_near_diagonal ? (Double)M_PI_4 : (Double)0);
  angle = abs_y > abs_x ? M_PI_2 - angle : angle;
  return __builtin_elementwise_copysign(BIT_CAST(x, long) < 0 ? M_PI - angle : angle, y);
}

static BUILTIN Double compute_cosine_of_sine(Double sine) {
  return __builtin_elementwise_sqrt(1 - sine * sine);
}

DEFINE_UNARY(log, NARROW(compute_log(WIDEN(x))))
DEFINE_UNARY(log2, NARROW(compute_log(WIDEN(x)) * M_LOG2E))
DEFINE_UNARY(log10, NARROW(compute_log(WIDEN(x)) * M_LOG10E))
DEFINE_UNARY(exp, NARROW(compute_exp(WIDEN(x))))
DEFINE_UNARY(exp2, NARROW(compute_exp(WIDEN(x) * M_LN2)))
DEFINE_UNARY(exp10, NARROW(compute_exp(WIDEN(x) * M_LN10)))
DEFINE_UNARY(cbrt, copysign(NARROW(compute_exp(compute_log(WIDEN(fabs(x))) * (1.0 / 3))), x))
DEFINE_UNARY(sin, NARROW(compute_sin(WIDEN(x), 0)))
DEFINE_UNARY(cos, NARROW(compute_sin(WIDEN(x), 1)))
DEFINE_UNARY(tan, NARROW(compute_sin(WIDEN(x), 0) / compute_sin(WIDEN(x), 1)))
DEFINE_UNARY(asin, NARROW(compute_atan2(WIDEN(x), compute_cosine_of_sine(WIDEN(x)))))
DEFINE_UNARY(acos, NARROW(compute_atan2(compute_cosine_of_sine(WIDEN(x)), WIDEN(x))))
DEFINE_UNARY(atan, NARROW(compute_atan2(WIDEN(x), (Double)1)))
DEFINE_BINARY(atan2, NARROW(compute_atan2(WIDEN(x), WIDEN(y))))
DEFINE_BINARY(atan2pi, NARROW(compute_atan2(WIDEN(x), WIDEN(y)) * M_1_PI))
DEFINE_BINARY(powr, NARROW(compute_exp(compute_log(WIDEN(x)) * WIDEN(y))))
DEFINE_BINARY(hypot, isinf(x) | isinf(y)
                         ? (Float)INFINITY
                         : NARROW(__builtin_elementwise_sqrt(WIDEN(x) * WIDEN(x) + WIDEN(y) * WIDEN(y))))
BUILTIN Float sincos(Float x, private Float* cosine) {
  *cosine = cos(x);
  return sin(x);
}

// The others call the C library's function of doubles, one lane at a time.
#define DEFINE_WITH_LIBM(name) \
  BUILTIN Float name(Float x) { RETURN_LANES(float, __builtin_##name(LANE(x))); }
DEFINE_WITH_LIBM(expm1)
DEFINE_WITH_LIBM(log1p)
DEFINE_WITH_LIBM(sinh)
DEFINE_WITH_LIBM(cosh)
DEFINE_WITH_LIBM(tanh)
DEFINE_WITH_LIBM(asinh)
DEFINE_WITH_LIBM(acosh)
DEFINE_WITH_LIBM(atanh)
DEFINE_WITH_LIBM(erf)
DEFINE_WITH_LIBM(erfc)
DEFINE_WITH_LIBM(tgamma)
BUILTIN Float pow(Float x, Float y) { RETURN_LANES(float, __builtin_pow(LANE(x), LANE(y))); }
BUILTIN Float pown(Float x, Int n) { RETURN_LANES(float, __builtin_pow(LANE(x), LANE(n))); }

#define DEFINE_APPROXIMATIONS(name) DEFINE_UNARY(native_##name, name(x)) DEFINE_UNARY(half_##name, name(x))
DEFINE_APPROXIMATIONS(sqrt)
DEFINE_APPROXIMATIONS(rsqrt)
DEFINE_APPROXIMATIONS(log)
DEFINE_APPROXIMATIONS(log2)
DEFINE_APPROXIMATIONS(log10)
DEFINE_APPROXIMATIONS(exp)
DEFINE_APPROXIMATIONS(exp2)
DEFINE_APPROXIMATIONS(exp10)
DEFINE_APPROXIMATIONS(sin)
DEFINE_APPROXIMATIONS(cos)
DEFINE_APPROXIMATIONS(tan)
DEFINE_BINARY(native_powr, powr(x, y))
DEFINE_BINARY(half_powr, powr(x, y))
