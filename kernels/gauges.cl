// What an unknown GPU is timed with (see cc/executor/gauges.h). One kernel serves all gauges.
//
// Each work-item keeps the vectors that EACH_SUM lists, multiplies and adds to every one of them
// `steps` times, and then rewrites its own 16 bytes of `data`. So without steps it measures memory
// or a launch, and with many, arithmetic. Sums that don't fit the registers slow that several times.

#define START(n) float8 sum##n = (float8)(0, 1, 2, 3, 4, 5, 6, 7) + (seed + 8 * n);
#define STEP(n) sum##n = sum##n * factor + factor;
#define ADD(n) total += sum##n;

__kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void gauge(
    __global char* slab, ulong offset, uint steps, float factor) {
  __global uint4* data = (__global uint4*)(slab + offset) + get_global_id(0);
  uint4 change = 1;
  if (steps > 0) {
    const float seed = get_local_id(0);
    EACH_SUM(START)
    for (uint step = 0; step < steps; ++step) {
      EACH_SUM(STEP)
    }
    float8 total = 0;
    EACH_SUM(ADD)
    change = as_uint4(total.lo + total.hi);
  }
  *data += change;
}
