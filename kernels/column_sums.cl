// Sums down the columns of what an epilogue computes, for the rows that one work-group has. There
// are COLUMN_SUMS of them. The first CENTERED_SUMS add the squares of the distances from their own
// mean, by Welford's method. Each work-item keeps a tally of TALLY_WIDTH neighbouring columns, and
// the tallies of a team, which has the same columns, meet in local memory.
//
// The compiler writes store_total.
//
// Parameters: CENTERED_SUMS, COLUMN_SUMS, TALLY_WIDTH

// The means come after the sums.
#define TALLY_LINES (COLUMN_SUMS + CENTERED_SUMS)

typedef struct {
  float lines[TALLY_LINES * TALLY_WIDTH + 1];
  float rows;
  float weight;  // Of the latest row in a mean.
} Tally;

INLINE void clear_tally(Tally* tally) {
#pragma unroll
  for (int i = 0; i < TALLY_LINES * TALLY_WIDTH; ++i) tally->lines[i] = 0;
  tally->rows = tally->weight = 0;
}

#if COLUMN_SUMS
INLINE void begin_row(Tally* tally) {
  if (!CENTERED_SUMS) return;
  const float rough = native_recip(++tally->rows);
  tally->weight = rough * (2 - tally->rows * rough);
}

INLINE void add_to_tally(Tally* tally, int which, int column, float value) {
  const int sum = which * TALLY_WIDTH + column, mean = sum + COLUMN_SUMS * TALLY_WIDTH;
  if (which < CENTERED_SUMS) {
#pragma OPENCL FP_CONTRACT ON
    const float distance = value - tally->lines[mean];
    tally->lines[mean] += distance * tally->weight;
    tally->lines[sum] += distance * ((tally->rows - 1) * tally->weight) * distance;
  } else {
    tally->lines[sum] += value;
  }
}

// Local memory holds [line][rank][column], and then each rank's number of rows.
INLINE void deposit_tally(const Tally* tally, __local float* memory, int rank, int team, int column,
                          int columns) {
#pragma unroll
  for (int i = 0; i < TALLY_LINES * TALLY_WIDTH; i += TALLY_WIDTH % 4 == 0 ? 4 : 1) {
    __local float* to = memory + (i / TALLY_WIDTH * team + rank) * columns + column + i % TALLY_WIDTH;
#if TALLY_WIDTH % 4 == 0
    *(__local float4*)to =
        (float4)(tally->lines[i], tally->lines[i + 1], tally->lines[i + 2], tally->lines[i + 3]);
#else
    *to = tally->lines[i];
#endif
  }
  if (CENTERED_SUMS && column == 0) memory[TALLY_LINES * team * columns + rank] = tally->rows;
}

// What the ranks' sums of squares gain when they move from their own means to the team's.
INLINE float spread_of_means(__local const float* means, __local const float* rows, int team,
                             int columns) {
  float offsets = 0, all_rows = 0, spread = 0;
#pragma unroll 8
  for (int rank = 0; rank < team; ++rank) {
    offsets += rows[rank] * (means[rank * columns] - means[0]);
    all_rows += rows[rank];
  }
  const float mean = means[0] + offsets * native_recip(all_rows);
#pragma unroll 8
  for (int rank = 0; rank < team; ++rank) {
    const float distance = means[rank * columns] - mean;
    spread += rows[rank] * distance * distance;
  }
  return spread;
}

// The work-group's columns start at `first`. Those from `end` on don't exist.
INLINE void store_totals(KERNEL_PARAMETERS, __local const float* memory, int team, int columns,
                         idx part, idx first, idx end) {
#pragma unroll
  for (int which = 0; which < COLUMN_SUMS; ++which) {
    // There may be fewer columns than work-items, so each sum starts with other ones.
    const int own = (item_id() + which * (GROUP_SIZE / 2)) % GROUP_SIZE;
#pragma unroll 1
    for (int column = own; column < columns && first + column < end; column += GROUP_SIZE) {
      __local const float* sums = memory + which * team * columns + column;
      float total = 0;
#pragma unroll 8
      for (int rank = 0; rank < team; ++rank) total += sums[rank * columns];
      if (which < CENTERED_SUMS) {
        total += spread_of_means(sums + COLUMN_SUMS * team * columns,
                                 memory + TALLY_LINES * team * columns, team, columns);
      }
      store_total(KERNEL_ARGUMENTS, which, part * end + first + column, total);
    }
  }
}
#endif
