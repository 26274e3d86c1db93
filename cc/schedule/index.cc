#include "cc/schedule/index.h"

#include <algorithm>
#include <numeric>

#include "cc/base/strings.h"

namespace tf_opencl::compiler {
namespace {

using Kind = IndexSpace::Atom::Kind;

int64_t FloorDiv(int64_t n, int64_t divisor) { return n / divisor - (n % divisor < 0); }

// index = whole * divisor + rest, where `whole` has each term that divides evenly.
std::pair<Index, Index> Split(const Index& index, int64_t divisor) {
  Index whole(FloorDiv(index.constant, divisor));
  Index rest(index.constant - whole.constant * divisor);
  for (const Index::Term& term : index.terms) {
    if (term.coefficient % divisor == 0) {
      whole.terms.push_back({term.atom, term.coefficient / divisor});
    } else {
      rest.terms.push_back(term);
    }
  }
  return {whole, rest};
}

Index AtomIndex(int atom) {
  Index index;
  index.terms.push_back({atom, 1});
  return index;
}

}  // namespace

std::string Index::Key() const {
  std::string key = StrCat(constant);
  for (const Term& term : terms) StrAppend(key, '+', term.coefficient, '*', term.atom);
  return key;
}

bool Index::StepsBy(int64_t factor) const {
  return std::all_of(terms.begin(), terms.end(),
                     [&](const Term& term) { return term.coefficient % factor == 0; });
}

std::string Bound::Key() const {
  return StrCat(index.Key(), low ? StrCat('>', *low) : "", high ? StrCat('<', *high) : "", ';');
}

Index operator+(const Index& a, const Index& b) {
  Index sum = a;
  sum.constant += b.constant;
  for (const Index::Term& term : b.terms) {
    const auto place = std::find_if(sum.terms.begin(), sum.terms.end(),
                                    [&](const Index::Term& own) { return own.atom >= term.atom; });
    if (place == sum.terms.end() || place->atom != term.atom) {
      sum.terms.insert(place, term);
    } else if ((place->coefficient += term.coefficient) == 0) {
      sum.terms.erase(place);
    }
  }
  return sum;
}

Index operator*(const Index& a, int64_t factor) {
  if (factor == 0) return 0;
  Index product = a;
  product.constant *= factor;
  for (Index::Term& term : product.terms) term.coefficient *= factor;
  return product;
}

Index IndexSpace::Variable(const std::string& name, int64_t count) {
  return count <= 1 ? Index() : Intern({Kind::kVariable, name, 0, 0, count - 1});
}

Index IndexSpace::Divide(const Index& index, int64_t divisor) {
  if (const auto quotient = DivideExactly(index, divisor)) return *quotient;
  if (const int64_t factor = UsefulFactor(index, divisor); factor > 1) {
    return Divide(Divide(index, factor), divisor / factor);
  }
  auto [whole, rest] = Split(index, divisor);
  // The device divides without a sign, so a part that may be negative can't go alone.
  if (Range(rest).first < 0) std::tie(whole, rest) = std::pair(Index(), index);
  const int64_t max = std::max<int64_t>(Range(rest).second, 0) / divisor;
  return whole + Intern({Kind::kQuotient, "", rest, divisor, max});
}

Index IndexSpace::Remainder(const Index& index, int64_t divisor) {
  if (const auto quotient = DivideExactly(index, divisor)) return index + *quotient * -divisor;
  if (const int64_t factor = UsefulFactor(index, divisor); factor > 1) {
    return Remainder(Divide(index, factor), divisor / factor) * factor + Remainder(index, factor);
  }
  const Index rest = Split(index, divisor).second;
  return Intern({Kind::kRemainder, "", Range(rest).first < 0 ? index : rest, divisor, divisor - 1});
}

void IndexSpace::Restrict(Position& position, const Index& index, int64_t low, int64_t high) const {
  const auto [min, max] = Range(index);
  if (max < low || min >= high) position.never = true;
  if (position.never || (min >= low && max < high)) return;

  // Dividing out a common step lets the lanes of a vector arrive at the same bound.
  int64_t step = 0;
  for (const Index::Term& term : index.terms) step = std::gcd(step, term.coefficient);
  Bound bound{Split(index + -index.constant, step).first, {}, {}};
  if (min < low) bound.low = -FloorDiv(index.constant - low, step);
  if (max >= high) bound.high = -FloorDiv(index.constant - high, step);
  position.bounds.push_back(std::move(bound));
}

Position IndexSpace::InSource(const ir::ViewNode& view, const Index& index) {
  Position position{view.offset};
  Index rest = index;
  for (size_t i = view.axes.size(); i-- > 0;) {
    const ir::ViewNode::Axis& axis = view.axes[i];
    const Index coordinate = i ? Remainder(rest, axis.size) : rest;
    position.index = position.index + coordinate * axis.stride;
    if (axis.padded()) Restrict(position, coordinate, axis.low, axis.high);
    if (i) rest = Divide(rest, axis.size);
  }
  position.index = Recombine(position.index);
  return position;
}

int IndexSpace::QuotientOf(int remainder) {
  Atom quotient = atoms_[remainder];
  quotient.kind = Kind::kQuotient;
  quotient.max = std::max<int64_t>(Range(quotient.numerator).second, 0) / quotient.divisor;
  return Intern(std::move(quotient)).terms[0].atom;
}

std::pair<int64_t, int64_t> IndexSpace::Range(const Index& index) const {
  int64_t min = index.constant, max = index.constant;
  for (const Index::Term& term : index.terms) {
    (term.coefficient < 0 ? min : max) += term.coefficient * atoms_[term.atom].max;
  }
  return {min, max};
}

std::optional<Index> IndexSpace::DivideExactly(const Index& index, int64_t divisor) const {
  const auto [whole, rest] = Split(index, divisor);
  const auto [min, max] = Range(rest);
  if (FloorDiv(min, divisor) != FloorDiv(max, divisor)) return std::nullopt;
  return whole + FloorDiv(min, divisor);
}

// The largest proper factor of `divisor` that divides `index` without a new atom, else 1.
int64_t IndexSpace::UsefulFactor(const Index& index, int64_t divisor) const {
  int64_t best = 1;
  for (const Index::Term& term : index.terms) {
    const int64_t factor = std::gcd(divisor, term.coefficient);
    if (factor > best && factor < divisor && DivideExactly(index, factor)) best = factor;
  }
  return best;
}

// Turns x / d * d + x % d back into x.
Index IndexSpace::Recombine(Index index) {
  for (const Index::Term& term : index.terms) {
    if (atoms_[term.atom].kind != Kind::kRemainder) continue;
    const int quotient = QuotientOf(term.atom);
    const Atom& remainder = atoms_[term.atom];
    for (const Index::Term& other : index.terms) {
      if (other.atom != quotient || other.coefficient != term.coefficient * remainder.divisor)
        continue;
      const Index parts = AtomIndex(quotient) * remainder.divisor + AtomIndex(term.atom);
      return Recombine(index + (remainder.numerator + parts * -1) * term.coefficient);
    }
  }
  return index;
}

Index IndexSpace::Intern(Atom atom) {
  const std::string key = StrCat(static_cast<int>(atom.kind), atom.name, ':', atom.numerator.Key(),
                                 '/', atom.divisor, '<', atom.max);
  const auto [entry, is_new] = by_key_.try_emplace(key, static_cast<int>(atoms_.size()));
  if (is_new) atoms_.push_back(std::move(atom));
  return AtomIndex(entry->second);
}

}  // namespace tf_opencl::compiler
