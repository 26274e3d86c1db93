// A chain in plain OpenCL C. The passing matrices lie in local memory as float32. The own ones
// are read where they are, since a team's members all read the same rows. Weights pass through
// local memory to the rest of their team.
//
// Parameters: DEPTH, INNER, ITEM_ROWS, OUTER, PASSING_MATRICES, PASSING_SIZE, STORED, TEAM, TILE_M,
//   TILE_N, WIDEN

#define OUTPUT_PAIRS (DEPTH / TEAM / 2)
// Padded so that neighbouring rows start in different banks.
#define PITCH (DEPTH + 4)
#define WEIGHT_PITCH (TILE_M + 4)
#define PASTE(a, b) a##b
#define FOUR(type) PASTE(type, 4)

typedef struct {
  __local float* passing;  // [matrix][TILE_N][PITCH]
  __local float* weights;  // [TILE_N][WEIGHT_PITCH]
} Tiles;

INLINE int tile_row(int row) { return item_id() / TEAM * ITEM_ROWS + row; }

INLINE float softmax_of(float logit, float largest, float log_total) {
  return exp2((logit - largest) * M_LOG2E_F - log_total);
}

INLINE float4 read_four(Matrix matrix, idx row, idx column) {
  const FOUR(STORED) four = *(__global const FOUR(STORED)*)(matrix.data + row * matrix.stride + column);
  return (float4)(WIDEN(four.x), WIDEN(four.y), WIDEN(four.z), WIDEN(four.w));
}

INLINE void open_tiles(KERNEL_PARAMETERS, Tiles* tiles, idx batch, idx first_own, idx first, idx end,
                       __local uchar* memory) {
  tiles->passing = (__local float*)memory;
  tiles->weights = tiles->passing + PASSING_MATRICES * TILE_N * PITCH;
}

INLINE void load_passing(Matrix matrix, idx first, idx rows, __local float* tile) {
  for (uint piece = item_id(); piece < TILE_N * DEPTH / 4; piece += GROUP_SIZE) {
    const int row = piece / (DEPTH / 4), column = piece % (DEPTH / 4) * 4;
    const bool exists = first + row < rows && column < matrix.depth;
    *(__local float4*)(tile + row * PITCH + column) =
        exists ? read_four(matrix, first + row, column) : (float4)(0);
  }
}

INLINE void add_scores(KERNEL_PARAMETERS, const Tiles* tiles, idx batch, const idx* rows, int i,
                       float* scores) {
  const Matrix own = own_matrix(KERNEL_ARGUMENTS, batch, i);
  __local const float* tile = tiles->passing + passing_of_inner(i) * TILE_N * PITCH;
#pragma unroll 1
  for (int column = 0; column < own.depth; column += 4) {
    float4 left[ITEM_ROWS];
    EACH(row, ITEM_ROWS) left[row] = read_four(own, rows[row], column);
    EACH(pair, PAIRS) EACH(lane, 2) {
      const float4 b =
          *(__local const float4*)(tile + (2 * pair_number(pair) + lane) * PITCH + column);
      EACH(row, ITEM_ROWS) {
        float* score = scores + i * SCORES + AT(row, pair) + lane;
        *score = *score + left[row].x * b.x + left[row].y * b.y + left[row].z * b.z +
                 left[row].w * b.w;
      }
    }
  }
}

INLINE void multiply_inner(KERNEL_PARAMETERS, Tiles* tiles, idx batch, const idx* rows, idx first,
                           float* scores) {
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(i, PASSING_MATRICES) {
    load_passing(passing_matrix(KERNEL_ARGUMENTS, batch, i), first, PASSING_SIZE,
                 tiles->passing + i * TILE_N * PITCH);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(i, INNER * SCORES) scores[i] = 0;
  // Mesa unrolls no loop around one that it can't unroll, and would keep the scores in memory.
#if INNER > 2
#error A chain has two inner products at most.
#endif
  add_scores(KERNEL_ARGUMENTS, tiles, batch, rows, 0, scores);
  if (INNER == 2) add_scores(KERNEL_ARGUMENTS, tiles, batch, rows, 1, scores);
}

// Gives each member the largest, or else the sum, of its team's values for each row.
INLINE void combine_in_team(Tiles* tiles, float* values, bool takes_largest) {
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(row, ITEM_ROWS) tiles->weights[member() * WEIGHT_PITCH + tile_row(row)] = values[row];
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(row, ITEM_ROWS) EACH(other, TEAM) {
    const float value = tiles->weights[other * WEIGHT_PITCH + tile_row(row)];
    values[row] = other == 0 ? value : takes_largest ? fmax(values[row], value) : values[row] + value;
  }
}

INLINE void add_outputs(Tiles* tiles, int i, const float* weights, float* sums) {
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(pair, PAIRS) EACH(lane, 2) EACH(row, ITEM_ROWS) {
    tiles->weights[(2 * pair_number(pair) + lane) * WEIGHT_PITCH + tile_row(row)] =
        weights[i * SCORES + AT(row, pair) + lane];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  __local const float* tile = tiles->passing + passing_of_outer(i) * TILE_N * PITCH;
#pragma unroll 2
  for (int k = 0; k < TILE_N; ++k) {
    EACH(pair, OUTPUT_PAIRS) {
      const float2 b = *(__local const float2*)(tile + k * PITCH + 2 * pair_number(pair));
      EACH(row, ITEM_ROWS) {
        const float weight = tiles->weights[k * WEIGHT_PITCH + tile_row(row)];
        float* sum = sums + AT(row, i * OUTPUT_PAIRS + pair);
        sum[0] += weight * b.x;
        sum[1] += weight * b.y;
      }
    }
  }
}

// For Mesa's sake too, the usual two are written out.
INLINE void multiply_outer(Tiles* tiles, const float* weights, float* sums) {
  add_outputs(tiles, 0, weights, sums);
  if (OUTER > 1) add_outputs(tiles, 1, weights, sums);
  EACH(i, OUTER - 2) add_outputs(tiles, i + 2, weights, sums);
}
