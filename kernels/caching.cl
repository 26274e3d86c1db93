// Hints for the caches. They do nothing unless the target's file in vendor/ has defined them.

// Asks for a line of global memory that will soon be read.
#ifndef prefetch_line
#define prefetch_line(pointer)
#endif

// Loads a uint, uint2 or uint4 that should be the first to leave the cache again. Weights would
// otherwise drive out everything else, the kernels' own code included.
#ifndef load_once
#define load_once(Type, pointer) (*(__global const Type*)(pointer))
#endif
