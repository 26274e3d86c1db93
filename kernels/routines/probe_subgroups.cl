// Writes, for each work-item and each distance, the local id that reaches it from that far below.

INLINE void probe_subgroups(long item, __global uint* sources, __local void* scratch) {
  for (uint distance = 0; distance < SUBGROUP_SIZE; ++distance) {
    sources[distance * GROUP_SIZE + item_id()] = SHUFFLE(uint)(item_id(), MASK_BELOW(distance));
  }
}
