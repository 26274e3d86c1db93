#include "cc/codegen/expression_writer.h"

#include <algorithm>
#include <array>

#include "cc/base/error.h"
#include "cc/codegen/quotient.h"
#include "cc/codegen/spelling.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

std::string ElementKey(const Node* node, const Index& index, const std::string& guard) {
  return StrCat("element", node->id, '@', index.Key(), '?', guard);
}

std::string Zero(ir::DType dtype) { return StrCat("(", RegisterType(dtype), ")(0)"); }

int LaneOf(const Index& index, int width) { return (index.constant % width + width) % width; }

bool IsArgument(const Node* node) {
  const auto* input = node->As<ir::InputNode>();
  const bool on_host = input ? input->in_host_memory : node->As<ir::ConstantNode>() != nullptr;
  return on_host && node->size == 1 && ir::SizeOf(node->dtype) <= 8;
}

// TensorFlow sorts the operands of a sum or a product by their names. Kernels that differ only in
// that should have the same source, to share a program and a launch.
ir::Nodes InUsualOrder(const Node* node) {
  const auto outline = [](const Node* part) {
    std::array<int, 4> kinds = {};
    for (int& kind : kinds) {
      const auto* map = part->As<ir::MapNode>();
      kind = map ? -1 - static_cast<int>(map->op) : part->detail.index();
      if (part->operands.size() != 1 || (!map && !part->As<ir::ViewNode>())) break;
      part = part->operands[0];
    }
    return kinds;
  };
  ir::Nodes operands = node->operands;
  if ((node->Is(ir::MapOp::kAdd) || node->Is(ir::MapOp::kMul)) &&
      outline(operands[1]) < outline(operands[0]))
    std::swap(operands[0], operands[1]);
  return operands;
}

std::vector<std::string> PackedIntoWords(const std::vector<std::string>& lanes, ir::DType dtype) {
  const int size = ir::SizeOf(dtype);
  std::vector<std::string> words(lanes.size() * size / 4);
  for (size_t i = 0; i < lanes.size(); ++i) {
    std::string& word = words[i * size / 4];
    StrAppend(word, word.empty() ? "" : " | ", "(uint)(", StorageType(ir::UnsignedType(size)), ")(",
              lanes[i], ") << ", i * size % 4 * 8);
  }
  return words;
}

}  // namespace

template <typename Make>
std::string ExpressionWriter::Memoize(const std::string& key, Make make) {
  for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) {
    if (const auto entry = block->computed.find(key); entry != block->computed.end())
      return entry->second;
    if (loader_) break;
  }
  std::string name = make();
  return blocks_.back().computed[key] = std::move(name);
}

void ExpressionWriter::Add(Statement statement) {
  blocks_.back().statement.body.push_back(std::move(statement));
}

void ExpressionWriter::Close() {
  Statement closed = std::move(blocks_.back().statement);
  blocks_.pop_back();
  Add(std::move(closed));
}

void ExpressionWriter::Hoist(Statement statement) {
  blocks_.rbegin()[1].statement.body.push_back(std::move(statement));
}

std::string ExpressionWriter::NewName() { return StrCat("v", names_++); }

std::string ExpressionWriter::Let(const Type& type, const std::string& code) {
  return Memoize(StrCat(type, "=", code), [&] {
    const std::string name = NewName();
    Add(Definition{{type, name}, code});
    return name;
  });
}

std::string ExpressionWriter::Spell(const Index& index) {
  if (index.terms.empty() && index.constant == 0) return "0";
  return Memoize("index" + index.Key(), [&] {
    // What lanes and vectors bring in is spelled out. All else may depend on a shape.
    const auto number = [&](int64_t value, bool is_fixed) {
      return is_fixed ? StrCat(value) : kernel_.Size(value);
    };
    if (index.constant != 0) {
      const int64_t lane = index.constant > 0 && index.constant < lanes_ ? index.constant : 0;
      const std::string rest = Spell(index + -index.constant);
      return Let(kIndex, StrCat(rest, " + ", number(index.constant, lane != 0)));
    }
    // Atoms are numbered from the outermost loop inwards, so partial sums can leave a loop.
    Index head = index;
    const Index::Term last = head.terms.back();
    head.terms.pop_back();
    const std::string prefix = head.terms.empty() ? "" : Spell(head) + " + ";
    const std::string atom = SpellAtom(last.atom);
    if (last.coefficient == 1) return prefix.empty() ? atom : Let(kIndex, prefix + atom);
    return Let(kIndex,
               StrCat(prefix, atom, " * ", number(last.coefficient, last.coefficient == lanes_)));
  });
}

