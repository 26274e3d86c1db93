// The secular equation 1 + sum(z[i]^2 / (p[i] - x)) = 0, whose roots are the eigenvalues of
// diag(p) + z z^T. The poles p are d for eigenvalues, and the squares of d if IS_SVD. They ascend,
// and a root lies above each. A root is kept as (d of the nearest pole, its distance from that), so
// that its distance from every pole is accurate.

INLINE REAL gap(REAL d, REAL other) { return IS_SVD ? (d - other) * (d + other) : d - other; }

// The pole of `d` less the root.
INLINE REAL distance_to(REAL d, REAL2 root) { return gap(d, root.x) - root.y; }
