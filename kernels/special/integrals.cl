// Dawson's, the exponential, Fresnel's and Spence's integrals.

#define PI ((T)3.14159265358979323846)
#define EULER ((T)0.57721566490153286061)
#define NEGLIGIBLE ((T)(T_IS_DOUBLE ? 0x1p-55f : 0x1p-26f))
// From here on, the smallest term of the asymptotic series below is negligible.
#define ASYMPTOTIC_RANGE (T_IS_DOUBLE ? 42 : 21)

// The sum of z^k / (k! (k + shift)) over k = 1, 2, ... Its terms are all positive.
T FN(integrated_exponential)(T z, T shift) {
  T power = 1, sum = 0;
  for (int k = 1; k < 4 * ASYMPTOTIC_RANGE && power > NEGLIGIBLE * sum; ++k) {
    power *= z / k;
    sum += power / (k + shift);
  }
  return sum;
}

// The same for a large z, divided by exp(z) / z.
T FN(integrated_exponential_ratio)(T z, T shift) {
  T sum = 1;
  for (int k = ASYMPTOTIC_RANGE; k > 0; --k) sum = 1 + sum * (k - shift) / z;
  return sum;
}

T FN(dawson)(T x) {
  const T z = x * x;
  if (z < ASYMPTOTIC_RANGE) return x * exp(-z) * (1 + FN(integrated_exponential)(z, (T)0.5) / 2);
  return FN(integrated_exponential_ratio)(z, (T)0.5) / 2 / x;
}

// Ei(x), and NaN for a negative x.
T FN(expint)(T x) {
  if (x < ASYMPTOTIC_RANGE) return EULER + log(x) + FN(integrated_exponential)(x, 0);
  const T root = exp(x / 2);
  return FN(integrated_exponential_ratio)(x, 0) * (root / x) * root;
}

// Fresnel's C(x), or S(x) if `is_sine` is 1.
T FN(fresnel)(T x, int is_sine) {
  const T size = fabs(x), square = x * x, z = PI / 2 * square;
  if (size * NEGLIGIBLE > 1) return copysign((T)0.5, x);
  if (size <= (T)1.5) {
    T sum = 0;
    for (int k = (T_IS_DOUBLE ? 32 : 20) + is_sine; k >= 0; k -= 2) {
      sum = (T)1 / (2 * k + 1) - sum * z * z / ((k + 1) * (k + 2));
    }
    return is_sine ? x * z * sum : x * sum;
  }
  // C + iS = (1 + i) / 2 - exp(iz) x / sqrt(pi) times the integral of exp(-u^2) / (u^2 - iz)
  // over u > 0, for which the trapezoidal rule converges exponentially.
  const T spacing = (T)1 / (T_IS_DOUBLE ? 5 : 2.5f);
  T re = 0, im = 0;
  for (int k = T_IS_DOUBLE ? 31 : 10; k >= 0; --k) {
    const T node = k * k * spacing * spacing, t = node / z;
    const T weight = (k ? 2 : 1) * exp(-node) / (1 + t * t);
    re += weight * t;
    im += weight;
  }
  // What rounding took from x^2 may be many turns.
  const T high = square / 4, low = fma(x, x, -square) / 4;
  const T angle = 2 * PI * ((high - rint(high)) + (low - rint(low)));
  const T cosine = cos(angle), sine = sin(angle);
  const T wave = is_sine ? re * sine + im * cosine : re * cosine - im * sine;
  return copysign((T)0.5 - spacing / (PI * sqrt(PI) * size) * wave, x);
}

// For |w| <= 1/2.
T FN(dilogarithm)(T w) {
  T sum = 0;
  for (int k = T_IS_DOUBLE ? 46 : 18; k > 0; --k) sum = (sum + (T)1 / (k * k)) * w;
  return sum;
}

// The dilogarithm of 1 - x, for 0 <= x <= 1. `rest` is 1 - x.
T FN(spence_of_fraction)(T x, T rest) {
  if (x >= (T)0.5) return FN(dilogarithm)(rest);
  return PI * PI / 6 - log(x) * log1p(-x) - FN(dilogarithm)(x);
}

T FN(spence)(T x) {
  if (x == 0) return PI * PI / 6;
  if (x <= 1) return FN(spence_of_fraction)(x, 1 - x);
  if (isinf(x)) return NAN;  // As on the CPU.
  const T logarithm = log(x);
  // Some devices flush the reciprocal of a huge x to zero, whose logarithm would give NaN.
  const T reciprocal = fmax(1 / x, NEGLIGIBLE * NEGLIGIBLE);
  return -FN(spence_of_fraction)(reciprocal, (x - 1) / x) - logarithm * logarithm / 2;
}

#undef PI
#undef EULER
#undef NEGLIGIBLE
#undef ASYMPTOTIC_RANGE
