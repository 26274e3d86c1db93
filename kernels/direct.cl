// Runs one job. SLAB_PARAMETERS has a slab for each tensor, each followed by a comma.

#define ADDRESS(i) (s##i + p.wide[i])

__kernel KERNEL_ATTRIBUTES __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void ENTRY(
    SLAB_PARAMETERS const Params p) {
  DECLARE_SHARED
  CALL_BODY(get_group_id(0));
}
