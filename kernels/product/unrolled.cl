// Unrolled loops over private arrays, which stay in registers only if all their indices are
// constants. A compiler that unrolls nothing gets the turns written out. FOR_FEW has at most four.

#ifndef FOR_FEW
#ifdef UNROLLS_NOTHING
#define TURN(i, turn, count, statement) if (turn < (count)) { const uint i = turn; statement }
#define FOUR_TURNS(i, first, count, statement)                            \
  TURN(i, first, count, statement) TURN(i, first + 1, count, statement) \
  TURN(i, first + 2, count, statement) TURN(i, first + 3, count, statement)
#define FOR_FEW(i, count, statement) FOUR_TURNS(i, 0, count, statement)
#define FOR_MANY(i, count, statement)                                         \
  FOUR_TURNS(i, 0, count, statement) FOUR_TURNS(i, 4, count, statement)   \
  FOUR_TURNS(i, 8, count, statement) FOUR_TURNS(i, 12, count, statement) \
  if ((count) > 16) for (uint i = 16; i < (count); ++i) { statement }
#else
#define FOR_FEW(i, count, statement) _Pragma("unroll") for (uint i = 0; i < (count); ++i) { statement }
#define FOR_MANY FOR_FEW
#endif
#endif
