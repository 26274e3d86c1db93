// Relatives of the gamma function: digamma, Hurwitz's zeta, and the regularised incomplete gamma
// and beta functions. At poles and outside their domains they give what the CPU's kernels give.

#define EPSILON ((T)(T_IS_DOUBLE ? 0x1p-52f : 0x1p-23f))
#define PI ((T)3.14159265358979323846)
// From here on, series in the Bernoulli numbers below reach full precision.
#define BERNOULLI_RANGE 12
#define BERNOULLI_COUNT 8
// Close to x = a, the incomplete functions take some sqrt(a) terms. From HUGE_SHAPE on, incomplete
// gamma functions are expanded in 1 / a there instead.
#define MAX_TERMS 4000
#define HUGE_SHAPE (T_IS_DOUBLE ? 100000 : 1000)

// B(2), B(4), ...
__constant T FN(bernoulli)[BERNOULLI_COUNT] = {(T)1 / 6,   (T)-1 / 30,    (T)1 / 42,
                                               (T)-1 / 30, (T)5 / 66,     (T)-691 / 2730,
                                               (T)7 / 6,   (T)-3617 / 510};

// log(x) - digamma(x) for a large x.
T FN(digamma_gap)(T x) {
  const T step = 1 / (x * x);
  T sum = 0;
  for (int k = BERNOULLI_COUNT; k > 0; --k) sum = (sum + FN(bernoulli)[k - 1] / (2 * k)) * step;
  return sum + 1 / (2 * x);
}

// NaN at the poles.
T FN(digamma)(T x) {
  T sum = 0;
  if (x <= 0) {
    if (x == floor(x)) return NAN;
    const T angle = PI * (x - rint(x));
    sum = -PI / tan(angle);
    x = 1 - x;
  }
  for (int k = 0; k < BERNOULLI_RANGE && x < BERNOULLI_RANGE; ++k, x += 1) sum -= 1 / x;
  return log(x) - FN(digamma_gap)(x) + sum;
}

// The first terms summed, and the rest by the Euler-Maclaurin formula.
T FN(zeta_of_positive)(T s, T q) {
  T sum = 0;
  for (int k = BERNOULLI_RANGE - 1; k >= 0; --k) sum += pow(q + k, -s);
  q += BERNOULLI_RANGE;
  const T leading = pow(q, 1 - s);
  if (leading == 0) return sum;
  T tail = 1 / (s - 1) + 1 / (2 * q), factor = s / (2 * q * q);
  for (int k = 1; k <= BERNOULLI_COUNT; ++k) {
    tail += FN(bernoulli)[k - 1] * factor;
    factor *= (s + 2 * k - 1) / q * ((s + 2 * k) / q) / ((2 * k + 1) * (2 * k + 2));
  }
  return sum + leading * tail;
}

// The sum of (q + k)^-s over k = 0, 1, ...
T FN(zeta)(T s, T q) {
  if (s == 1) return INFINITY;
  if (!(s > 1) || isnan(q)) return NAN;
  if (q > 0) return FN(zeta_of_positive)(s, q);
  if (s != floor(s)) return NAN;
  const T sign = s / 2 == floor(s / 2) ? 1 : -1;
  if (q == floor(q)) return sign > 0 ? INFINITY : NAN;
  // The terms with a negative base are the difference of two more such sums.
  const T negative = FN(zeta_of_positive)(s, ceil(q) - q) - FN(zeta_of_positive)(s, 1 - q);
  return FN(zeta_of_positive)(s, q - floor(q)) + sign * negative;
}

T FN(polygamma)(T n, T x) {
  if (n < 0 || n != floor(n)) return NAN;
  if (n == 0) return FN(digamma)(x);
  return (n / 2 == floor(n / 2) ? -1 : 1) * tgamma(n + 1) * FN(zeta)(n + 1, x);
}