std::string ExpressionWriter::SpellAtom(int id) {
  const IndexSpace::Atom atom = space_.atom(id);
  if (atom.kind == IndexSpace::Atom::Kind::kVariable) return atom.name;
  return Memoize(StrCat("atom", id), [&] {
    const std::string numerator = Spell(atom.numerator);
    const std::string divisor = Memoize(StrCat("divisor", space_.QuotientOf(id)),
                                        [&] { return kernel_.Size(atom.divisor); });
    if (atom.kind == IndexSpace::Atom::Kind::kRemainder) {
      return Let(kIndex,
                 StrCat(numerator, " - ", SpellAtom(space_.QuotientOf(id)), " * ", divisor));
    }
    return Let(kIndex, kernel_.Quotient(numerator, divisor, atom.divisor));
  });
}

std::string ExpressionWriter::SpellBound(const Bound& bound) {
  return Memoize("bound" + bound.Key(), [&] {
    const std::string index = Spell(bound.index);
    if (!bound.low) return Let(kBool, StrCat(index, " < ", kernel_.Size(*bound.high)));
    const std::string low = kernel_.Size(*bound.low);
    if (!bound.high) return Let(kBool, StrCat(index, " >= ", low));
    return Let(kBool, StrCat("(uidx)(", index, " - ", low, ") < (uidx)",
                             kernel_.Size(*bound.high - *bound.low)));
  });
}

std::string ExpressionWriter::Both(const std::string& a, const std::string& b) {
  return a.empty() || b.empty() ? a + b : Let(kBool, StrCat(a, " & ", b));
}

std::string ExpressionWriter::Guard(const Position& position, const std::string& guard) {
  if (position.never) return "false";
  std::string all = guard;
  for (const Bound& bound : position.bounds) all = Both(all, SpellBound(bound));
  return all;
}

void ExpressionWriter::Define(const Node* node, const Index& index, const std::string& name) {
  blocks_.back().computed[ElementKey(kernel_.Resolve(node), index, "")] = name;
}

std::string ExpressionWriter::Element(const Node* node, const Index& index,
                                      const std::string& guard) {
  if (const auto only = only_.find(node); only != only_.end()) return only->second;
  if (const auto own = suppliers_.find(node); own != suppliers_.end())
    return own->second(index, guard);
  node = kernel_.Resolve(node);
  // The only element of a scalar is always there, as is that of the kernel's own head.
  if (node->size == 1 && (!guard.empty() || index.Key() != "0")) return Element(node, 0);
  const bool is_defined = (node->As<ir::ReduceNode>() || node->As<ir::ProductNode>() ||
                           node->As<ir::ConvolutionNode>()) &&
                          !kernel_.IsForeign(node);
  return Memoize(ElementKey(node, index, is_defined ? "" : guard), [&] {
    Ensure(!is_defined, "a kernel reads an element of its result that it doesn't compute");
    return Compute(node, index, guard);
  });
}

