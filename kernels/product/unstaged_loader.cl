// Reads four rows of one operand at a step of k, as [k][row]. Included once for each operand.
//
// Parameters: ALONG_K, FN, SUM, TILE_K, WIDEN, WIDTH

#include "product/piece.cl"

INLINE void FN(fetch)(KERNEL_PARAMETERS, Tile tile, idx first_row, idx first_k, SUM* block) {
#pragma unroll
  for (uint i = 0; i < 4 * TILE_K; i += WIDTH) {
    const uint row = ALONG_K ? i / TILE_K : i % 4, k = ALONG_K ? i % TILE_K : i / 4;
    const FN(Piece) piece = FN(load_piece)(KERNEL_ARGUMENTS, tile, true, first_row + row, first_k + k);
#pragma unroll
    for (uint j = 0; j < WIDTH; ++j) block[4 * k + row + j * (ALONG_K ? 4 : 1)] = WIDEN(FN(element)(piece, j));
  }
}
