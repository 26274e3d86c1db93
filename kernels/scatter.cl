// Combines rows of `updates` into rows of a target, in the order in which they are given.
//
// One work-item owns each element that is written, so there are no atomics, and neighbouring
// work-items own neighbouring columns. T is the type in memory, and KEY and POSITION those of
// indices and of their places in the list. COMBINE names one of the functions below. IS_FLOAT16,
// IS_BFLOAT16, IS_COMPLEX, IS_SIGNED_INTEGER and IS_INTEGER describe T.

#include "binary_search.cl"

#if IS_FLOAT16
typedef float Number;
Number load(__global const T* p) { return vload_half(0, (__global const half*)p); }
void store(__global T* p, Number x) { vstore_half_rte(x, 0, (__global half*)p); }
#elif IS_BFLOAT16
typedef float Number;
Number load(__global const T* p) { return as_float((uint)*p << 16); }
void store(__global T* p, Number x) {
  const uint bits = as_uint(x);
  *p = isnan(x) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
#else
typedef T Number;
Number load(__global const T* p) { return *p; }
void store(__global T* p, Number x) { *p = x; }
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
#else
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

// For small problems, without sorting: each element of the target reads the whole list.
void scatter_small(long item, __global const KEY* indices, __global const T* updates,
                   __global T* target, long count, long width) {
  const long row = item / width;
  updates += item - row * width;
  Number total = load(target + item);
  for (int i = 0; i < count; ++i) {
    if (indices[i] == row) total = COMBINE(total, load(updates + i * width));
  }
  store(target + item, total);
}

// The rest take the indices sorted, with `positions` saying where each came from. Equal indices
// form a run, and the work-items of the run's first slot do all of its work.

#define BATCH 16

// Combines `total` with one column of the updates of index `row`, from `slot` to the run's end.
Number fold_run(Number total, KEY row, long slot, __global const KEY* indices,
                __global const POSITION* positions, __global const T* column, long count,
                long width) {
  // A long run, such as a padding token's, would otherwise wait for memory once for each row.
  for (; slot + BATCH <= count && indices[slot + BATCH - 1] == row; slot += BATCH) {
    Number batch[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; ++i) batch[i] = load(column + positions[slot + i] * width);
#pragma unroll
    for (int i = 0; i < BATCH; ++i) total = COMBINE(total, batch[i]);
  }
  for (; slot < count && indices[slot] == row; ++slot) {
    total = COMBINE(total, load(column + positions[slot] * width));
  }
  return total;
}

bool starts_run(__global const KEY* indices, long slot, long rows) {
  const KEY row = indices[slot];
  return row >= 0 && row < rows && (slot == 0 || indices[slot - 1] != row);
}

void scatter_runs(long item, __global const KEY* indices, __global const POSITION* positions,
                  __global const T* updates, __global T* target, long count, long width,
                  long rows) {
  const long slot = item / width;
  const long column = item - slot * width;
  if (!starts_run(indices, slot, rows)) return;
  const KEY row = indices[slot];
  target += row * width + column;
  store(target,
        fold_run(load(target), row, slot, indices, positions, updates + column, count, width));
}

// Leaves the total of each run in the row of its first slot. The other rows stay unwritten.
void total_runs(long item, __global const KEY* indices, __global const POSITION* positions,
                __global const T* updates, __global T* totals, long count, long width, long rows) {
  const long slot = item / width;
  if (!starts_run(indices, slot, rows)) return;
  updates += item - slot * width;
  store(totals + item, fold_run(load(updates + positions[slot] * width), indices[slot], slot + 1,
                                indices, positions, updates, count, width));
}

// One work-item for each row of the target: the first slot of its run, or -1.
void find_runs(long row, __global const KEY* indices, __global POSITION* slots, long count) {
  const POSITION low = count_before(indices, count, row, false);
  slots[row] = low < count && indices[low] == row ? low : -1;
}
