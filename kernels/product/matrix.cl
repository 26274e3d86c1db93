// The product on matrix units. Tiles pass through a ring of STAGES buffers in local memory, so
// that several are on their way while one is multiplied. At the end the sums pass through the same
// memory, from which the epilogue takes them in whole rows.
//
// Parameters: COLUMN_SUMS, EXIT_UNTIL_EDITED, STAGES, STORE_ROWS, STORE_WIDTH, TALLY_TEAM, TILE_K,
//   TILE_M, TILE_N, TRANSPOSED, UNITS_READ_LOCAL_MEMORY

#include "product/ring.cl"

#define LOOKAHEAD (STAGES - 1 - MULTIPLIES_IN_FLIGHT)
#define RESULT_ROWS (TRANSPOSED ? TILE_N : TILE_M)
#define RESULT_COLUMNS (TRANSPOSED ? TILE_M : TILE_N)
// Padded so that the lanes that write together meet different banks.
#define SUMS_PITCH (RESULT_COLUMNS + (TRANSPOSED | is_paired_a ? 4 : 8))

INLINE void start_loading(KERNEL_PARAMETERS, Tile tile, const Route_a* a, const Route_b* b, idx k,
                          __local uchar* stage) {
  if (k < tile.end_k) {
    start_loading_a(KERNEL_ARGUMENTS, tile, a, k, address_of(stage));
    start_loading_b(KERNEL_ARGUMENTS, tile, b, k, address_of(stage) + B_BYTE);
  }
  end_copy_group();
}

// Work-items that each read eight sums would meet in half of the banks, so then the first fours of
// all eights are kept apart from the second.
INLINE uint spilled_column(uint n) {
  if (STORE_WIDTH < 8 || IS_32_BIT) return n;
  return n / 8 * 4 + n % 4 + n / 4 % 2 * (RESULT_COLUMNS / 2 + 4);
}

INLINE void spill_sums(const float* sums, __local float* rows) {
  // How far apart two sums are that are neighbours in the result.
  const uint next = TRANSPOSED ? 2 : is_turned_b | is_paired_b ? 4 : 1;
  const uint m = warp_row() + row_at_a(lane() / 4), n = warp_column() + row_at_b(lane() % 4 * 2);
  rows += TRANSPOSED ? n * SUMS_PITCH + m : m * SUMS_PITCH + spilled_column(n);
#pragma unroll
  for (uint i = 0; i < SUMS; ++i) {
    if (i & next) continue;
    const uint down = row_at_a(i / BLOCK(1, 0) * 16 + i / 2 % 2 * 8);
    const uint across = row_at_b(i % BLOCK(1, 0) / 4 * 8 + i % 2);
    const uint offset =
        TRANSPOSED ? across * SUMS_PITCH + down : down * SUMS_PITCH + spilled_column(across);
    *(__local float2*)(rows + offset) = (float2)(sums[i], sums[i + next]);
  }
}

// Each call of the epilogue takes rows that are spread evenly over the tile. For column sums, a
// work-item must keep to its columns.
INLINE void store_rows(KERNEL_PARAMETERS, Tile tile, __local float* rows) {
  const uint per_row = RESULT_COLUMNS / STORE_WIDTH, row_step = RESULT_ROWS / STORE_ROWS;
  const uint workers = COLUMN_SUMS ? TALLY_TEAM * per_row : GROUP_SIZE;
  Tally tally;
  clear_tally(&tally);
#pragma unroll 1
  for (uint piece = item_id(); item_id() < workers && piece < row_step * per_row;
       piece += workers) {
    const uint row = piece / per_row,
               column = (workers % per_row ? piece : item_id()) % per_row * STORE_WIDTH;
    READ_SUMS(sums, rows + (row + down * row_step) * SUMS_PITCH + spilled_column(column + across))
    tally_in_tile(KERNEL_ARGUMENTS, tile, row, column, sums, &tally);
  }
#if COLUMN_SUMS
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item_id() < workers) {
    deposit_tally(&tally, rows, item_id() / per_row, TALLY_TEAM, item_id() % per_row * STORE_WIDTH,
                  RESULT_COLUMNS);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  store_totals_of_tile(KERNEL_ARGUMENTS, tile, rows);
#endif
}

INLINE uint next_stage(uint byte) {
  return byte == (STAGES - 1) * STAGE_BYTES ? 0 : byte + STAGE_BYTES;
}

INLINE void compute_tile(KERNEL_PARAMETERS, Tile tile, __local uchar* memory) {
  // The first binary is only there to be edited. With this in it, the assembler has nothing to do.
  __asm__ volatile(EXIT_UNTIL_EDITED);
  Route_a a;
  Route_b b;
  plan_route_a(KERNEL_ARGUMENTS, tile, &a);
  plan_route_b(KERNEL_ARGUMENTS, tile, &b);
  uint filling = 0, reading = 0;
#pragma unroll 1
  for (int turn = 0; turn < LOOKAHEAD; ++turn, filling += STAGE_BYTES) {
    start_loading(KERNEL_ARGUMENTS, tile, &a, &b, tile.first_k + turn * TILE_K, memory + filling);
  }
  float sums[SUMS];
#pragma unroll
  for (int i = 0; i < SUMS; ++i) sums[i] = 0;

  // No path may lead around this loop, or the assembler makes every multiply wait for the last.
  idx k = tile.first_k;
#pragma unroll 1
  do {
    __local uchar* stage = memory + reading;
    AWAIT_ALL_COPY_GROUPS_BUT(LOOKAHEAD - 1);
    finish_loading_b(&b, stage + B_BYTE);
    release_stage();
    barrier(CLK_LOCAL_MEM_FENCE);
    // Whichever goes on in the background starts first.
    if (UNITS_READ_LOCAL_MEMORY) start_multiply(sums, stage, stage + B_BYTE);
    start_loading(KERNEL_ARGUMENTS, tile, &a, &b, k + LOOKAHEAD * TILE_K, memory + filling);
    if (!UNITS_READ_LOCAL_MEMORY) start_multiply(sums, stage, stage + B_BYTE);
    filling = next_stage(filling);
    reading = next_stage(reading);
    k += TILE_K;
  } while (k < tile.end_k);
  finish_multiplies(sums);

  barrier(CLK_LOCAL_MEM_FENCE);
  spill_sums(sums, (__local float*)memory);
  barrier(CLK_LOCAL_MEM_FENCE);
  store_rows(KERNEL_ARGUMENTS, tile, (__local float*)memory);
}
