// Combines rows of `updates` into rows of a target, in an order that depends on the indices alone.
//
// One work-item owns each element that is written, so there are no atomics, and neighbouring
// work-items own neighbouring columns. One that owns LANES of a row finds its run once for all. KEY
// is the type of the indices, and POSITION that of their places in the list.

#include "binary_search.cl"
#include "routines/combine.cl"

#define SPLIT_ITEM(row)                     \
  const idx apart = (uidx)width / LANES;    \
  const idx row = (uidx)item / (uidx)apart; \
  const idx column = item - row * apart;

// For small problems, without sorting: each element of the target reads the whole list.
void scatter_small(long item, __global const KEY* indices, __global const T* updates,
                   __global T* target, long count, long width) {
  SPLIT_ITEM(row)
  target += row * width + column;
  Number total = READ(load, target);
  for (int i = 0; i < count; ++i) {
    if (indices[i] == row) total = COMBINE(total, READ(load, updates + i * width + column));
  }
  WRITE(store, target, total);
}

// The rest take the indices sorted, with `positions` saying where each came from. Equal indices
// form a run of slots. Above the slots stands a tree: a node of level 1 holds the total of FAN
// slots, and one of the next level that of FAN nodes. Only nodes within one run are ever written.
// So however long a run is, its owner combines few values, and a short run keeps the CPU's order.

#if LANES > 1
#include "routines/registers.cl"
#define BATCH (HAS_FEW_REGISTERS ? 4 : 8)
#else
#define BATCH 8
#endif

#define RUN_PARAMETERS                                                                        \
  __global const KEY *indices, __global const POSITION *positions, __global const T *updates, \
      __global const Element *level1, __global const Element *level2,                         \
      __global const Element *level3
#define RUN_ARGUMENTS indices, positions, updates, level1, level2, level3

// Combines `total` with `count` values, of which the j-th is `value`. Loading a batch first spares
// a wait for memory at each.
#define FOLD(combine, count, value)                                              \
  for (POSITION done = 0; done < (count) && !is_settled(total); done += BATCH) { \
    Number batch[BATCH];                                                         \
    _Pragma("unroll") for (int i = 0; i < BATCH; ++i) {                          \
      const POSITION j = min(done + i, (POSITION)(count)-1);                     \
      batch[i] = value;                                                          \
    }                                                                            \
    _Pragma("unroll") for (int i = 0; i < BATCH; ++i) {                          \
      if (done + i < (count)) total = combine(total, batch[i]);                  \
    }                                                                            \
  }
#define LOAD_NODE(p) *(p)
#define STORE_NODE(p, x) *(p) = x
#define SLOT(slot) READ(load, updates + positions[slot] * width + column)
#define NODE(level, node) \
  READ(LOAD_NODE, (level == 1 ? level1 : level == 2 ? level2 : level3) + (node)*width + column)

// One work-item for each Number of each node above `level`. A node covers `span` slots.
void total_nodes(long item, RUN_PARAMETERS, __global Element* nodes, long width, long rows,
                 long level, long span) {
  SPLIT_ITEM(node)
  const KEY row = indices[node * span];
  if (row >= rows || indices[node * span + span - 1] != row) return;
  const POSITION first = node * FAN;
  Number total = level == 0 ? SLOT(first) : NODE(level, first);
  if (level == 0) {
    FOLD(JOIN, FAN - 1, SLOT(first + 1 + j))
  } else {
    FOLD(JOIN, FAN - 1, NODE(level, first + 1 + j))
  }
  WRITE(STORE_NODE, nodes + node * width + column, total);
}

// Combines `total` with the slots [begin, end). At each level it takes what lies to either side of
// the next level's whole nodes.
INLINE Number fold_tree(Number total, POSITION begin, POSITION end, int levels, RUN_PARAMETERS,
                        idx column, long width) {
  const idx apart = (uidx)width / LANES;
  for (int level = 0; begin < end; ++level) {
    const POSITION above_begin = (begin + FAN - 1) / FAN;
    const POSITION above_end = level < levels ? end / FAN : 0;
    const POSITION skipped = max(above_end - above_begin, (POSITION)0) * FAN;
#define TAKEN (begin + j + (begin + j >= above_begin * FAN ? skipped : 0))
    if (level == 0) {
      FOLD(COMBINE, end - begin - skipped, SLOT(TAKEN))
    } else {
      FOLD(COMBINE, end - begin - skipped, NODE(level, TAKEN))
    }
    begin = above_begin;
    end = above_end;
  }
  return total;
}

INLINE POSITION end_of_run(__global const KEY* indices, POSITION begin, POSITION count) {
  const KEY row = indices[begin];
  POSITION step = 1;
  for (; step < count - begin && indices[begin + step] == row; step *= 2) begin += step;
  return begin + 1 + count_before(indices + begin + 1, min(step, count - begin) - 1, row, true);
}

INLINE Number fold_run(Number start, POSITION begin, POSITION end, int levels, RUN_PARAMETERS,
                       idx column, long width) {
#if KEEPS_LAST
  return SLOT(end - 1);
#endif
  // A node may have overflowed where the run as a whole doesn't. Then the run is taken in order.
  for (;; levels = 0) {
    const Number total = fold_tree(start, begin, end, levels, RUN_ARGUMENTS, column, width);
    if (levels == 0 || !may_have_overflowed(total)) return total;
  }
}

INLINE bool starts_run(__global const KEY* indices, idx slot, long rows) {
  return indices[slot] < rows && (slot == 0 || indices[slot - 1] != indices[slot]);
}

// With `by_row`, one work-item for each Number of the target, and `starts` is from find_runs.
// Otherwise one for each Number of the updates, and those of a run's first slot do its work.
void scatter_runs(long item, RUN_PARAMETERS, __global const POSITION* starts, __global T* target,
                  long width, long rows, long count, long levels, long by_row) {
  SPLIT_ITEM(own)
  const POSITION begin = by_row ? starts[own] : starts_run(indices, own, rows) ? own : -1;
  if (begin < 0) return;
  target += indices[begin] * width + column;
  const Number total = fold_run(READ(load, target), begin, end_of_run(indices, begin, count),
                                levels, RUN_ARGUMENTS, column, width);
  WRITE(store, target, total);
}

// Leaves the total of each run in the row of its first slot. The other rows stay unwritten.
void total_runs(long item, RUN_PARAMETERS, __global T* totals, long width, long rows, long count,
                long levels) {
  SPLIT_ITEM(slot)
  if (!starts_run(indices, slot, rows)) return;
  const Number total = fold_run(SLOT(slot), slot + 1, end_of_run(indices, slot, count), levels,
                                RUN_ARGUMENTS, column, width);
  WRITE(store, totals + slot * width + column, total);
}

// One work-item for each row of the target: the first slot of its run, or -1.
void find_runs(long row, __global const KEY* indices, __global POSITION* slots, long count) {
  const POSITION low = count_before(indices, count, row, false);
  slots[row] = low < count && indices[low] == row ? low : -1;
}
