// The product for CPU runtimes. One work-item computes a whole tile, with vectors of LANES sums and
// no barriers. It packs a step of each operand, and multiplies only what lies inside the result,
// so one program serves all sizes: TILE_M and TILE_N are arguments here, at most MAX_TILE.
//
// Parameters: LANES, MAX_TILE, SIZE_M, SIZE_N, SUBTILE_M, SUBTILE_N, SUM, TILE_K, TILE_M, TILE_N

#define SUBTILE_VECTORS (SUBTILE_N / LANES)
#define PITCH (MAX_TILE / LANES + 1)

typedef VECTOR(SUM, LANES) Lanes;

INLINE void multiply(Lanes* sums, const SUM* a, const Lanes* b, int depth, bool is_first) {
  Lanes subtile[SUBTILE_M * SUBTILE_VECTORS] = {0};
  ROLLED for (int k = 0; k < depth; ++k, a += k_pitch_a, b += PITCH) {
#pragma unroll
    for (int i = 0; i < SUBTILE_M * SUBTILE_VECTORS; ++i) {
      subtile[i] = a[i / SUBTILE_VECTORS * row_pitch_a] * b[i % SUBTILE_VECTORS] + subtile[i];
    }
  }
#define SUM_AT(i) sums[i / SUBTILE_VECTORS * PITCH + i % SUBTILE_VECTORS]
  if (!is_first) {
#pragma unroll
    for (int i = 0; i < SUBTILE_M * SUBTILE_VECTORS; ++i) subtile[i] += SUM_AT(i);
  }
#pragma unroll
  for (int i = 0; i < SUBTILE_M * SUBTILE_VECTORS; ++i) SUM_AT(i) = subtile[i];
#undef SUM_AT
}

// Not inlined, as PoCL would compile three copies. Unless it is told the width, LLVM cuts 512-bit
// vectors in two, and then runs out of registers.
static __attribute__((noinline, min_vector_width(8 * sizeof(Lanes)))) void compute_tile(
    KERNEL_PARAMETERS, Tile tile, __local uchar* unused) {
  Lanes a[MAX_TILE * (TILE_K / LANES + 1)], b[TILE_K * PITCH], sums[MAX_TILE * PITCH];
  const int height = min(TILE_M, SIZE_M - tile.row_a), width = min(TILE_N, SIZE_N - tile.row_b);
  if (width <= 0) return;
  ROLLED for (idx k = tile.first_k; k < tile.end_k; k += TILE_K) {
    const int depth = min((idx)TILE_K, tile.end_k - k);
    pack_a(KERNEL_ARGUMENTS, tile, k, (height + SUBTILE_M - 1) / SUBTILE_M * SUBTILE_M, depth, (SUM*)a);
    pack_b(KERNEL_ARGUMENTS, tile, k, (width + SUBTILE_N - 1) / SUBTILE_N * SUBTILE_N, depth, (SUM*)b);
    ROLLED for (int n = 0; n < width; n += SUBTILE_N) {
      ROLLED for (int m = 0; m < height; m += SUBTILE_M) {
        multiply(sums + m * PITCH + n / LANES, (SUM*)a + m * row_pitch_a, b + n / LANES, depth,
                 k == tile.first_k);
      }
    }
  }
  ROLLED for (int m = 0; m < height; ++m) {
#pragma clang loop unroll(disable) interleave(disable)
    for (int n = 0; n < width; ++n) {
      Tally unused;
      epilogue(KERNEL_ARGUMENTS, tile.plane, tile.row_a + m, tile.row_b + n,
               (SUM*)(sums + m * PITCH) + n, &unused);
    }
  }
}
