// Powers of signed integers by repeated squaring. Results wrap around, as products do.

T FN(integer_power)(T base, T exponent) {
  // A negative power truncates to zero unless the base is 1 or -1.
  if (exponent < 0 && base != 1 && base != -1) return 0;
  ulong result = 1;
  ulong square = base;
  for (ulong bits = exponent; bits != 0; bits >>= 1) {
    if (bits & 1) result *= square;
    square *= square;
  }
  return (T)result;
}
