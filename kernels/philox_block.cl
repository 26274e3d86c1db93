// The Philox 4x32-10 generator of Salmon et al. (2011). A block of four random words is a pure
// function of a key and a counter, so each work-item computes just the blocks that it needs.

#ifndef PHILOX_BLOCK
#define PHILOX_BLOCK

// The block at a 128-bit counter plus `offset`.
uint4 philox_block(ulong key, ulong counter_low, ulong counter_high, ulong offset) {
  const ulong low = counter_low + offset;
  const ulong high = counter_high + (low < offset);
  uint a = (uint)low, b = (uint)(low >> 32), c = (uint)high, d = (uint)(high >> 32);
  uint key0 = (uint)key, key1 = (uint)(key >> 32);
#pragma unroll
  for (int i = 0; i < 10; ++i) {
    const uint2 first = wide_product(a, 0xD2511F53u), second = wide_product(c, 0xCD9E8D57u);
    a = second.y ^ b ^ key0;
    b = second.x;
    c = first.y ^ d ^ key1;
    d = first.x;
    key0 += 0x9E3779B9u;
    key1 += 0xBB67AE85u;
  }
  return (uint4)(a, b, c, d);
}

uint2 philox_pair(uint4 block, int which) { return which == 0 ? block.xy : block.zw; }

uint philox_lane(uint4 block, int lane) {
  const uint2 pair = philox_pair(block, lane >> 1);
  return lane & 1 ? pair.y : pair.x;
}

#endif
