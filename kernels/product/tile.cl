// What every form of the product shares. A work-group computes one TILE_M x TILE_N tile of the
// result, taking k in steps of TILE_K. A subtile, SUBTILE_M x SUBTILE_N, is what one work-item (or
// one warp, on matrix units) keeps in registers.
//
// An operand's "rows" are m for A and n for B. It is read WIDTH elements at a time, along k if
// ALONG_K and else along its rows. If TRANSPOSED, the operands have changed places, and the tile
// is the transpose of the result's. FN gives a name to each operand's copy of a loader. The compiler
// writes the epilogue, and the functions of cc/codegen/locator.h.
//
// Parameters: BANDS, BAND_TILES, BATCHES, COLUMN_SUMS, K_PER_PART, OVER_BANDS, OVER_BAND_TILES,
//   OVER_BATCHES, OVER_TILES_DOWN, SIZE_K, SIZE_M, SIZE_N, SUM, TALLY_TEAM, TILES_DOWN, TILE_M,
//   TILE_N, TRANSPOSED

#pragma OPENCL FP_CONTRACT ON

#define PASTE(a, b) a##b
#define VECTOR(type, width) PASTE(type, width)

typedef struct {
  idx batch;
  idx plane;  // Of the result, which has one for each batch and each part of k.
  idx row_a;
  idx row_b;
  idx first_k;
  idx end_k;
} Tile;

// Groups that run together go down a band of BAND_TILES columns of tiles, and so find each other's
// operands in the cache. The last band may reach beyond the result.
INLINE Tile find_tile(KERNEL_PARAMETERS, idx group) {
  const idx line = OVER_BAND_TILES(group), band = OVER_TILES_DOWN(line);
  Tile tile;
  tile.plane = OVER_BANDS(band);
  const idx part = OVER_BATCHES(tile.plane);
  const idx down = line - band * TILES_DOWN;
  const idx across = (band - tile.plane * BANDS - line) * BAND_TILES + group;
  tile.batch = tile.plane - part * BATCHES;
  tile.row_a = (TRANSPOSED ? across : down) * TILE_M;
  tile.row_b = (TRANSPOSED ? down : across) * TILE_N;
  tile.first_k = part * K_PER_PART;
  tile.end_k = min(tile.first_k + K_PER_PART, SIZE_K);
  return tile;
}

// Hands the sums at (m, n) of the result's tile to the epilogue, unless they lie beyond its edge.
INLINE void tally_in_tile(KERNEL_PARAMETERS, Tile tile, idx m, idx n, const SUM* sums, Tally* tally) {
  m += TRANSPOSED ? tile.row_b : tile.row_a;
  n += TRANSPOSED ? tile.row_a : tile.row_b;
  if (m < SIZE_M && n < SIZE_N) epilogue(KERNEL_ARGUMENTS, tile.plane, m, n, sums, tally);
}

// The same, for a form that takes no column sums.
INLINE void store_in_tile(KERNEL_PARAMETERS, Tile tile, idx m, idx n, const SUM* sums) {
  Tally unused;
  tally_in_tile(KERNEL_ARGUMENTS, tile, m, n, sums, &unused);
}

#if COLUMN_SUMS
// Call once each of the TALLY_TEAM work-items that have a column has deposited its tally.
INLINE void store_totals_of_tile(KERNEL_PARAMETERS, Tile tile, __local const float* memory) {
  const uidx row = tile.plane * SIZE_M + (TRANSPOSED ? tile.row_b : tile.row_a);
  store_totals(KERNEL_ARGUMENTS, memory, TALLY_TEAM, TRANSPOSED ? TILE_M : TILE_N,
               row / (TRANSPOSED ? TILE_N : TILE_M), TRANSPOSED ? tile.row_a : tile.row_b, SIZE_N);
}
#endif

// Keeps a loop as it is written, where unrolling or vectorising it would only slow the build.
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
