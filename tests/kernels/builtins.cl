// Calls of OpenCL's built-in functions, whose results builtin_device_test.cpp knows.

// Writes 16 results for each pair of arguments, so that the host can compare them with its own functions.
kernel void apply_math_functions(global const float* xs, global const float* ys, global float* results) {
  const size_t i = get_global_id(0);
  const float x = xs[i], y = ys[i];
  vstore16((float16)(log(x), log2(x), log10(x), exp(x), exp2(x), cbrt(x), sin(x), cos(x), tan(x), asin(x),
                     acos(x), atan(x), atan2((float4)x, (float4)y).z, hypot(x, y), pow(x, y), tanh(x)),
           i, results);
}

// `zero` keeps the compiler from evaluating the calls.
kernel void apply_exact_functions(int zero, global long* results) {
  const int4 values = (int4)(-7, 0, 300, INT_MIN) + zero;
  const float4 reals = (float4)(-2.5f, 0.5f, 3e10f, NAN) + zero;
  vstore4(convert_long4(abs(values)), 0, results);
  vstore4(convert_long4(clz(values)), 1, results);
  vstore4(convert_long4(convert_uchar4_sat(values)), 2, results);
  vstore4(convert_long4(convert_int4_sat_rte(reals)), 3, results);
  vstore4(convert_long4(select((int4)1, (int4)2, values)), 4, results);
  vstore4(convert_long4(isnan(reals)), 5, results);
  vstore4(convert_long4(clamp(reals, -1.0f, 9.0f)), 6, results);
  vstore4((long4)(any(values), all(values), select(1, 2, values.z), isnan(reals.w)), 7, results);
  vstore4((long4)(mul_hi(values.w, 6), rotate(values.w, 2), popcount(values.x), hadd(values.x, values.w)), 8,
          results);
}

kernel void count_atomically(global int* counters) {
  const int item = get_global_id(1) * get_global_size(0) + get_global_id(0);
  atomic_inc(counters);
  atomic_add(counters + 1, item);
  atomic_max(counters + 2, item);
  atomic_min(counters + 3, -item);
}