std::string ExpressionWriter::Compute(const Node* node, const Index& index,
                                      const std::string& guard) {
  const auto* constant = node->As<ir::ConstantNode>();
  if (constant && constant->is_literal) return SpellLiteral(node);
  const Type type = RegisterType(node->dtype);
  if (IsArgument(node)) return Let(type, FromBits(kernel_.ScalarBits(node), node->dtype));
  if (kernel_.IsForeign(node)) return Let(type, FromStorage(Load(node, index, guard), node->dtype));
  if (node->As<ir::IotaNode>()) {
    // The taps of a window are unrolled, so their numbers show in the source anyway.
    const auto* reduce = kernel_.group().HeadAs<ir::ReduceNode>();
    const bool is_tap =
        reduce && reduce->is_window && node->size == reduce->length && index.terms.empty();
    return Let(type, is_tap ? StrCat(index.constant) : Spell(index));
  }
  if (node->As<ir::ConcatNode>()) return Concat(node, index, guard);
  if (node->As<ir::GatherNode>()) return Gather(node, index, guard);
  if (const auto* view = node->As<ir::ViewNode>()) {
    const std::string fill = node->operands.size() > 1 ? Element(node->operands[1], 0) : "";
    return Within(node->operands[0], space_.InSource(*view, index), guard, fill);
  }
  std::vector<std::string> operands;
  for (const Node* operand : InUsualOrder(node)) operands.push_back(Element(operand, index, guard));
  const auto* map = node->As<ir::MapNode>();
  if (!map) return operands[0];  // A copy.
  if (!map->file.empty()) kernel_.Include(map->file, node->operands[0]->dtype);
  const bool divides = map->op == ir::MapOp::kDiv && node->dtype == ir::DType::kFloat32;
  return Let(type, divides ? SpellQuotient(kernel_, node, operands) : SpellMap(node, operands));
}

std::string ExpressionWriter::Within(const Node* node, const Position& position,
                                     const std::string& guard, const std::string& otherwise) {
  if (position.never) return otherwise;
  const std::string inside = Guard(position, "");
  const std::string value = Element(node, position.index, Both(guard, inside));
  if (inside.empty()) return value;
  return Let(RegisterType(node->dtype), SpellChoice(inside, value, otherwise, node->dtype));
}

// Choosing among stored pieces' addresses takes one load, and no choice for each element.
std::string ExpressionWriter::Concat(const Node* node, const Index& index,
                                     const std::string& guard) {
  if (int width = loader_ ? 0 : WidthOfStoredPieces(node)) {
    if (!index.StepsBy(width) || index.terms.empty()) width = 1;
    const int lane = LaneOf(index, width);
    const std::string bits =
        LoadLane(node, AddressInPieces(node, index + -lane), "0", width, lane, guard);
    return Let(RegisterType(node->dtype), FromStorage(bits, node->dtype));
  }
  std::string value = Zero(node->dtype);
  for (const auto& [piece, position] : Pieces(node, index))
    value = Within(piece, position, guard, value);
  return value;
}

std::string ExpressionWriter::Gather(const Node* node, const Index& index,
                                     const std::string& guard) {
  const int64_t columns = node->As<ir::GatherNode>()->columns;
  const int64_t rows = node->operands[0]->size / columns;
  const std::string row = Element(node->operands[1], space_.Divide(index, columns), guard);
  const std::string inside = Memoize(StrCat("row", row, '<', node->id), [&] {
    const char* type = node->operands[1]->dtype == ir::DType::kInt64 ? "(ulong)" : "(uidx)";
    return Let(kBool, StrCat(type, row, " < (uidx)", kernel_.Size(rows)));
  });
  const Index source =
      space_.Variable(Let(kIndex, StrCat(inside, " ? ", row, " : 0")), rows) * columns +
      space_.Remainder(index, columns);
  // One guard serves a whole vector, where a select would take each of its elements.
  if (loads_words_ && kernel_.IsForeign(kernel_.Resolve(node->operands[0])) &&
      node->operands[0]->size > 1)
    return Element(node->operands[0], source, Both(guard, inside));
  const std::string value = Element(node->operands[0], source, guard);
  return Let(RegisterType(node->dtype), SpellChoice(inside, value, Zero(node->dtype), node->dtype));
}

int ExpressionWriter::VectorWidth(const Node* node, int count) const {
  const int width = std::min(count, ir::kVectorAlignment / ir::SizeOf(node->dtype));
  const bool possible =
      !ir::IsComplex(node->dtype) && kernel_.graph().IsAligned(node) && node->size % width == 0;
  return possible ? width : 1;
}

// NVIDIA's compiler cuts any vector into pieces of four elements.
bool ExpressionWriter::TravelsAsWords(const Node* node, int width) const {
  return kernel_.target().is_gpu() && width > 4 && ir::SizeOf(node->dtype) < 4;
}