// r - 1 - log(r) for r = x / a, without cancellation near r = 1.
T FN(log_deficit)(T a, T x) {
  const T excess = (x - a) / a;
  if (!(fabs(excess) < (T)0.5)) return excess - log(x / a);
  // log(r) = 2 atanh(t).
  const T t = excess / (2 + excess);
  T sum = 0;
  for (int k = T_IS_DOUBLE ? 35 : 17; k > 1; k -= 2) sum = (sum + (T)1 / k) * t * t;
  return t * (excess - 2 * sum);
}

// The logarithm of x^a e^-x / gamma(a). For a large a, Stirling's series cancels its large parts.
T FN(log_weight)(T a, T x) {
  if (a < BERNOULLI_RANGE) return a * log(x) - x - lgamma(a);
  T stirling = 0;
  for (int k = BERNOULLI_COUNT; k > 0; --k) {
    stirling = stirling / (a * a) + FN(bernoulli)[k - 1] / (2 * k * (2 * k - 1));
  }
  return log(a / (2 * PI)) / 2 - stirling / a - a * FN(log_deficit)(a, x);
}

// The lower or the upper tail of the gamma distribution, divided by the weight above, and that
// quotient's derivative by a.
typedef struct {
  T value, slope;
} FN(Tail);

// The sum of x^k / (a (a + 1) ... (a + k)).
FN(Tail) FN(lower_tail)(T a, T x) {
  T term = 1 / a, harmonic = 1 / a;
  FN(Tail) tail = {term, -term * harmonic};
  for (int k = 1; k < MAX_TERMS && term * x > EPSILON / 4 * (a + k - x) * tail.value; ++k) {
    term *= x / (a + k);
    harmonic += 1 / (a + k);
    tail.value += term;
    tail.slope -= term * harmonic;
  }
  return tail;
}

// Legendre's continued fraction 1 / (b0 + a1 / (b1 + ...)) with a_k = k (a - k) and
// b_k = x - a + 2k + 1, as the sum of the steps between its convergents.
FN(Tail) FN(upper_tail)(T a, T x) {
  T ratio = 1 / (x - a + 1), ratio_slope = ratio * ratio;
  T step = ratio, step_slope = ratio_slope;
  FN(Tail) tail = {step, step_slope};
  for (int k = 1; k < MAX_TERMS; ++k) {
    const T carry = k * (a - k) * ratio, carry_slope = k * (ratio + (a - k) * ratio_slope);
    ratio = 1 / (x - a + (2 * k + 1) + carry);
    ratio_slope = ratio * ratio * (1 - carry_slope);
    step_slope = -(carry_slope * ratio + carry * ratio_slope) * step - carry * ratio * step_slope;
    step *= -carry * ratio;
    tail.value += step;
    tail.slope += step_slope;
    if (!(fabs(step) > EPSILON / 8 * tail.value || fabs(step_slope) > EPSILON / 8 * tail.slope)) {
      break;
    }
  }
  return tail;
}

bool FN(is_upper_easier)(T a, T x) { return x > a && x > 1; }

// The upper tail if `side` is 1 and the lower one if it is -1, by Temme's uniform expansion.
T FN(huge_shape_tail)(T a, T x, T side) {
  const T deficit = FN(log_deficit)(a, x), eta = copysign(sqrt(2 * deficit), x - a);
  // Further out the weight is zero.
  const T t = clamp(eta, (T)-0.5, (T)0.5);
  const T high = (T)1 / 864 + t * ((T)1 / 2835 + t * ((T)-139 / 777600 + t / 25515));
  const T c0 = (T)-1 / 3 + t * ((T)1 / 12 + t * ((T)-2 / 135 + t * high));
  const T c1 = (T)-1 / 540 + t * ((T)-1 / 288 + t / 378);
  const T rest = exp(-a * deficit) * rsqrt(2 * PI * a) * (c0 + c1 / a);
  return erfc(side * eta * sqrt(a / 2)) / 2 + side * rest;
}

