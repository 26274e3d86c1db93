// The arithmetic of a scan that is split, yet treats extreme numbers as a serial one does.
//
// T is the element type and REAL that of its parts. One of SUM, PRODUCT, COMPLEX_PRODUCT and
// LOG_SUM_EXP is defined. Where STICKS is 1, a running total of type T can leave the ordinary
// numbers for good: an infinite sum, or a product of zero, never comes back. Then two things hold:
//
// - A stretch is summed up in a Total that can't overflow or underflow, because the stretch may do
//   so by itself where the line doesn't.
// - Once a running total `is_stuck`, the rest of the line `resume`s from that value.

#if defined(SUM)
#define IDENTITY ((T)(0))
INLINE T accumulate(T a, T b) { return a + b; }
#elif defined(PRODUCT)
#define IDENTITY ((T)(1))
INLINE T accumulate(T a, T b) { return a * b; }
#define magnitude fabs
#elif defined(COMPLEX_PRODUCT)
#define IDENTITY ((T)(1, 0))
INLINE T accumulate(T a, T b) { return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
INLINE REAL magnitude(T a) { return a.x != a.x || a.y != a.y ? NAN : fmax(fabs(a.x), fabs(a.y)); }
#elif defined(LOG_SUM_EXP)
#define IDENTITY ((T)(-INFINITY))
INLINE T accumulate(T a, T b) {
  const T high = a < b ? b : a;
  const T low = a < b ? a : b;
  return isinf(low) ? high : high + log1p(exp(low - high));
}
#endif

#if !STICKS
typedef T Total;
#define shuffle_total SHUFFLE(T)
INLINE Total widen(T x) { return x; }
INLINE Total join(Total a, Total b) { return accumulate(a, b); }
INLINE bool is_modest(T x) { return true; }
INLINE bool is_stuck(T x) { return false; }
INLINE bool may_stick(Total total) { return false; }
INLINE T resume(T stuck, Total total) { return total; }

#elif defined(SUM)
// Huge elements are added apart, scaled down. No number of the others can make a sum overflow.
#define HUGE_ELEMENT 0x1p64f
typedef struct {
  T modest, huge, huge_count;
} Total;
#define shuffle_total(t, mask) \
  {SHUFFLE(T)(t.modest, mask), SHUFFLE(T)(t.huge, mask), SHUFFLE(T)(t.huge_count, mask)}

INLINE bool is_modest(T x) { return fabs(x) < HUGE_ELEMENT; }
INLINE Total widen(T x) {
  const Total modest = {x, 0, 0}, huge = {0, x * (1 / HUGE_ELEMENT), 1};
  return is_modest(x) ? modest : huge;
}
INLINE Total join(Total a, Total b) {
  const Total total = {a.modest + b.modest, a.huge + b.huge, a.huge_count + b.huge_count};
  return total;
}
INLINE bool is_stuck(T x) { return !isfinite(x); }
INLINE bool may_stick(Total total) { return total.huge_count > 0; }
INLINE T resume(T stuck, Total total) {
  return is_stuck(stuck) ? stuck + total.huge : total.huge * HUGE_ELEMENT + total.modest;
}

#else
// fraction * 2^exponent. Zero, infinity and NaN live on in the fraction.
typedef struct {
  T fraction;
  REAL exponent;
} Total;
#define shuffle_total(t, mask) {SHUFFLE(T)(t.fraction, mask), SHUFFLE(REAL)(t.exponent, mask)}

INLINE bool is_modest(T x) { return magnitude(x) > 0x1p-8f && magnitude(x) < 0x1p8f; }
INLINE Total widen(T x) {
  int exponent;
#ifdef PRODUCT
  const T fraction = frexp(x, &exponent);
#else
  frexp(magnitude(x), &exponent);
  const T fraction = ldexp(x, -exponent);
#endif
  const Total total = {fraction, exponent};
  return total;
}
INLINE Total join(Total a, Total b) {
  Total total = widen(accumulate(a.fraction, b.fraction));
  total.exponent += a.exponent + b.exponent;
  return total;
}
INLINE bool is_stuck(T x) { return magnitude(x) == 0 || !isfinite(magnitude(x)); }
INLINE bool may_stick(Total total) { return true; }
INLINE T resume(T stuck, Total total) {
  if (is_stuck(stuck)) return total.fraction * magnitude(stuck);
  return ldexp(total.fraction, (int)clamp(total.exponent, (REAL)-4096, (REAL)4096));
}
#endif

INLINE T first_stuck(T a, T b) { return is_stuck(a) ? a : b; }

// The Total of RUN elements. Modest ones, which is nearly always all, can't overflow by themselves.
INLINE Total total_of(const T run[RUN]) {
  T plain = run[0];
  bool are_modest = is_modest(plain);
  _Pragma("unroll") for (int i = 1; i < RUN; ++i) {
    plain = accumulate(plain, run[i]);
    are_modest &= is_modest(run[i]);
  }
  if (are_modest) return widen(plain);
  Total total = widen(run[0]);
  _Pragma("unroll") for (int i = 1; i < RUN; ++i) total = join(total, widen(run[i]));
  return total;
}
