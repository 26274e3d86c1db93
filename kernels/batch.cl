// Runs many jobs of one body in a single launch, such as the updates of all variables.
//
// Each work-group looks up its job and that job's Params in a table. OpenCL 1.2 can't store
// pointers, so the slabs come as arguments, and the top byte of a tensor's offset picks one.

#define SLAB_PARAMETERS                                                             \
  __global char *s0, __global char *s1, __global char *s2, __global char *s3,       \
      __global char *s4, __global char *s5, __global char *s6, __global char *s7,   \
      __global char *s8, __global char *s9, __global char *s10, __global char *s11, \
      __global char *s12, __global char *s13, __global char *s14, __global char *s15
#define SLAB_ARGUMENTS s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, s12, s13, s14, s15

INLINE __global char* pick_slab(uint i, SLAB_PARAMETERS) {
  if (i < 4) return i < 2 ? (i == 0 ? s0 : s1) : (i == 2 ? s2 : s3);
  if (i < 8) return i < 6 ? (i == 4 ? s4 : s5) : (i == 6 ? s6 : s7);
  if (i < 12) return i < 10 ? (i == 8 ? s8 : s9) : (i == 10 ? s10 : s11);
  return i < 14 ? (i == 12 ? s12 : s13) : (i == 14 ? s14 : s15);
}

#define ADDRESS(i) (pick_slab(p.wide[i] >> 56, SLAB_ARGUMENTS) + (p.wide[i] << 8 >> 8))

typedef struct {
  ulong first_group;
  Params params;
} Job;

__kernel KERNEL_ATTRIBUTES __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void ENTRY(
    SLAB_PARAMETERS, __global const char* table, ulong jobs_at, ulong owners_at, ulong skipped) {
  DECLARE_SHARED
  const ulong group = skipped + get_group_id(0);
  const ushort owner = ((__global const ushort*)(table + owners_at))[group];
  __global const Job* job = (__global const Job*)(table + jobs_at) + owner;
  const Params p = job->params;
  CALL_BODY(group - job->first_group);
}
