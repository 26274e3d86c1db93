// Numbers as pairs (f, e) that mean f * 2^e, for products that must not overflow on the way.

#if T_IS_DOUBLE
#define PAIR double2
#else
#define PAIR float2
#endif

PAIR FN(multiply_scaled)(PAIR a, PAIR b) {
  int shift_a, shift_b;
  const T fraction = frexp(a.x, &shift_a) * frexp(b.x, &shift_b);
  return (PAIR)(fraction, a.y + b.y + (T)(shift_a + shift_b));
}

T FN(unscale)(T fraction, T exponent) {
  const T beyond_any_range = 4096;
  return ldexp(fraction, (int)clamp(exponent, -beyond_any_range, beyond_any_range));
}

#undef PAIR
