// Inverses of the error function and of the normal distribution, by Newton's method.

// The x >= 0 with erf(x) = y. `rest` is 1 - y, which the caller may know better than y.
T FN(invert_erf)(T y, T rest) {
  const T inverse_slope = (T)0.88622692545275801365;  // sqrt(pi) / 2, for x = 0.
  const int steps = T_IS_DOUBLE ? 4 : 3;
  if (y <= (T)0.5) {
    T x = inverse_slope * y;
    x += x * x * x / 3;
    for (int i = 0; i < steps; ++i) x -= (erf(x) - y) * inverse_slope * exp(x * x);
    return x;
  }
  if (rest == 0) return INFINITY;
  // In the tail, log(erfc(x)) is nearly a parabola. A negative `rest` gives NaN.
  const T depth = -log(rest);
  T x = sqrt(depth - log(2 * inverse_slope * sqrt(depth)));
  for (int i = 0; i < steps; ++i) {
    const T mass = erfc(x);
    x += log(mass / rest) * inverse_slope * exp(x * x - depth) * (mass / rest);
  }
  return x;
}

T FN(erfinv)(T y) { return copysign(FN(invert_erf)(fabs(y), 1 - fabs(y)), y); }

T FN(ndtri)(T p) {
  const T y = 2 * p - 1;
  return copysign(sqrt((T)2) * FN(invert_erf)(fabs(y), 2 * (y < 0 ? p : 1 - p)), y);
}
