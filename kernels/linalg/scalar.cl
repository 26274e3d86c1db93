// Arithmetic that reads the same for real and complex numbers.
//
// T is the element type, REAL the type of its parts and REAL2 a pair of them. IS_COMPLEX and
// IS_DOUBLE are 0 or 1. Sums, and products with a REAL, use C's own operators.

#define EPSILON ((REAL)(IS_DOUBLE ? 0x1p-52f : 0x1p-23f))

#define T_BYTES (4 << IS_DOUBLE << IS_COMPLEX)

#if IS_DOUBLE
#define SMALLEST_NORMAL DBL_MIN
#else
#define SMALLEST_NORMAL FLT_MIN
#endif

#if IS_COMPLEX

T from_real(REAL x) { return (T)(x, (REAL)0); }
REAL real_part(T x) { return x.x; }
REAL imaginary_part(T x) { return x.y; }
T conjugate(T x) { return (T)(x.x, -x.y); }
REAL magnitude(T x) { return hypot(x.x, x.y); }
REAL squared(T x) { return x.x * x.x + x.y * x.y; }
bool is_zero(T x) { return x.x == 0 && x.y == 0; }
T times(T a, T b) { return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

T over(T a, T b) {
  // Scaled first, since |b|^2 may overflow where the quotient doesn't.
  const REAL scale = fmax(fabs(b.x), fabs(b.y));
  const T unit = b / scale;
  return times(a / scale, conjugate(unit)) / (unit.x * unit.x + unit.y * unit.y);
}

T over_known(T a, T b, T reciprocal) { return times(a, reciprocal); }

#else

T from_real(REAL x) { return x; }
REAL real_part(T x) { return x; }
REAL imaginary_part(T x) { return 0; }
T conjugate(T x) { return x; }
REAL magnitude(T x) { return fabs(x); }
REAL squared(T x) { return x * x; }
bool is_zero(T x) { return x == 0; }
T times(T a, T b) { return a * b; }
T over(T a, T b) { return a / b; }

// a / b in a few instructions, given 1 / b. It is exact wherever the quotient is a number of the
// type, so that equal rows cancel.
T over_known(T a, T b, T reciprocal) {
  const T rough = a * reciprocal, refined = fma(fma(-rough, b, a), reciprocal, rough);
  return refined == refined ? refined : rough;
}

#endif
