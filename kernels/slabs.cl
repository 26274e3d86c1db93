// Finds a tensor among a launch's arguments. SLAB_PARAMETERS has a slab for each tensor, and then
// the COMMON_SLABS, each followed by a comma.

// A slab that holds several tensors is passed once, and a bit in the top byte of their offsets
// picks it. As a function, this takes no branches.
INLINE __global char* pick_common(ulong offset, int number, __global char* common,
                                  __global char* otherwise) {
  return (uint)(offset >> 32) & 1u << (23 + number) ? common : otherwise;
}
#define PICK_COMMON(i, number, otherwise) pick_common(p.wide[i], number, common##number, otherwise)
#define OF_TWO(i) PICK_COMMON(i, 2, PICK_COMMON(i, 1, s##i))
#if COMMON_SLABS == 4
#define ADDRESS(i) (PICK_COMMON(i, 4, PICK_COMMON(i, 3, OF_TWO(i))) + (p.wide[i] << 8 >> 8))
#elif COMMON_SLABS == 2
#define ADDRESS(i) (OF_TWO(i) + (p.wide[i] << 8 >> 8))
#else
#define ADDRESS(i) (s##i + p.wide[i])
#endif
