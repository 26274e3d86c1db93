// Bessel functions of the orders 0 and 1: power series for small arguments, and for large ones
// an asymptotic series (I) or an integral (J, Y and K).

#define PI ((T)3.14159265358979323846)
#define EULER ((T)0.57721566490153286061)
#define NEGLIGIBLE ((T)(T_IS_DOUBLE ? 0x1p-55f : 0x1p-26f))
// The trapezoidal rule on exp(-u^2) f(u), for an f with no singularity within 1.4 of the real axis.
#define NODES (T_IS_DOUBLE ? 32 : 11)
#define SPACING ((T)1 / (T_IS_DOUBLE ? 5 : 2.5f))

typedef struct {
  T first, second;
} FN(Kinds);

// With `sign` -1, J and the part of Y that has the logarithm; with 1, the same for I and K.
FN(Kinds) FN(bessel_series)(T x, int order, T sign) {
  T term = order ? x / 2 : (T)1, harmonic = (T)order / 2;
  T plain = term, weighted = term * harmonic;
  for (int k = 1; k < 48 && fabs(term) > NEGLIGIBLE * fabs(plain); ++k) {
    term *= sign * x * x / (4 * k * (k + order));
    harmonic += (T)(2 * k + order) / (2 * k * (k + order));
    plain += term;
    weighted += term * harmonic;
  }
  const FN(Kinds) sums = {plain, (log(fabs(x) / 2) + EULER) * plain - weighted};
  return sums;
}

// J and Y for x > 0. Above 2 they come from Hankel's function, whose amplitude is the integral of
// exp(-u^2) (1 + 2i order t) / sqrt(t - i) for t = u^2 / 2x.
FN(Kinds) FN(bessel_cylinder)(T x, int order) {
  if (x <= 2) {
    FN(Kinds) kinds = FN(bessel_series)(x, order, -1);
    kinds.second = 2 / PI * (kinds.second - order / x);
    return kinds;
  }
  T re = 0, im = 0;
  for (int k = NODES - 1; k >= 0; --k) {
    const T square = k * k * SPACING * SPACING, t = square / 2 / x;
    const T modulus = sqrt(1 + t * t), root_re = sqrt((modulus + t) / 2),
            root_im = 1 / (2 * root_re);
    const T weight = (k ? 2 : 1) * exp(-square) / modulus;
    re += weight * (root_re - 2 * order * t * root_im);
    im += weight * (root_im + 2 * order * t * root_re);
  }
  const T scale = SPACING * sqrt((T)2) / PI * rsqrt(x), cosine = cos(x), sine = sin(x);
  const T wave_re = scale * (re * cosine - im * sine), wave_im = scale * (re * sine + im * cosine);
  const FN(Kinds) kinds = {order ? -wave_re : wave_im, order ? -wave_im : -wave_re};
  return kinds;
}

T FN(bessel_j)(T x, int order) {
  const T value = FN(bessel_cylinder)(fabs(x), order).first;
  return order && signbit(x) ? -value : value;
}

T FN(bessel_y)(T x, int order) {
  return x <= 0 ? -(T)INFINITY : FN(bessel_cylinder)(x, order).second;
}

// exp(-|x|) I(x).
T FN(bessel_i_scaled)(T x, int order) {
  const T size = fabs(x);
  if (size <= (T_IS_DOUBLE ? 20 : 10)) return FN(bessel_series)(x, order, 1).first * exp(-size);
  T sum = 1;
  for (int k = T_IS_DOUBLE ? 32 : 14; k > 0; --k) {
    sum = 1 + sum * ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k) / size;
  }
  const T value = sum * rsqrt(2 * PI) * rsqrt(size);
  return order ? copysign(value, x) : value;
}

T FN(bessel_i)(T x, int order) {
  // In two halves, since exp(|x|) overflows before I(x) does.
  const T root = exp(fabs(x) / 2);
  return FN(bessel_i_scaled)(x, order) * root * root;
}

// exp(x) K(x). Above 1 it is the integral of exp(-u^2) (1 + 2 order t) / sqrt(1 + t), for the
// same t as above.
T FN(bessel_k_scaled)(T x, int order) {
  if (x <= 0) return INFINITY;
  if (x <= 1) {
    const T series = FN(bessel_series)(x, order, 1).second;
    return (order ? 1 / x + series : -series) * exp(x);
  }
  T sum = 0;
  for (int k = NODES - 1; k >= 0; --k) {
    const T square = k * k * SPACING * SPACING, t = square / 2 / x;
    sum += (k ? 2 : 1) * exp(-square) * (1 + 2 * order * t) * rsqrt(1 + t);
  }
  return SPACING / sqrt((T)2) * rsqrt(x) * sum;
}

T FN(bessel_k)(T x, int order) { return FN(bessel_k_scaled)(x, order) * exp(-x); }

#undef PI
#undef EULER
#undef NEGLIGIBLE
#undef NODES
#undef SPACING
