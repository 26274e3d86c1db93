// Has the copy engine bring one operand's tiles: as one box of lines, or one for each panel.
// Included once for each operand. The pieces of a stack each have a map.
//
// Parameters: ALONG_K, BATCHES, BATCH_STRIDE, FN, IS_LEFT, IS_STACKED, LINE_STRIDE, OFFSET,
//   ROWS, SIZE_K, SIZE_ROWS, TILE_K

enum { FN(has_panels) = !ALONG_K, FN(is_paired) = FN(has_panels) & IS_32_BIT };

// For the whole warp, at each tile. `described` is the batch whose map it wrote last, or -1.
INLINE ulong FN(map)(KERNEL_PARAMETERS, idx batch, ulong maps, __local uchar* draft,
                     idx* described) {
  const idx piece = IS_STACKED ? batch : 0;
  const ulong map = maps + (2 * piece + IS_LEFT) * MAP_BYTES;
  if (piece == *described) return map;
  *described = piece;
  const uint matrices = BATCH_STRIDE && !IS_STACKED ? BATCHES : 1;
  const uint2 sides = ALONG_K ? (uint2)(SIZE_K, SIZE_ROWS) : (uint2)(SIZE_ROWS, SIZE_K);
  write_map(map, draft, FN(data)(KERNEL_ARGUMENTS, piece) + (OFFSET + piece * BATCH_STRIDE),
            (uint4)(sides, matrices, 0),
            (ulong2)(LINE_STRIDE, BATCH_STRIDE ? BATCH_STRIDE : LINE_STRIDE),
            ALONG_K ? ROWS : TILE_K);
  return map;
}

// For one work-item.
INLINE void FN(start_loading)(KERNEL_PARAMETERS, Tile tile, ulong map, idx k, uint to,
                              uint mbarrier) {
  const uint matrix = BATCH_STRIDE && !IS_STACKED ? tile.batch : 0;
  arrive_expecting(mbarrier, ROWS * LINE_BYTES);
  if (ALONG_K) {
    start_box(to, map, k, tile.FN(row), matrix, mbarrier);
    return;
  }
#pragma unroll
  for (uint row = 0; row < ROWS; row += PANEL_ROWS) {
    start_box(to + row * LINE_BYTES, map, tile.FN(row) + row, k, matrix, mbarrier);
  }
}
