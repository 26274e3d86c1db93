// Symbolic positions. A chain of views is a chain of divisions and remainders; knowing the range
// of each variable, most of them cancel.

#ifndef TF_OPENCL_CC_SCHEDULE_INDEX_H_
#define TF_OPENCL_CC_SCHEDULE_INDEX_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cc/ir/node.h"

namespace tf_opencl::compiler {

// constant + the sum of coefficient * atom.
struct Index {
  struct Term {
    int atom;
    int64_t coefficient;
  };

  Index(int64_t constant = 0) : constant(constant) {}
  std::string Key() const;
  // Whether every coefficient is a multiple of `factor`.
  bool StepsBy(int64_t factor) const;

  std::vector<Term> terms;  // Sorted by atom.
  int64_t constant;
};

Index operator+(const Index& a, const Index& b);
Index operator*(const Index& a, int64_t factor);

// low <= index < high, where the index has no constant. A side that always holds is absent.
struct Bound {
  Index index;
  std::optional<int64_t> low, high;

  std::string Key() const;
};

// A place in a node, which exists only where all the bounds hold.
struct Position {
  Index index;
  std::vector<Bound> bounds = {};
  bool never = false;  // Some bound can't hold.
};

class IndexSpace {
 public:
  // Lies in [0, max].
  struct Atom {
    enum class Kind { kVariable, kQuotient, kRemainder } kind;
    std::string name;
    Index numerator;
    int64_t divisor;
    int64_t max;
  };

  // A variable of the kernel that lies in [0, count) wherever its value matters.
  Index Variable(const std::string& name, int64_t count);
  // These take an index that is not negative wherever its value matters.
  Index Divide(const Index& index, int64_t divisor);
  Index Remainder(const Index& index, int64_t divisor);
  // Adds low <= index < high to the position's bounds.
  void Restrict(Position& position, const Index& index, int64_t low, int64_t high) const;

  // Where element `index` of a view lies in its source.
  Position InSource(const ir::ViewNode& view, const Index& index);

  const Atom& atom(int id) const { return atoms_[id]; }
  // The atom for the quotient that goes with a remainder.
  int QuotientOf(int remainder);

 private:
  std::pair<int64_t, int64_t> Range(const Index& index) const;
  std::optional<Index> DivideExactly(const Index& index, int64_t divisor) const;
  int64_t UsefulFactor(const Index& index, int64_t divisor) const;
  Index Recombine(Index index);
  Index Intern(Atom atom);

  std::vector<Atom> atoms_;
  std::map<std::string, int> by_key_;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_INDEX_H_
