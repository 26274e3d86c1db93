// Householder reflectors, H = I - tau v v^H, where the first element of v is 1.

#include "linalg/group.cl"

typedef struct {
  T tau;
  REAL beta;
  T scale;  // Turns the rest of x into the rest of v.
} Reflector;

// The H that maps x to (beta, 0, 0, ...) with a real beta. `head` is x[0], and `tail` the sum of
// the other elements' squares. As on the CPU, beta and x[0] have opposite signs, except that H is
// the identity where what there is to eliminate has a square of at most `negligible`.
INLINE Reflector make_reflector(T head, REAL tail, REAL negligible) {
  const REAL re = real_part(head), im = imaginary_part(head);
  if (tail <= negligible && im * im <= negligible) return (Reflector){(T)0, re, (T)0};
  const REAL norm = sqrt(re * re + im * im + tail), beta = re >= 0 ? -norm : norm;
  const T shifted = head - from_real(beta);
  Reflector h = {conjugate(shifted) / -beta, beta, over(from_real(1), shifted)};
#if !IS_COMPLEX
  // H is orthogonal if tau |v|^2 is 2. A step of Newton's takes the roundings above out of that.
  h.tau = fma(fma(-h.tau, tail * h.scale * h.scale, 2 - h.tau), h.tau / 2, h.tau);
#endif
  return h;
}

// The multiple of v that H takes from y, given y[0] and the sum of conj(x) y over the rest.
INLINE T multiple_of_v(Reflector h, T head, T tail) {
  return times(h.tau, head + times(conjugate(h.scale), tail));
}

// For a matrix whose largest element is near 1. It is far above the numbers that lose digits.
#define NEGLIGIBLE_IF_SCALED (EPSILON * EPSILON * EPSILON * EPSILON)
