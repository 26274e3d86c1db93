// Each item writes one element. No two have the same position.
void overwrite(long item, __global const POSITION* positions, __global const T* elements,
               __global T* target) {
  target[positions[item]] = elements[item];
}
