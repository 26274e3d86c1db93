// What the forms of a chain share. A work-group owns TILE_M rows of the outputs, and takes the
// passing axis in steps of TILE_N. Each ITEM_ROWS rows belong to a TEAM of work-items, among
// which their columns are dealt out in pairs: those of the scores, and those of the outputs. The
// form says how, by `member` and `pair_number`.
//
// Parameters: ITEM_ROWS, STORED, TEAM, TILE_N

#pragma OPENCL FP_CONTRACT ON

#define PAIRS (TILE_N / TEAM / 2)
#define SCORES (2 * PAIRS * ITEM_ROWS)
// Where a work-item keeps the first of a pair of scores or sums.
#define AT(row, pair) (2 * ((pair) * ITEM_ROWS + (row)))
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

// Its rows are filled up with zeros to DEPTH.
typedef struct {
  __global const STORED* data;
  idx stride;
  idx depth;
} Matrix;
