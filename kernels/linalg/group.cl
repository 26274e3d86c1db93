// What the work-items of a group, its lanes, do together. A routine lays out its scratch as a
// struct, of which FITS_SCRATCH checks that the op has asked for enough.

#include "linalg/scalar.cl"

#define LANE ((int)item_id())
#define FOR_LANE(i, begin, end) for (idx i = (begin) + LANE; i < (end); i += GROUP_SIZE)
// Loops of a constant length. Arrays that only such loops index can live in registers. A lone
// work-item runs on a CPU, whose compiler makes better vectors of a loop, and sooner. There
// FOR_STEP, which is for outer loops, stays a loop.
#define UNROLLED(i, begin, end) _Pragma("unroll") for (int i = (begin); i < (end); ++i)
#if GROUP_SIZE > 1
#define FOR_EACH UNROLLED
#define FOR_STEP UNROLLED
#else
#define FOR_EACH(i, begin, end) for (int i = (begin); i < (end); ++i)
#define FOR_STEP(i, begin, end) _Pragma("unroll 1") FOR_EACH(i, begin, end)
#endif
#define FITS_SCRATCH(Type) typedef char Type##Fits[sizeof(Type) <= SCRATCH_BYTES ? 1 : -1]

INLINE void sync_lanes(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

// Ends a routine in which only some groups meet some barriers. Without it, PoCL 3.1 gives all lanes
// the first one's way through the branches behind the last barrier.
#define leave_together sync_lanes