T FN(gamma_tail)(T a, T x, bool wants_upper) {
  if (!(a > 0 && x >= 0)) return NAN;
  if (isinf(x)) return wants_upper ? 0 : 1;
  if (isinf(a) || x == 0) return wants_upper ? 1 : 0;
  if (a >= HUGE_SHAPE) return FN(huge_shape_tail)(a, x, wants_upper ? 1 : -1);
  const bool is_upper = FN(is_upper_easier)(a, x);
  const T tail = (is_upper ? FN(upper_tail)(a, x) : FN(lower_tail)(a, x)).value;
  const T mass = fmin(tail * exp(FN(log_weight)(a, x)), (T)1);
  return is_upper == wants_upper ? mass : 1 - mass;
}

T FN(igamma)(T a, T x) { return x == 0 ? (T)0 : FN(gamma_tail)(a, x, false); }

T FN(igammac)(T a, T x) { return FN(gamma_tail)(a, x, true); }

// The derivative of x by a along which igamma(a, x) stays the same.
T FN(quantile_slope)(T a, T x) {
  if (x == 0) return 0;
  if (!(a > 0 && x > 0)) return NAN;
  if (isinf(a) || isinf(x)) return 0;
  const T excess = (x - a) / a;
  if (a >= HUGE_SHAPE && fabs(excess) < (T)0.1) {
    // The first three orders in 1 / a of the equation that conserves probability.
    T sum = 0;
    for (int k = 16; k >= 0; --k)
      sum = (T)1 / (k + 1) + 1 / (a * ((k + 2) * (k + 3))) - excess * sum;
    return x / a * (sum + 1 / (60 * a * a));
  }
  const bool is_upper = FN(is_upper_easier)(a, x);
  const FN(Tail) tail = is_upper ? FN(upper_tail)(a, x) : FN(lower_tail)(a, x);
  const T log_ratio = fabs(excess) < (T)0.5 ? log1p(excess) : log(x) - log(a);
  const T weight_slope =
      a < BERNOULLI_RANGE ? log(x) - FN(digamma)(a) : log_ratio + FN(digamma_gap)(a);
  return (is_upper ? x : -x) * (tail.slope + tail.value * weight_slope);
}

T FN(igamma_slope)(T a, T x) {
  const T slope = FN(quantile_slope)(a, x);
  return slope == 0 ? (T)0 : -slope / x * exp(FN(log_weight)(a, x));
}

// 1 / (1 + d1 / (1 + d2 / ...)), the continued fraction of the incomplete beta function, as the
// sum of the steps between its convergents.
T FN(beta_fraction)(T a, T b, T x) {
  T ratio = 1, step = 1, sum = 1;
  for (int m = 0; m < MAX_TERMS; ++m) {
    const T middle = a + (2 * m + 1);
    const T odd = -(a + m) / (a + 2 * m) * ((a + b + m) / middle) * x;
    const T even = (m + 1) / middle * ((b - (m + 1)) / (middle + 1)) * x;
    // Two terms at once: the convergents in between may be far off.
    const T between = 1 / (1 + odd * ratio);
    const T change = -odd * ratio * between * step;
    ratio = 1 / (1 + even * between);
    step = -even * between * ratio * change;
    sum += change * ratio;
    if (!(fabs(change * ratio) > EPSILON / 8 * sum)) break;
  }
  return sum;
}

T FN(betainc)(T a, T b, T x) {
  if (a < 0 || b < 0 || (a == 0 && b == 0) || x < 0 || x > 1) return NAN;
  if (a == 0 || b == 0) return a == 0 ? 1 : 0;
  if (x == 0 || x == 1) return x;
  // x^a (1 - x)^b / beta(a, b).
  const T c = a + b;
  const T weight =
      exp(FN(log_weight)(a, c * x) + FN(log_weight)(b, c * (1 - x)) - FN(log_weight)(c, c));
  if (x < (a + 1) / (c + 2)) return weight * FN(beta_fraction)(a, b, x) / a;
  return 1 - weight * FN(beta_fraction)(b, a, 1 - x) / b;
}

#undef EPSILON
#undef PI
#undef BERNOULLI_RANGE
#undef BERNOULLI_COUNT
#undef MAX_TERMS
#undef HUGE_SHAPE
