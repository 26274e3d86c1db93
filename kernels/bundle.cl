// Runs a few JOBS of one body, which come as an argument. batch.cl takes any number, but its table
// costs a short kernel two trips to memory.

typedef struct {
  struct {
    ulong first_group;
    Params params;
  } jobs[JOBS];
} Bundle;

// Fields are chosen by value. With an index, a compiler would copy the bundle to memory. TAKE_WORDS
// takes those in which the jobs differ, and FIX_SIZES spells out some of the others.
#define TAKE(own, field)                          \
  {                                               \
    const ulong offered = bundle.jobs[job].field; \
    own = has_begun ? offered : own;              \
  }
#define TAKE_WORD(i) TAKE(p.word[i], params.word[i])

__kernel KERNEL_ATTRIBUTES __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void ENTRY(
    SLAB_PARAMETERS const Bundle bundle, ulong skipped) {
  DECLARE_SHARED
  const ulong group = skipped + get_group_id(0);
  ulong first_group = 0;
  Params p = bundle.jobs[0].params;
#pragma unroll
  for (int job = 1; job < JOBS; ++job) {
    const bool has_begun = group >= bundle.jobs[job].first_group;
    TAKE(first_group, first_group)
#pragma unroll
    for (int i = 0; i < sizeof p.wide / sizeof(ulong); ++i) TAKE(p.wide[i], params.wide[i])
    TAKE_WORDS
  }
  FIX_SIZES
  CALL_BODY(group - first_group);
}
