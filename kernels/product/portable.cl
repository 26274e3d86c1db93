// The multiply for any GPU, in plain OpenCL 1.2, for staged.cl.
//
// Parameters: SHARERS, SUBTILE_M, SUBTILE_N, SUM, TILE_K

typedef Four Factors;

#if SHARERS == 1
INLINE void multiply(Sums* sums, __local const Four* a, __local const Four* b) {
#pragma unroll
  for (uint k = 0; k < TILE_K; ++k) {
    Four right[SUBTILE_N / 4];
    FOR_FEW(j, SUBTILE_N / 4, right[j] = b[k * (pitch_b / 4) + j * ITEMS_ACROSS + item_column()];)
    FOR_FEW(i, SUBTILE_M / 4, {
      const Four left = a[k * (pitch_a / 4) + i * ITEMS_DOWN + item_row()];
      FOR_FEW(j, SUBTILE_N / 4, add_to_block(sums, i, j, left, right[j]);)
    })
  }
}
#else
INLINE SUM broadcast(SUM own, uint lane) {
  return __builtin_astype(broadcast_word(as_uint(own), lane), SUM);
}

// A subgroup reads its left factors once: each lane those at its own k, or at every SHARERS-th.
INLINE void multiply(Sums* sums, __local const Four* a, __local const Four* b) {
  a += item_id() % SHARERS * (pitch_a / 4) + item_row();
  b += item_column();
  Four own[SUBTILE_M / 4];
#pragma unroll
  for (uint k = 0; k < TILE_K; ++k) {
    const uint lane = k % SHARERS;
    if (lane == 0) FOR_FEW(i, SUBTILE_M / 4, own[i] = a[k * (pitch_a / 4) + i * ITEMS_DOWN];)
    Four right[SUBTILE_N / 4];
    FOR_FEW(j, SUBTILE_N / 4, right[j] = b[k * (pitch_b / 4) + j * ITEMS_ACROSS];)
    FOR_FEW(i, SUBTILE_M / 4, {
      const Four left = (Four)(broadcast(own[i].x, lane), broadcast(own[i].y, lane),
                               broadcast(own[i].z, lane), broadcast(own[i].w, lane));
      FOR_FEW(j, SUBTILE_N / 4, add_to_block(sums, i, j, left, right[j]);)
    })
  }
}
#endif
