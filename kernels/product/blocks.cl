// The product in blocks (see blocks/layout.cl). Each wave keeps SUBTILE_M x SUBTILE_N sums, as blocks
// that are spread evenly over the tile. A block's columns are along m, so that a lane's sums are
// neighbours in the result. At the end they pass through local memory, a slice of the tile at a
// time, from which the epilogue takes them in whole rows.
//
// There is one buffer for the operands. A second would save a barrier, but halve the work-groups
// that fit on a core.
//
// Parameters: BLOCK_COLUMNS, BLOCK_K, BLOCK_ROWS, BLOCK_SUMS, COLUMN_CHUNK, ROW_CHUNK, STORE_ROWS,
//   STORE_WIDTH, SUBTILE_M, SUBTILE_N, TILE_K, TILE_M, TILE_N

#define BLOCKS_DOWN (SUBTILE_M / BLOCK_COLUMNS)
#define BLOCKS_ACROSS (SUBTILE_N / BLOCK_ROWS)
#define WAVES_ACROSS (TILE_N / SUBTILE_N)
#define SLICE_ROWS (TILE_M / BLOCKS_DOWN)
// Padded so that the lanes that write together meet different banks.
#define SLICE_PITCH (TILE_N + 4)

typedef Sums Subtile[BLOCKS_DOWN][BLOCKS_ACROSS];

// Where this wave's first block starts.
INLINE uint wave_m(void) { return wave() / WAVES_ACROSS * BLOCK_COLUMNS; }
INLINE uint wave_n(void) { return wave() % WAVES_ACROSS * BLOCK_ROWS; }

INLINE void multiply(__local uchar* memory, Subtile* sums, Stack a, Stack b) {
  a = moved(a, wave_m(), 0);
  b = moved(b, wave_n(), 0);
  EACH_BLOCK(step, TILE_K / BLOCK_K) {
    Rows rows[BLOCKS_ACROSS];
    UNROLLED(j, BLOCKS_ACROSS) {
      rows[j] = load_rows(moved(b, j * WAVES_ACROSS * BLOCK_ROWS, step * BLOCK_K));
    }
    EACH_BLOCK(i, BLOCKS_DOWN) {
      const Columns columns = load_columns(moved(a, i * SLICE_ROWS, step * BLOCK_K));
      EACH_BLOCK(j, BLOCKS_ACROSS) {
        (*sums)[i][j] = multiply_block(memory, rows[j], columns, (*sums)[i][j]);
      }
    }
  }
}

// The sums are indexed by constants alone, or they would go through memory.
INLINE void spill_slice(const Subtile* sums, uint slice, __local float* to) {
  to += (wave_m() + lane_column()) * SLICE_PITCH + wave_n();
  UNROLLED(i, BLOCKS_DOWN) {
    if (i != slice) continue;
    UNROLLED(j, BLOCKS_ACROSS) {
      float each[BLOCK_SUMS];
      STORE_SUMS((*sums)[i][j], 0, each);
      UNROLLED(run, BLOCK_SUMS / 4) {
        *(__local float4*)(to + sum_row(4 * run) + j * WAVES_ACROSS * BLOCK_ROWS) = vload4(run, each);
      }
    }
  }
}

INLINE void store_slice(KERNEL_PARAMETERS, Tile tile, uint slice, __local const float* from) {
  const uint per_row = TILE_N / STORE_WIDTH;
#pragma unroll 1
  for (uint piece = item_id(); piece < SLICE_ROWS / STORE_ROWS * per_row; piece += GROUP_SIZE) {
    const uint row = piece / per_row * STORE_ROWS, column = piece % per_row * STORE_WIDTH;
    float sums[STORE_ROWS * STORE_WIDTH];
    UNROLLED(i, STORE_ROWS) {
      __local const float* line = from + (row + i) * SLICE_PITCH + column;
      if (STORE_WIDTH == 1) sums[i] = *line;
      UNROLLED(j, STORE_WIDTH / 4) {
        vstore4(((__local const float4*)line)[j], j, sums + i * STORE_WIDTH);
      }
    }
    store_in_tile(KERNEL_ARGUMENTS, tile, slice * SLICE_ROWS + row, column, sums);
  }
}

INLINE void compute_tile(KERNEL_PARAMETERS, Tile tile, __local uchar* memory) {
  const Stack a = {(__local ushort*)memory, TILE_M, COLUMN_CHUNK};
  const Stack b = {a.halves + stack_halves(TILE_M, COLUMN_CHUNK, TILE_K), TILE_N, ROW_CHUNK};
  Subtile sums;
  UNROLLED(i, BLOCKS_DOWN) UNROLLED(j, BLOCKS_ACROSS) sums[i][j] = 0;

  Load_a next_a;
  Load_b next_b;
  idx k = tile.first_k;
  fetch_a(KERNEL_ARGUMENTS, tile, k, &next_a);
  fetch_b(KERNEL_ARGUMENTS, tile, k, &next_b);
#pragma unroll 1
  do {
    deposit_a(&next_a, a);
    deposit_b(&next_b, b);
    barrier(CLK_LOCAL_MEM_FENCE);
    // After the barrier, at which AMD's compiler may wait for all loads.
    k += TILE_K;
    fetch_a(KERNEL_ARGUMENTS, tile, k, &next_a);
    fetch_b(KERNEL_ARGUMENTS, tile, k, &next_b);
    multiply(memory, &sums, a, b);
    barrier(CLK_LOCAL_MEM_FENCE);
  } while (k < tile.end_k);

#pragma unroll 1
  for (uint slice = 0; slice < BLOCKS_DOWN; ++slice) {
    spill_slice(&sums, slice, (__local float*)memory);
    barrier(CLK_LOCAL_MEM_FENCE);
    store_slice(KERNEL_ARGUMENTS, tile, slice, (__local const float*)memory);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
