// The product for a GPU whose local memory is only ordinary memory. Each work-item reads its own
// 4 x 4 blocks of both operands, and finds in the cache what its neighbours have read.
//
// Parameters: SUM, TILE_K

INLINE void compute_tile(KERNEL_PARAMETERS, Tile tile, __local uchar* unused) {
  Sums sums;
  clear(&sums);
#pragma unroll 1
  for (idx k = tile.first_k; k < tile.end_k; k += TILE_K) {
    SUM a[4 * TILE_K], b[4 * TILE_K];
    fetch_a(KERNEL_ARGUMENTS, tile, 4 * item_row(), k, a);
    fetch_b(KERNEL_ARGUMENTS, tile, 4 * item_column(), k, b);
#pragma unroll
    for (uint i = 0; i < TILE_K; ++i) add_to_block(&sums, 0, 0, vload4(i, a), vload4(i, b));
  }
  store_subtile(KERNEL_ARGUMENTS, tile, &sums);
}
