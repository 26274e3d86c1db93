// Writes, for each work-item and each distance, the local id that reaches it from that far below.

DEFINE_SHUFFLE(shuffle_id, uint)

INLINE void probe_subgroups(long item, __global uint* sources, __local void* scratch) {
  for (uint distance = 0; distance < SUBGROUP_SIZE; ++distance) {
    sources[distance * GROUP_SIZE + item_id()] = shuffle_id(item_id(), MASK_BELOW(distance));
  }
}
