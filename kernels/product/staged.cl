// Two buffers in local memory take turns, with one barrier for each step of k. The form brings
// Sums, the functions that clear, multiply and store them, and the vector of Factors that it reads.
//
// Parameters: COLUMN_SUMS, SUM, TILE_K

INLINE void compute_tile(KERNEL_PARAMETERS, Tile tile, __local uchar* memory) {
  Sums sums;
  clear(&sums);

  Piece_a next_a[pieces_per_item_a];
  Piece_b next_b[pieces_per_item_b];
  fetch_a(KERNEL_ARGUMENTS, tile, tile.first_k, next_a);
  fetch_b(KERNEL_ARGUMENTS, tile, tile.first_k, next_b);
  idx k = tile.first_k;
#pragma unroll 1
  do {
    __local SUM* a = (__local SUM*)memory + (k & TILE_K) * (pitch_a + pitch_b);
    __local SUM* b = a + TILE_K * pitch_a;
    deposit_a(next_a, a);
    deposit_b(next_b, b);
    k += TILE_K;
    // Before the barrier, and even on the last turn, or compilers move them behind the multiply.
    fetch_a(KERNEL_ARGUMENTS, tile, k, next_a);
    fetch_b(KERNEL_ARGUMENTS, tile, k, next_b);
    barrier(CLK_LOCAL_MEM_FENCE);
    multiply(&sums, (__local const Factors*)a, (__local const Factors*)b);
  } while (k < tile.end_k);
#if COLUMN_SUMS
  store_with_totals(KERNEL_ARGUMENTS, tile, &sums, (__local float*)memory);
#else
  store_subtile(KERNEL_ARGUMENTS, tile, &sums);
#endif
}
