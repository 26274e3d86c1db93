// Running totals along the middle axis of [outer, length, inner].
//
// The axis is cut into chunks, and each work-item walks one chunk of one line; neighbouring
// work-items take neighbouring lines. With `reverse`, chunks count from the end of the axis.
// T is the element type, and one of SUM, PRODUCT, COMPLEX_PRODUCT and LOG_SUM_EXP is defined.

#if defined(SUM)
#define IDENTITY ((T)(0))
T accumulate(T a, T b) { return a + b; }
#elif defined(PRODUCT)
#define IDENTITY ((T)(1))
T accumulate(T a, T b) { return a * b; }
#elif defined(COMPLEX_PRODUCT)
#define IDENTITY ((T)(1, 0))
T accumulate(T a, T b) { return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
#elif defined(LOG_SUM_EXP)
#define IDENTITY ((T)(-INFINITY))
T accumulate(T a, T b) {
  const T high = a < b ? b : a;
  const T low = a < b ? a : b;
  return low == IDENTITY ? high : high + log1p(exp(low - high));
}
#endif

typedef struct {
  long first;
  long step;
  long count;
} Walk;

Walk walk_of(long item, long length, long inner, long chunk_length, long chunks, long reverse) {
  const long outer = item / inner / chunks;
  const long begin = (item / inner - outer * chunks) * chunk_length;
  Walk walk;
  walk.first = (outer * length + (reverse ? length - 1 - begin : begin)) * inner + item % inner;
  walk.step = reverse ? -inner : inner;
  walk.count = min(chunk_length, length - begin);
  return walk;
}

void chunk_totals(long item, __global const T* x, __global T* totals, long length, long inner,
                  long chunk_length, long chunks, long reverse) {
  const Walk walk = walk_of(item, length, inner, chunk_length, chunks, reverse);
  T total = IDENTITY;
  for (long i = 0; i < walk.count; ++i) total = accumulate(total, x[walk.first + i * walk.step]);
  totals[item] = total;
}

// `carries` holds the total of all earlier chunks. It is empty if there is only one.
void scan_chunks(long item, __global const T* restrict x, __global const T* restrict carries,
                 __global T* restrict y, long length, long inner, long chunk_length, long chunks,
                 long reverse, long exclusive) {
  const Walk walk = walk_of(item, length, inner, chunk_length, chunks, reverse);
  T total = IDENTITY;
  if (chunks > 1) total = carries[item];
  for (long i = 0; i < walk.count; ++i) {
    const long at = walk.first + i * walk.step;
    const T before = total;
    total = accumulate(total, x[at]);
    y[at] = exclusive ? before : total;
  }
}
