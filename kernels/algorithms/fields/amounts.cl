// Fixed-point amounts of flow below 2^49. They are only ever split exactly, so their total is conserved.
#pragma once
#include "algorithms/drainage/flow.cl"

// high 2^AMOUNT_LOW_BITS + low. Two 32-bit halves take half the vector instructions of one 64-bit integer,
// which most CPUs cannot multiply or convert. It is *normalised* if `low` has only AMOUNT_LOW_BITS bits.
typedef struct {
  int high UNPACKED, low UNPACKED;
} Amount;

#define AMOUNT_LOW_BITS 18
#define AMOUNT_HIGH_UNIT (1 << AMOUNT_LOW_BITS)

INLINE Amount select_amount(bool use_a, Amount a, Amount b) {
  return (Amount){use_a ? a.high : b.high, use_a ? a.low : b.low};
}

INLINE Amount normalize_amount(Amount amount) {
  return (Amount){amount.high + (amount.low >> AMOUNT_LOW_BITS), amount.low & (AMOUNT_HIGH_UNIT - 1)};
}

INLINE Amount add_amounts(Amount a, Amount b) { return (Amount){a.high + b.high, a.low + b.low}; }

// a - b, normalised. Its sign is that of `high`.
INLINE Amount get_amount_difference(Amount a, Amount b) {
  return normalize_amount((Amount){a.high - b.high, a.low - b.low});
}

// max(a - b, 0), normalised.
INLINE Amount subtract_amounts(Amount a, Amount b) {
  const Amount difference = get_amount_difference(a, b);
  return select_amount(difference.high < 0, (Amount){0, 0}, difference);
}

// A normalised `amount` times part / SIDE_ONE, rounded down or up. The result's `low` is at most 2^25.
INLINE Amount scale_amount(Amount amount, uint part, bool rounds_up) {
  const uint remainder = (uint)amount.high % SIDE_ONE << AMOUNT_LOW_BITS | amount.low;
  return (Amount){(uint)amount.high / SIDE_ONE * part,
                  (remainder * part + (rounds_up ? SIDE_ONE - 1 : 0)) / SIDE_ONE};
}

INLINE long widen_amount(Amount amount) { return (long)amount.high * AMOUNT_HIGH_UNIT + amount.low; }

// Within a unit in the last place.
INLINE float round_amount(Amount amount) { return (float)amount.high * AMOUNT_HIGH_UNIT + amount.low; }

// `amount` must be normalised.
INLINE float round_amount_to_nearest(Amount amount) {
  // Each term is exact in a float, once the lower is centred on 0.
  const int high = (amount.high + 64) >> 7, low = (amount.high - (high << 7)) * AMOUNT_HIGH_UNIT + amount.low;
  return high * 0x1p25f + low;
}

// The integer part of `value`, normalised.
INLINE Amount truncate_amount(float value) {
  const int high = value * (1.0f / AMOUNT_HIGH_UNIT);
  return (Amount){high, value - (float)high * AMOUNT_HIGH_UNIT};
}
