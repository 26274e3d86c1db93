// 1 / x for an x of at least 1, or NaN, as in a sigmoid. A true division has a branch for extreme
// numbers, which keeps later loads and the other lanes' arithmetic waiting behind it.

T FN(reciprocal_of_large)(T x) {
  const T rough = native_recip(x);
  return x < INFINITY ? fma(fma(-x, rough, 1.0f), rough, rough) : rough;
}
