// Runs one job. SLAB_PARAMETERS has a slab for each tensor, each followed by a comma. A long job
// comes in several launches, each of which is told how many work-groups went before it.

#if HAS_COMMON_SLABS
// A slab that holds several tensors is passed once, and the top byte of their offsets picks it.
#define SLAB(own, pick) (pick == 0 ? own : pick == 1 ? common1 : common2)
#define ADDRESS(i) (SLAB(s##i, p.wide[i] >> 56) + (p.wide[i] << 8 >> 8))
#else
#define ADDRESS(i) (s##i + p.wide[i])
#endif

__kernel KERNEL_ATTRIBUTES __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void ENTRY(
    SLAB_PARAMETERS const Params p, ulong skipped) {
  DECLARE_SHARED
  CALL_BODY(skipped + get_group_id(0));
}
