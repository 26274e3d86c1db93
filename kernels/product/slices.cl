// Takes the sums of a warpgroup to the epilogue in whole rows. They pass through
// local memory in slices of 64 x 64, so that the ring of tiles can go on filling meanwhile.
//
// Parameters: STORE_ROWS, STORE_WIDTH, SUBTILE_M, TILE_N, TRANSPOSED

#include "product/ring.cl"

#define SLICE 64
#define SLICE_BYTES (SLICE * SLICE * 4)
#define SLICES (SUBTILE_M / 16 * TILE_N / SLICE)
#define SLICE_SUMS 32
#define WARP_ROWS 16

// The first of a lane's two rows among its warpgroup's 64. The second is eight further on, but out
// of 32-bit panels it is the next; these rows are dealt out so that lanes read different banks.
INLINE uint first_own_row(uint warp) {
  const uint r = lane() / 4;
  if (!is_paired_a) return warp * WARP_ROWS + r;
  return warp / 2 * 32 + r / 2 % 2 * 16 + warp % 2 * 8 + r / 4 * 4 + r % 2 * 2;
}

// Columns are permuted so that neither the lanes that write together nor those that read together
// meet in a bank.
INLINE uint in_slice(uint row, uint column) {
  const uint turn = TRANSPOSED    ? row / 2 % 4 * 4
                    : is_paired_a ? row / 2 % 2 * 8 + row / 16 % 2 * 16
                                  : row % 4 * 8;
  return row * SLICE + (column ^ turn ^ (STORE_WIDTH == 8 ? column / 32 * 4 : 0));
}

// A warp reads back only its own rows, unless they are paired.
INLINE void sync_slice(uint warpgroup) {
  if (is_paired_a) {
    __asm__ volatile("bar.sync %0, 128;" ::"r"(1 + warpgroup) : "memory");
  } else {
    sync_warp();
  }
}

// In assembly, so that the compiler can't merge the stores of different slices.
INLINE void spill_slice(const float* sums, uint warp, __local float* slice) {
  const uint next = TRANSPOSED ? 2 : 1;
#pragma unroll
  for (uint i = 0; i < SLICE_SUMS; ++i) {
    if (i & next) continue;
    const uint m = first_own_row(warp) + i / 2 % 2 * (is_paired_a ? 1 : 8);
    const uint n = i / 4 * 8 + lane() % 4 * 2 + i % 2;
    __local float* to = slice + (TRANSPOSED ? in_slice(n, m) : in_slice(m, n));
    __asm__ volatile("st.shared.v2.f32 [%0], {%1, %2};" ::"r"(address_of((__local uchar*)to)),
                     "f"(sums[i]), "f"(sums[i + next])
                     : "memory");
  }
}

// The slice starts at (m, n) of the result's tile.
INLINE void store_slice(KERNEL_PARAMETERS, Tile tile, uint warp, uint m, uint n,
                        __local const float* slice) {
  const uint per_row = SLICE / STORE_WIDTH, row_step = WARP_ROWS / STORE_ROWS;
#pragma unroll 1
  for (uint first = 0; first < row_step * per_row; first += 32) {
    const uint row = warp * WARP_ROWS + (first + lane()) / per_row;
    const uint column = (first + lane()) % per_row * STORE_WIDTH;
    READ_SUMS(sums, slice + in_slice(row + down * row_step, column + across))
    store_in_tile(KERNEL_ARGUMENTS, tile, m + row, n + column, sums);
  }
}

// The warpgroup has A's rows from `top` on.
INLINE void store_sums(KERNEL_PARAMETERS, Tile tile, uint warpgroup, uint warp, uint top,
                       const float* sums, __local float* slice) {
#pragma unroll 1
  for (uint turn = 0; turn < SLICES; ++turn) {
    sync_slice(warpgroup);
#pragma unroll
    for (uint i = 0; i < SLICES; ++i) {
      // Given `i == turn`, the compiler would index the sums by `turn`, and so keep them in memory.
      if (pinned(1 << turn) >> i & 1) spill_slice(sums + i * SLICE_SUMS, warp, slice);
    }
    sync_slice(warpgroup);
    const uint a = top + turn / (TILE_N / SLICE) * SLICE, b = turn % (TILE_N / SLICE) * SLICE;
    store_slice(KERNEL_ARGUMENTS, tile, warp, TRANSPOSED ? b : a, TRANSPOSED ? a : b, slice);
  }
}
