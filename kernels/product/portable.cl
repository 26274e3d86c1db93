// The product for any GPU, in plain OpenCL 1.2. Two buffers in local memory take turns, with one
// barrier for each step of k. A work-item's SUBTILE_M x SUBTILE_N sums are 4 x 4 blocks spread evenly
// over the tile, so that neighbours read neighbouring vectors.
//
// Parameters: EPILOGUE_IS_SHORT, STORE_ROWS, STORE_WIDTH, SUBTILE_M, SUBTILE_N, SUM, TILE_K,
//   TILE_M, TILE_N

#define ITEMS_DOWN (TILE_M / SUBTILE_M)
#define ITEMS_ACROSS (TILE_N / SUBTILE_N)
// Work-items are numbered across strips this wide: a square patch of them reads the fewest values.
#define STRIP (ITEMS_ACROSS % 8 == 0 ? 8 : ITEMS_ACROSS)

typedef VECTOR(SUM, 4) Four;

INLINE uint item_row(void) { return item_id() / STRIP % ITEMS_DOWN; }
INLINE uint item_column(void) {
  return item_id() / (STRIP * ITEMS_DOWN) * STRIP + item_id() % STRIP;
}

INLINE void multiply(Four sums[SUBTILE_M][SUBTILE_N / 4], __local const Four* a, __local const Four* b) {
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
      for (uint j = 0; j < SUBTILE_N / 4; ++j) {
        sums[4 * i][j] = left.x * right[j] + sums[4 * i][j];
        sums[4 * i + 1][j] = left.y * right[j] + sums[4 * i + 1][j];
        sums[4 * i + 2][j] = left.z * right[j] + sums[4 * i + 2][j];
        sums[4 * i + 3][j] = left.w * right[j] + sums[4 * i + 3][j];
      }
    }
  }
}

// A long epilogue gets a rolled loop, even though that sends the sums through memory.
INLINE void store_subtile(KERNEL_PARAMETERS, Tile tile, Four sums[SUBTILE_M][SUBTILE_N / 4]) {
  SUM flat[SUBTILE_M * SUBTILE_N];
#pragma unroll
  for (uint i = 0; i < SUBTILE_M * SUBTILE_N / 4; ++i) {
    vstore4(sums[i / (SUBTILE_N / 4)][i % (SUBTILE_N / 4)], i, flat);
  }
#if EPILOGUE_IS_SHORT
#pragma unroll
#else
#pragma unroll 1
#endif
  for (uint piece = 0; piece < SUBTILE_M * SUBTILE_N / (STORE_ROWS * STORE_WIDTH); ++piece) {
    const uint i = piece / (SUBTILE_N / STORE_WIDTH) * STORE_ROWS;
    const uint j = piece % (SUBTILE_N / STORE_WIDTH) * STORE_WIDTH;
    SUM block[STORE_ROWS * STORE_WIDTH];
#pragma unroll
    for (uint e = 0; e < STORE_ROWS * STORE_WIDTH; ++e) {
      block[e] = flat[(i + e / STORE_WIDTH) * SUBTILE_N + j + e % STORE_WIDTH];
    }
    store_in_tile(KERNEL_ARGUMENTS, tile, (i / 4 * ITEMS_DOWN + item_row()) * 4 + i % 4,
                  (j / 4 * ITEMS_ACROSS + item_column()) * 4 + j % 4, block);
  }
}

INLINE void compute_tile(KERNEL_PARAMETERS, Tile tile, __local uchar* memory) {
  Four sums[SUBTILE_M][SUBTILE_N / 4];
#pragma unroll
  for (uint i = 0; i < SUBTILE_M * SUBTILE_N / 4; ++i) sums[i / (SUBTILE_N / 4)][i % (SUBTILE_N / 4)] = 0;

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
    multiply(sums, (__local const Four*)a, (__local const Four*)b);
  } while (k < tile.end_k);
  store_subtile(KERNEL_ARGUMENTS, tile, sums);
}
