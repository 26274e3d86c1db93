// Brings one operand's tiles into local memory through registers, so that the loads of the next
// tile overlap the multiply. A tile lies there as [k][row], already in the type of the sums.
// Included once for each operand.
//
// Parameters: ALONG_K, FN, IS_LEFT, ROWS, SHARERS, SUM, TILE_K, WIDEN, WIDTH

enum {
  FN(pieces) = ROWS * TILE_K / WIDTH,
  FN(pieces_per_item) = (FN(pieces) + GROUP_SIZE - 1) / GROUP_SIZE,
  // Padded where neighbouring work-items write at different k, so that they meet different banks.
  // The matrix units for float64 also read that way, and so do sharers (see subtile.cl).
  FN(pitch) = ROWS + (ALONG_K || sizeof(SUM) == 8 || (IS_LEFT && SHARERS > 1) ? 4 : 0),
};

#include "product/piece.cl"
#include "product/unrolled.cl"

// Where this work-item's piece `i` starts, if it has that many.
INLINE bool FN(place_piece)(uint i, int* row, int* k) {
  const uint piece = i * GROUP_SIZE + item_id(), per_line = (ALONG_K ? TILE_K : ROWS) / WIDTH;
#if SHARERS > 1 && IS_LEFT && !ALONG_K
  // All of a work-item's pieces have one k, so a convolution finds its pixel once. Neighbours still
  // read 64 bytes together, a line of Intel's caches.
  const uint team = GROUP_SIZE / TILE_K;
  if (team * WIDTH >= 16 && team <= per_line) {
    *k = item_id() / team;
    *row = (i * team + item_id() % team) * WIDTH;
    return true;
  }
#endif
  *(ALONG_K ? row : k) = piece / per_line;
  *(ALONG_K ? k : row) = piece % per_line * WIDTH;
  return (i + 1) * GROUP_SIZE <= FN(pieces) || piece < FN(pieces);
}

INLINE FN(Piece) FN(fetch_piece)(KERNEL_PARAMETERS, Tile tile, idx first_k, uint i) {
  int row, k;
  const bool has_piece = FN(place_piece)(i, &row, &k);
  return FN(load_piece)(KERNEL_ARGUMENTS, tile, has_piece, row, first_k + k);
}

INLINE void FN(fetch)(KERNEL_PARAMETERS, Tile tile, idx first_k, FN(Piece) * pieces) {
  FOR_MANY(i, FN(pieces_per_item),
           pieces[i].whole = FN(fetch_piece)(KERNEL_ARGUMENTS, tile, first_k, i).whole;)
}

INLINE void FN(deposit_piece)(FN(Piece) piece, uint i, __local SUM* lines) {
  int row, k;
  if (!FN(place_piece)(i, &row, &k)) return;
  __local SUM* to = lines + k * FN(pitch) + row;
#define ELEMENT(j) WIDEN(FN(element)(piece, j))
#if !ALONG_K && WIDTH % 4 == 0
#pragma unroll
  for (uint j = 0; j < WIDTH; j += 4) {
    *(__local VECTOR(SUM, 4)*)(to + j) =
        (VECTOR(SUM, 4))(ELEMENT(j), ELEMENT(j + 1), ELEMENT(j + 2), ELEMENT(j + 3));
  }
#else
#pragma unroll
  for (uint j = 0; j < WIDTH; ++j) to[j * (ALONG_K ? FN(pitch) : 1)] = ELEMENT(j);
#endif
#undef ELEMENT
}

INLINE void FN(deposit)(const FN(Piece) * pieces, __local SUM* lines) {
  FOR_MANY(i, FN(pieces_per_item), FN(deposit_piece)(pieces[i], i, lines);)
}
