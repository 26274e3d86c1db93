// A work-item's sums, in the forms that have no matrix units. Its SUBTILE_M x SUBTILE_N are 4 x 4
// blocks spread evenly over the tile, so that neighbours read neighbouring vectors.
//
// Parameters: COLUMN_SUMS, EPILOGUE_IS_SHORT, SHARERS, STORE_ROWS, STORE_WIDTH, SUBTILE_M, SUBTILE_N,
//   SUM, TILE_M, TILE_N

#define ITEMS_DOWN (TILE_M / SUBTILE_M)
#define ITEMS_ACROSS (TILE_N / SUBTILE_N)
// Work-items are numbered across strips this wide: a square patch of them reads the fewest values.
// SHARERS are the work-items that hand each other their left factors, and so must have the same rows.
#define STRIP (SHARERS > 1 ? SHARERS : ITEMS_ACROSS % 8 == 0 ? 8 : ITEMS_ACROSS)

// A file of vendor/ may have defined this.
#ifndef UNTRACEABLE
#define UNTRACEABLE(sum) (sum)
#endif

typedef VECTOR(SUM, 4) Four;
// Passed as a pointer to the whole. Given one to its first row, Mesa keeps the sums in memory.
typedef Four Sums[SUBTILE_M][SUBTILE_N / 4];

#include "product/unrolled.cl"

#define FOR_SUMS(statement) \
  FOR_FEW(i, SUBTILE_M / 4, FOR_FEW(row, 4, FOR_FEW(j, SUBTILE_N / 4, statement)))

INLINE uint item_row(void) { return item_id() / STRIP % ITEMS_DOWN; }
INLINE uint item_column(void) {
  return item_id() / (STRIP * ITEMS_DOWN) * STRIP + item_id() % STRIP;
}

INLINE void clear(Sums* sums) { FOR_SUMS((*sums)[4 * i + row][j] = 0;) }

INLINE void add_to_block(Sums* sums, uint i, uint j, Four left, Four right) {
  (*sums)[4 * i][j] = left.x * right + (*sums)[4 * i][j];
  (*sums)[4 * i + 1][j] = left.y * right + (*sums)[4 * i + 1][j];
  (*sums)[4 * i + 2][j] = left.z * right + (*sums)[4 * i + 2][j];
  (*sums)[4 * i + 3][j] = left.w * right + (*sums)[4 * i + 3][j];
}

#define STORE_SUMS (STORE_ROWS * STORE_WIDTH)
#define STORES (SUBTILE_M * SUBTILE_N / STORE_SUMS)

INLINE uint store_row(uint store) { return store / (SUBTILE_N / STORE_WIDTH) * STORE_ROWS; }
INLINE uint store_column(uint store) { return store % (SUBTILE_N / STORE_WIDTH) * STORE_WIDTH; }

// A long epilogue gets a rolled loop. The sums queue up for it, since indexing them by its counter
// would send them through memory. So do the tallies, of which each four columns have one.
INLINE void tally_subtile(KERNEL_PARAMETERS, Tile tile, Sums* sums, Tally* tallies) {
#ifdef UNROLLS_NOTHING
  Sums in_memory;
  FOR_SUMS(in_memory[4 * i + row][j] = (*sums)[4 * i + row][j];)
  sums = &in_memory;
#endif
  SUM queue[STORES * STORE_SUMS];
#pragma unroll
  for (uint e = 0; e < STORES * STORE_SUMS; ++e) {
    const uint j = store_column(e / STORE_SUMS) + e % STORE_WIDTH;
    const Four four = (*sums)[store_row(e / STORE_SUMS) + e % STORE_SUMS / STORE_WIDTH][j / 4];
    queue[e] = UNTRACEABLE(j % 4 == 0 ? four.x : j % 4 == 1 ? four.y : j % 4 == 2 ? four.z : four.w);
  }
#if EPILOGUE_IS_SHORT
#pragma unroll
#else
#pragma unroll 1
#endif
  for (uint store = 0; store < STORES; ++store) {
    const uint i = store_row(store), j = store_column(store);
    tally_in_tile(KERNEL_ARGUMENTS, tile, (i / 4 * ITEMS_DOWN + item_row()) * 4 + i % 4,
                  (j / 4 * ITEMS_ACROSS + item_column()) * 4 + j % 4,
                  queue + (EPILOGUE_IS_SHORT ? store * STORE_SUMS : 0), tallies);
#if COLUMN_SUMS
    const Tally latest = tallies[0];
#pragma unroll
    for (uint e = 1; e < SUBTILE_N / 4; ++e) tallies[e - 1] = tallies[e];
    tallies[SUBTILE_N / 4 - 1] = latest;
#endif
#if !EPILOGUE_IS_SHORT
#pragma unroll
    for (uint e = STORE_SUMS; e < STORES * STORE_SUMS; ++e) queue[e - STORE_SUMS] = queue[e];
#endif
  }
}

INLINE void store_subtile(KERNEL_PARAMETERS, Tile tile, Sums* sums) {
  Tally unused[SUBTILE_N / 4];
  tally_subtile(KERNEL_ARGUMENTS, tile, sums, unused);
}

#if COLUMN_SUMS
INLINE void store_with_totals(KERNEL_PARAMETERS, Tile tile, Sums* sums, __local float* memory) {
  Tally tallies[SUBTILE_N / 4];
#pragma unroll
  for (uint j = 0; j < SUBTILE_N / 4; ++j) clear_tally(&tallies[j]);
  tally_subtile(KERNEL_ARGUMENTS, tile, sums, tallies);
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (uint j = 0; j < SUBTILE_N / 4; ++j) {
    deposit_tally(&tallies[j], memory, item_row(), ITEMS_DOWN, (j * ITEMS_ACROSS + item_column()) * 4,
                  TILE_N);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  store_totals_of_tile(KERNEL_ARGUMENTS, tile, memory);
}
#endif
