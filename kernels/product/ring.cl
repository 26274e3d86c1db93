// What the two products on NVIDIA's units share: the stages of their ring in local memory, and how
// the epilogue's sums come back from there.
//
// Parameters: STORE_ROWS, STORE_WIDTH, TILE_M, TILE_N

#define STAGE_BYTES ((TILE_M + TILE_N) * LINE_BYTES)
#define B_BYTE (TILE_M * LINE_BYTES)

// Declares the sums for one call of the epilogue. `place` is the address of the one that is `down`
// of its rows and `across` columns on.
#define READ_SUMS(sums, place)                                     \
  float sums[STORE_ROWS * STORE_WIDTH];                            \
  _Pragma("unroll") for (uint i = 0; i < STORE_ROWS * STORE_WIDTH; \
                         i += STORE_WIDTH == 1 ? 1 : 4) {          \
    const uint down = i / STORE_WIDTH, across = i % STORE_WIDTH;   \
    if (STORE_WIDTH == 1) {                                        \
      sums[i] = *(place);                                          \
    } else {                                                       \
      vstore4(*(__local const float4*)(place), 0, sums + i);       \
    }                                                              \
  }
