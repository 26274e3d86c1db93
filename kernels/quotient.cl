// For drivers whose division may be 2.5 ulp off. There 41 / 41 can be less than 1, and its floor 0.

// The leading half of the digits, so that any product of two halves is exact. Some drivers emulate
// fma at great cost.
T FN(leading_digits)(T x) { return as_float(as_uint(x) & 0xfffff000); }

// One step of Newton's method from `rough`, which gives any exact quotient exactly.
T FN(refine_quotient)(T a, T b, T rough) {
  const T rough_high = FN(leading_digits)(rough), rough_low = rough - rough_high;
  const T b_high = FN(leading_digits)(b), b_low = b - b_high;
  const T rest = a - rough_high * b_high - rough_high * b_low - rough_low * b_high - rough_low * b_low;
  const T step = rest / b;
  // No step is taken from zero, infinity or NaN, nor after an overflow or underflow on the way.
  return fabs(step) < fabs(rough) * 0x1p-21f ? rough + step : rough;
}
