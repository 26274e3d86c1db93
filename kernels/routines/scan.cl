// Running totals along the middle axis of [outer, length, inner].
//
// A line is cut into `blocks` stretches, counted from its end with REVERSE. No work-group waits
// for another, so a line that IS_SPLIT takes up to three launches, which PASS tells apart:
//
//   TOTALS  writes each block's Total.
//   STUCK   writes the first value at which each block's running total is stuck (accumulate.cl).
//   VALUES  writes the result. Each block first goes through what those before it have written.
//
// The three entries differ in who takes a block. RUN is the odd number of neighbouring elements
// that a lane holds at a time.

#include "routines/accumulate.cl"
#include "routines/group_scan.cl"

#define TOTALS 0
#define STUCK 1
#define VALUES 2

#define SCAN_PARAMETERS                                                                         \
  long item, __global const T *x, __global const T *block_totals, __global const T *block_ends, \
      __global T *out, long length, long inner, long block_length, long blocks, long exclusive
#define SCAN_ARGUMENTS \
  item, x, block_totals, block_ends, out, length, inner, block_length, blocks, exclusive

INLINE T advance(T* running, T x, bool exclusive) {
  const T before = *running;
  *running = accumulate(before, x);
  return exclusive ? before : *running;
}

// One work-item for each block. Neighbouring work-items take neighbouring lines.
INLINE void scan_alone(SCAN_PARAMETERS) {
  __global const Total* totals = (__global const Total*)block_totals;
  const long outer = item / inner / blocks;
  const long block = item / inner - outer * blocks;
  const long begin = block * block_length;
  const long count = min(block_length, length - begin);
  const long step = REVERSE ? -inner : inner;
  long at = (outer * length + (REVERSE ? length - 1 - begin : begin)) * inner + item % inner;

  Total total = widen(IDENTITY);
  T stuck = IDENTITY, running = IDENTITY;
  if (PASS == STUCK && !may_stick(totals[item])) {
    out[item] = stuck;
    return;
  }
  if (PASS != TOTALS && block > 0) {
    for (long earlier = item - block * inner; earlier < item; earlier += inner) {
      total = join(total, totals[earlier]);
      if (PASS == VALUES && STICKS) stuck = first_stuck(stuck, block_ends[earlier]);
    }
    running = resume(stuck, total);
  }

  // Loading a run first spares a wait for memory at each element.
  long done = 0;
  for (; done + RUN <= count; done += RUN) {
    T run[RUN];
    UNROLLED for (int i = 0; i < RUN; ++i) run[i] = x[at + i * step];
    if (PASS == TOTALS) total = join(total, total_of(run));
    UNROLLED for (int i = 0; i < RUN; ++i, at += step) {
      const T result = advance(&running, run[i], exclusive);
      if (PASS == VALUES) out[at] = result;
    }
  }
  for (; done < count; ++done, at += step) {
    if (PASS == TOTALS) total = join(total, widen(x[at]));
    const T result = advance(&running, x[at], exclusive);
    if (PASS == VALUES) out[at] = result;
  }
  if (PASS == TOTALS) ((__global Total*)out)[item] = total;
  if (PASS == STUCK) out[item] = running;
}

DEFINE_GROUP_SCAN(join_across_group, Total, shuffle_total, join, widen(IDENTITY))
DEFINE_GROUP_SCAN(find_stuck_in_group, T, SHUFFLE(T), first_stuck, IDENTITY)

#define TILE (GROUP_SIZE * RUN)

