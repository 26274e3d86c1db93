// What AMD's and Intel's instructions for products of halves share. In each, a wave of WAVE_LANES
// work-items adds the product of two fragments to a block of sums:
//
//   sums [BLOCK_ROWS x BLOCK_COLUMNS] += rows [BLOCK_ROWS x BLOCK_K] * columns [BLOCK_K x BLOCK_COLUMNS]
//
// A lane holds a part of one column, both of the sums and of the second fragment. The lanes that
// have the same column are its peers. The instruction's file in vendor/ comes next, and defines:
//
//   uint sum_row(uint sum)      The row of a lane's sum. They come in runs of four at least.
//   Rows load_rows(Stack stack) The fragment at the start of a stack.
//   Sums multiply_block(__local uchar* memory, Rows rows, Columns columns, Sums sums)
//   uint from_peer(__local uchar* memory, uint word, uint mask)
//                               The `word` of the lane whose number is the caller's ^ `mask`.
//
// `memory` is the work-group's. Only emulated.cl, which stands in for the last two, uses it.
//
// Parameters: BLOCK_COLUMNS, BLOCK_K, BLOCK_SUMS, COLUMN_WORDS, IS_EMULATED, ROW_WORDS, WAVE_LANES

#define PEERS (WAVE_LANES / BLOCK_COLUMNS)
#define UNROLLED(i, count) _Pragma("unroll") for (uint i = 0; i < (count); ++i)
// For loops around multiply_block. Many copies of an emulation would take long to build.
#if IS_EMULATED
#define EACH_BLOCK(i, count) _Pragma("unroll 1") for (uint i = 0; i < (count); ++i)
#else
#define EACH_BLOCK UNROLLED
#endif

// A word holds two halves, the one with the lower k first.
typedef struct {
  uint words[ROW_WORDS];
} Rows;
typedef struct {
  uint words[COLUMN_WORDS];
} Columns;
#if BLOCK_SUMS == 4
typedef float4 Sums;
#define LOAD_SUMS vload4
#define STORE_SUMS vstore4
#else
typedef float8 Sums;
#define LOAD_SUMS vload8
#define STORE_SUMS vstore8
#endif

INLINE uint wave(void) { return item_id() / WAVE_LANES; }
INLINE uint lane(void) { return item_id() % WAVE_LANES; }
INLINE uint lane_column(void) { return lane() % BLOCK_COLUMNS; }
INLINE uint peer(void) { return lane() / BLOCK_COLUMNS; }

// A tile in local memory, as [k / chunk][row][k % chunk]. Lanes that read neighbouring rows thus
// read neighbouring addresses. Gaps between runs of rows, and between planes, spread the writes
// over the banks. cc/schedule/stack.h has the same sizes.
typedef struct {
  __local ushort* halves;
  uint rows, chunk;
} Stack;

INLINE uint stack_offset(uint chunk, uint row) {
  return row * chunk + (chunk == 4 ? row / 16 * 4 : row / 8 * 8);
}

// An odd number of pairs of chunks.
INLINE uint plane_halves(uint rows, uint chunk) {
  return (stack_offset(chunk, rows) + 2 * chunk - 1) / (4 * chunk) * (4 * chunk) + 2 * chunk;
}

INLINE uint stack_halves(uint rows, uint chunk, uint depth) {
  return depth / chunk * plane_halves(rows, chunk);
}

// What follows that row and k. Moves add up as long as their sums carry no bit past a gap or a chunk.
INLINE Stack moved(Stack stack, uint row, uint k) {
  stack.halves += k / stack.chunk * plane_halves(stack.rows, stack.chunk) +
                  stack_offset(stack.chunk, row) + k % stack.chunk;
  return stack;
}

// Reads `count` words along k.
INLINE void read_words(Stack stack, uint* words, uint count) {
  const uint step = stack.chunk == 4 ? 2 : 4;
  UNROLLED(i, count / step) {
    __local const ushort* from = moved(stack, 0, 2 * step * i).halves;
    if (step == 2) {
      vstore2(*(__local const uint2*)from, i, words);
    } else {
      vstore4(*(__local const uint4*)from, i, words);
    }
  }
}

// Peers take k in equal shares, or each takes all of it.
INLINE Columns load_columns(Stack stack) {
  Columns columns;
  read_words(moved(stack, lane_column(), peer() * 2 * COLUMN_WORDS % BLOCK_K), columns.words,
             COLUMN_WORDS);
  return columns;
}

// A piece is up to eight halves that are neighbours in global memory. Zeros, unless it exists.
INLINE uint4 load_piece(__global const ushort* from, uint width, bool exists) {
  uint4 piece = 0;
  if (!exists) return piece;
  if (width == 8) piece = *(__global const uint4*)from;
  if (width == 4) piece.xy = *(__global const uint2*)from;
  if (width == 2) piece.x = *(__global const uint*)from;
  if (width == 1) piece.x = *from;
  return piece;
}

// Writes a piece that lies along k.
INLINE void put_along(Stack stack, uint4 piece, uint width) {
  if (width == 8 && stack.chunk >= 8) {
    *(__local uint4*)stack.halves = piece;
  } else if (width >= 4) {
    *(__local uint2*)stack.halves = piece.xy;
    if (width == 8) *(__local uint2*)moved(stack, 0, 4).halves = piece.zw;
  } else if (width == 2) {
    *(__local uint*)stack.halves = piece.x;
  } else {
    *stack.halves = piece.x;
  }
}

// Writes two pieces that lie along the rows, at an even k and the next.
INLINE void put_across(Stack stack, uint4 even, uint4 odd, uint width) {
  const ushort8 a = as_ushort8(even), b = as_ushort8(odd);
  uint words[8];
  vstore8(as_uint8((ushort16)(a.s0, b.s0, a.s1, b.s1, a.s2, b.s2, a.s3, b.s3, a.s4, b.s4, a.s5, b.s5,
                              a.s6, b.s6, a.s7, b.s7)),
          0, words);
  UNROLLED(i, width) *(__local uint*)moved(stack, i, 0).halves = words[i];
}
