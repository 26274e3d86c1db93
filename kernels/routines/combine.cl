// The arithmetic of scatters. T is the type in memory, which IS_FLOAT16, IS_BFLOAT16, IS_COMPLEX,
// IS_BOOL, IS_SIGNED_INTEGER and IS_INTEGER describe. COMBINE names the function that applies an
// update, and JOIN the one that makes one update of two. KEEPS_LAST and ADDS say which that is.
// LANES is 1, or 4 where floats are added.

#if IS_FLOAT16
typedef float Element;
Element load(__global const T* p) { return from_float16(*p); }
void store(__global T* p, Element x) { *p = to_float16(x); }
#elif IS_BFLOAT16
typedef float Element;
Element load(__global const T* p) { return from_bfloat16(*p); }
void store(__global T* p, Element x) { *p = to_bfloat16(x); }
#else
typedef T Element;
Element load(__global const T* p) { return *p; }
void store(__global T* p, Element x) { *p = x; }
#endif

// A Number is what a work-item has of a row: LANES elements, which lie `apart`.
#if LANES == 1
typedef Element Number;
#define READ(get, p) get(p)
#define WRITE(put, p, x) put(p, x)
#else
typedef float4 Number;
#define READ(get, p) (Number)(get(p), get((p) + apart), get((p) + 2 * apart), get((p) + 3 * apart))
#define WRITE(put, p, x) \
  put(p, x.s0), put((p) + apart, x.s1), put((p) + 2 * apart, x.s2), put((p) + 3 * apart, x.s3)
#endif

Number combine_update(Number a, Number b) { return b; }
Number combine_add(Number a, Number b) { return a + b; }
Number combine_sub(Number a, Number b) { return a - b; }

#if IS_COMPLEX
Number combine_mul(Number a, Number b) {
  return (Number)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
Number combine_div(Number a, Number b) {
  // Scaled, so that the square of the divisor can't overflow.
  const Number unit = b / fmax(fabs(b.x), fabs(b.y));
  return combine_mul(a, (Number)(unit.x, -unit.y)) / (b.x * unit.x + b.y * unit.y);
}
#elif LANES == 1
Number combine_mul(Number a, Number b) { return a * b; }
Number combine_div(Number a, Number b) {
  // Processors trap on these two.
  if (IS_INTEGER && b == 0) return -1;
  if (IS_SIGNED_INTEGER && b == (Number)-1) return -a;
  return a / b;
}
Number combine_min(Number a, Number b) { return b < a || b != b ? b : a; }
Number combine_max(Number a, Number b) { return b > a || b != b ? b : a; }
#endif

// Whether no update can change the total any more.
#if IS_INTEGER || IS_BOOL
bool is_settled(Number total) { return false; }
bool may_have_overflowed(Number total) { return false; }
#elif IS_COMPLEX || LANES > 1
bool is_settled(Number total) { return all(isnan(total)); }
bool may_have_overflowed(Number total) { return !all(isfinite(total)); }
#else
bool is_settled(Number total) { return isnan(total); }
bool may_have_overflowed(Number total) { return ADDS && !isfinite(total); }
#endif