// One work-group for each block, where `inner` is 1. A tile goes through local memory, so that the
// lanes read neighbouring elements and yet each scans a run.
INLINE void scan_together(SCAN_PARAMETERS, __local void* scratch) {
#if GROUP_SIZE == 1
  scan_alone(SCAN_ARGUMENTS);
#else
  __local Total* total_slots = (__local Total*)scratch;
  // Not from total_slots: Mesa 22 loses the stride of a pointer that is cast from a struct's.
  __local T* stuck_slots = (__local T*)scratch + SCAN_SLOTS * (sizeof(Total) / sizeof(T));
  __local T* tile = stuck_slots + SCAN_SLOTS;
  __global const Total* totals = (__global const Total*)block_totals;
  const long line = item / blocks;
  const int block = item - line * blocks;
  const long begin = block * block_length;
  const int step = REVERSE ? -1 : 1;
  long at = line * length + (REVERSE ? length - 1 - begin : begin) + LANE * step;
  const bool is_idle = PASS == STUCK && !may_stick(totals[item]);

  Total carry = widen(IDENTITY);
  T stuck = IDENTITY;
  if (PASS != TOTALS && IS_SPLIT) {
    const int earlier = is_idle ? 0 : block, share = (earlier + GROUP_SIZE - 1) / GROUP_SIZE;
    Total total = carry;
    T end = stuck;
    for (int i = LANE * share; i < min(earlier, (LANE + 1) * share); ++i) {
      total = join(total, totals[item - block + i]);
      if (PASS == VALUES && STICKS) end = first_stuck(end, block_ends[item - block + i]);
    }
    join_across_group(total, &carry, total_slots);
    if (PASS == VALUES && STICKS) find_stuck_in_group(end, &stuck, stuck_slots);
  }

  for (long left = is_idle ? 0 : min(block_length, length - begin); left > 0; left -= TILE) {
    const int mine = (int)min(left, (long)TILE) - LANE;
    T run[RUN];
    UNROLLED for (int i = 0; i < RUN; ++i) {
      run[i] = i * GROUP_SIZE < mine ? x[at + i * GROUP_SIZE * step] : IDENTITY;
    }
    UNROLLED for (int i = 0; i < RUN; ++i) tile[i * GROUP_SIZE + LANE] = run[i];
    sync_local();
    UNROLLED for (int i = 0; i < RUN; ++i) run[i] = tile[LANE * RUN + i];

    const Total total = join_across_group(total_of(run), &carry, total_slots);
    T running = resume(IDENTITY, total);
    if (PASS != TOTALS && STICKS) {
      UNROLLED for (int i = 0; i < RUN; ++i) running = accumulate(running, run[i]);
      running = resume(find_stuck_in_group(running, &stuck, stuck_slots), total);
    }
    if (PASS == VALUES) {
      UNROLLED for (int i = 0; i < RUN; ++i) {
        tile[LANE * RUN + i] = advance(&running, run[i], exclusive);
      }
      sync_local();
      UNROLLED for (int i = 0; i < RUN; ++i) {
        if (i * GROUP_SIZE < mine) out[at + i * GROUP_SIZE * step] = tile[i * GROUP_SIZE + LANE];
      }
    }
    at += TILE * step;
  }
  if (PASS == TOTALS && LANE == 0) ((__global Total*)out)[item] = carry;
  if (PASS == STUCK && LANE == 0) out[item] = stuck;
#endif
}

#define COLUMNS (RUN + 1)
#define PITCH (COLUMNS + 1)

// One work-group for each `block_length` whole lines, where `inner` is 1 and `blocks` counts the
// lines. Each lane scans a line, and they fetch COLUMNS elements of each line together.
INLINE void scan_side_by_side(SCAN_PARAMETERS, __local void* scratch) {
  __local T* tile = (__local T*)scratch;
  const long last = min(blocks, (item + 1) * block_length);
  for (long line = item * block_length; line < last; line += GROUP_SIZE) {
#if GROUP_SIZE < COLUMNS
    if (line + LANE < last) scan_alone(line + LANE, x, 0, 0, out, length, 1, length, 1, exclusive);
#else
    const int row = LANE / COLUMNS, column = LANE % COLUMNS, rows = GROUP_SIZE / COLUMNS;
    T running = IDENTITY;
    for (long done = 0; done < length; done += COLUMNS) {
      const long place = done + column;
      const long at = (line + row) * length + (REVERSE ? length - 1 - place : place);
      const int mine = place < length ? (int)(last - line) - row : 0;
      T run[COLUMNS];
      UNROLLED for (int i = 0; i < COLUMNS; ++i) {
        run[i] = i * rows < mine ? x[at + i * rows * length] : IDENTITY;
      }
      UNROLLED for (int i = 0; i < COLUMNS; ++i) tile[(i * rows + row) * PITCH + column] = run[i];
      sync_local();
      UNROLLED for (int i = 0; i < COLUMNS; ++i) {
        tile[LANE * PITCH + i] = advance(&running, tile[LANE * PITCH + i], exclusive);
      }
      sync_local();
      UNROLLED for (int i = 0; i < COLUMNS; ++i) {
        if (i * rows < mine) out[at + i * rows * length] = tile[(i * rows + row) * PITCH + column];
      }
    }
#endif
  }
}