std::string ExpressionWriter::Load(const Node* node, const Index& index, const std::string& guard) {
  int width = VectorWidth(node, lanes_);
  for (int count = lanes_ / 2; loads_words_ && count > 1; count /= 2) {
    if (width == 1 || !index.StepsBy(width)) width = VectorWidth(node, count);
  }
  if (!index.StepsBy(width) || index.terms.empty()) width = 1;
  const int lane = LaneOf(index, width);
  const std::string tensor = kernel_.Tensor(node);
  return LoadLane(node, tensor, Spell(index + -lane), width, lane, guard);
}

std::string ExpressionWriter::LoadLane(const Node* node, const std::string& pointer,
                                       const std::string& offset, int width, int lane,
                                       const std::string& guard) {
  const int size = ir::SizeOf(node->dtype);
  const int words =
      (loads_words_ && size < 4) || TravelsAsWords(node, width) ? width * size / 4 : 0;
  const Type type = words ? Type{"uint"}.Vector(words) : StorageType(node->dtype).Vector(width);
  std::string load =
      Dereference(type.Pointer(Type::Space::kGlobal, /*writes=*/false), pointer, offset);
  if (!guard.empty()) load = StrCat(guard, " ? ", load, " : (", type, ")(0)");
  const std::string loaded =
      Memoize("load" + load, [&] { return loader_ ? loader_(type, load) : Let(type, load); });
  if (words) {
    const std::string word = words > 1 ? StrCat(loaded, ".s", lane * size / 4) : loaded;
    return StrCat("(", StorageType(node->dtype), ")(", word, " >> ", lane * size % 4 * 8, ")");
  }
  return width == 1 ? loaded : StrCat(loaded, ".s", "0123456789abcdef"[lane]);
}

std::string ExpressionWriter::Changes(const Node* node, const Index& index, int count,
                                      const std::string& guard) {
  const FusedGraph& graph = kernel_.graph();
  const Node* choice = node->As<ir::CopyNode>() ? node->operands[0] : node;
  if (!choice->Is(ir::MapOp::kSelect) || kernel_.IsForeign(choice) ||
      ir::UnderViews(choice->operands[1])->size > 1 || !kernel_.IsForeign(choice->operands[2]) ||
      !(graph.HomeOf(node) == graph.HomeOf(choice->operands[2]))) {
    return "";
  }
  std::vector<std::string> conditions;
  for (int i = 0; i < count; ++i)
    conditions.push_back(Element(choice->operands[0], index + i, guard));
  return Let(kBool, StrJoin(conditions, " | "));
}

void ExpressionWriter::Store(const ir::Nodes& nodes, const Index& index, int count,
                             const std::string& guard) {
  Statements stores;
  for (const Node* node : nodes) {
    // Storing rounds anyway.
    const bool narrows = ir::IsHalf(node->dtype) && node->Is(ir::MapOp::kCast) &&
                         node->operands[0]->dtype == ir::DType::kFloat32;
    const int width = VectorWidth(node, count);
    for (int first = 0; first < count; first += width) {
      const std::string own_guard = Both(guard, Changes(node, index + first, width, guard));
      std::vector<std::string> lanes;
      for (int lane = first; lane < first + width; ++lane) {
        lanes.push_back(ToStorage(
            Element(narrows ? node->operands[0] : node, index + lane, own_guard), node->dtype));
      }
      Type type = StorageType(node->dtype).Vector(width);
      if (TravelsAsWords(node, width)) {
        lanes = PackedIntoWords(lanes, node->dtype);
        type = Type{"uint"}.Vector(lanes.size());
      }
      const std::string tensor = kernel_.Tensor(node, /*written=*/true);
      stores.push_back(OnlyIf(
          own_guard,
          Assignment{Dereference(type.Pointer(Type::Space::kGlobal), tensor, Spell(index + first)),
                     StrCat("(", type, ")(", StrJoin(lanes, ", "), ")")}));
    }
  }
  for (Statement& store : stores) Add(std::move(store));
}

}  // namespace tf_opencl::compiler
