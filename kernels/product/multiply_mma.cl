// The multiply with vendor/nvidia_mma.cl. Each warp of 32 work-items owns SUBTILE_M x SUBTILE_N of the tile, as blocks
// of 16 x 8 sums.
//
// Parameters: SUBTILE_M, SUBTILE_N

#define MULTIPLIES_IN_FLIGHT 0

INLINE void start_multiply(float* sums, __local const uchar* a, __local const uchar* b) {
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    uint4 left[SUBTILE_M / 16];
#pragma unroll
    for (uint i = 0; i < SUBTILE_M / 16; ++i) {
      left[i] = rounded(load_fragment(a, has_panels_a, warp_row() + 16 * i, step));
    }
#pragma unroll
    for (uint j = 0; j < SUBTILE_N / 8; j += 2) {
      const uint4 right = rounded(load_fragment(b, has_panels_b, warp_column() + 8 * j, step));
#pragma unroll
      for (uint i = 0; i < SUBTILE_M / 16; ++i) {
        multiply_block(sums + BLOCK(i, j), left[i], right.xz);
        multiply_block(sums + BLOCK(i, j + 1), left[i], right.yw);
      }
    }
  }
}

INLINE void release_stage(void) {}
INLINE void finish_multiplies(float* sums) {}
