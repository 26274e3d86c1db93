// Binary search among keys of the type KEY. POSITION is a type that can count them.

// How many of the ascending keys are less than `key`, or with `or_equal` not greater.
POSITION count_before(__global const KEY* keys, POSITION length, KEY key, bool or_equal) {
  POSITION low = 0;
  while (length > 0) {
    const POSITION step = length >> 1;
    const KEY middle = keys[low + step];
    const bool before = or_equal ? !(key < middle) : middle < key;
    low += before ? step + 1 : 0;
    length = before ? length - step - 1 : step;
  }
  return low;
}
