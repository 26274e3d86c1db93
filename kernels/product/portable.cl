// The multiply for any GPU, in plain OpenCL 1.2, for staged.cl.
//
// Parameters: SUBTILE_M, SUBTILE_N, TILE_K

typedef Four Factors;

INLINE void multiply(Sums* sums, __local const Four* a, __local const Four* b) {
#pragma unroll
  for (uint k = 0; k < TILE_K; ++k) {
    Four right[SUBTILE_N / 4];
    FOR_FEW(j, SUBTILE_N / 4, right[j] = b[k * (pitch_b / 4) + j * ITEMS_ACROSS + item_column()];)
    FOR_FEW(i, SUBTILE_M / 4, {
      const Four left = a[k * (pitch_a / 4) + i * ITEMS_DOWN + item_row()];
      FOR_FEW(j, SUBTILE_N / 4, add_to_block(sums, i, j, left, right[j]);)
    })
  }
}
