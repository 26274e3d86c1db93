// The multiply for any GPU, in plain OpenCL 1.2, for staged.cl.
//
// Parameters: SUBTILE_M, SUBTILE_N, TILE_K

typedef Four Factors;

INLINE void multiply(Sums* sums, __local const Four* a, __local const Four* b) {
#pragma unroll
  for (uint k = 0; k < TILE_K; ++k) {
    Four right[SUBTILE_N / 4];
#pragma unroll
    for (uint j = 0; j < SUBTILE_N / 4; ++j) {
      right[j] = b[k * (pitch_b / 4) + j * ITEMS_ACROSS + item_column()];
    }
#pragma unroll
    for (uint i = 0; i < SUBTILE_M / 4; ++i) {
      const Four left = a[k * (pitch_a / 4) + i * ITEMS_DOWN + item_row()];
#pragma unroll
      for (uint j = 0; j < SUBTILE_N / 4; ++j) add_to_block(sums, i, j, left, right[j]);
    }
  }
}
