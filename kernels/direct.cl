// Runs one job. A long job comes in several launches, each of which is told how many work-groups
// went before it.

__kernel KERNEL_ATTRIBUTES __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void ENTRY(
    SLAB_PARAMETERS const Params p, ulong skipped) {
  DECLARE_SHARED
  CALL_BODY(skipped + get_group_id(0));
}
