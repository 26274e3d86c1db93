// The positions of a mask's true elements. A work-group takes a block of the mask, and `sums` says
// how many are true up to the end of each. A lane looks at RUN neighbouring elements at a time.
// What the lanes find is gathered in local memory, so that it leaves in one piece.

#include "routines/group_scan.cl"
#include "routines/registers.cl"

#define TILE (GROUP_SIZE * RUN)

INLINE void list_true(long item, __global const uchar* mask, __global const COUNT* sums,
                      __global POSITION* positions, long length, long block_length, long count,
                      __local void* scratch) {
  __local uint* slots = (__local uint*)scratch;
  __local ushort* found = (__local ushort*)(slots + SCAN_SLOTS);
  const long end = min(length, (item + 1) * block_length);
  // A lone block has no sums. Given a choice by `item > 0` here, llvmpipe takes the wrong side.
  long out = sums ? sums[max(item - 1, 0L)] * min(item, 1L) : 0;
  for (long begin = item * block_length; begin < end; begin += TILE) {
    const int left = (int)(end - begin) - LANE * RUN;
    uint hits = 0, all = 0;
    UNROLLED for (int i = 0; i < RUN; ++i) {
      if (i < left) hits |= (uint)(mask[begin + LANE * RUN + i] != 0) << i;
    }
    uint place = count_across_group(popcount(hits), &all, slots);
    UNROLLED for (int i = 0; i < RUN; ++i) {
      if (hits >> i & 1) found[place++] = LANE * RUN + i;
    }
    sync_local();
    const int listed = min((long)all, count - out);
    for (int i = LANE; i < listed; i += GROUP_SIZE) positions[out + i] = begin + found[i];
    out += listed;
  }
}
