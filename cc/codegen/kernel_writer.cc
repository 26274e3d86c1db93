#include "cc/codegen/kernel_writer.h"

#include <algorithm>
#include <iterator>

#include "cc/base/arithmetic.h"
#include "cc/base/error.h"
#include "cc/codegen/kernel_sources.h"
#include "cc/ir/element.h"
#include "cc/ir/graph.h"
#include "cc/target/forms.h"

namespace tf_opencl::compiler {
namespace {

// Leaves room for the sums that padding and partly filled work-groups produce.
constexpr int64_t kMaxNarrowSize = int64_t{1} << 30;

void Append(Statements& statements, Statements more) {
  std::move(more.begin(), more.end(), std::back_inserter(statements));
}

template <typename T>
void AppendBytes(std::string& bytes, const std::vector<T>& values) {
  for (const T& value : values) bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// A chip that has proven to multiply bfloat16 by PTX's instructions can round to it by one of them.
std::string_view Conversions(const Target& target) {
  const bool has_instruction = target.ProvenLocalBytes(MmaForm(), ir::DType::kBfloat16) > 0;
  return has_instruction ? KernelSource("vendor/nvidia_bfloat16.cl") : "";
}

}  // namespace

KernelWriter::KernelWriter(const FusedGraph& graph, const Group& group, const Target& target)
    : graph_(graph), group_(group), target_(target), wide_(group.size > kMaxNarrowSize) {
  for (const ir::Node* member : group.members) {
    if (!graph.anchors.Contains(member)) continue;
    wide_ |= graph.anchors.ExpressionOf(member).max_size > kMaxNarrowSize;
  }
  if (const auto* chain = group.HeadAs<ir::ChainNode>())
    wide_ |= chain->outer[0].weights->size > kMaxNarrowSize;
  if (const auto* stream = group.HeadAs<ir::StreamNode>()) {
    for (const ir::Node* node : ir::Ancestors({stream->formula}))
      wide_ |= node->size > kMaxNarrowSize;
  }
}

const ir::Node* KernelWriter::Resolve(const ir::Node* node) const {
  const auto* placeholder = node->As<ir::PlaceholderNode>();
  return placeholder && placeholder->is_operand ? group_.head->operands[placeholder->number] : node;
}

std::string KernelWriter::Tensor(const ir::Node* node, bool written) {
  const Home home = graph_.HomeOf(node);
  size_t i = 0;
  while (i < tensors_.size() && !(tensors_[i].home == home)) ++i;
  if (i == tensors_.size()) tensors_.push_back({home, node->bytes(), false});
  tensors_[i].written |= written;
  return StrCat("t", i);
}

std::string KernelWriter::Size(int64_t value) {
  return StrCat("(idx)", wide_ ? Long(value) : Word(static_cast<uint32_t>(value)));
}

std::string KernelWriter::Word(uint32_t value) {
  if (has_fixed_sizes_) return StrCat(value, "u");
  size_words_.push_back(words_.size());
  return PassWord(value);
}

std::string KernelWriter::Long(uint64_t value) {
  return has_fixed_sizes_ ? StrCat(value, "ul") : PassLong(value);
}

std::string KernelWriter::PassWord(uint32_t value) {
  words_.push_back(value);
  return StrCat("p.word[", words_.size() - 1, "]");
}

std::string KernelWriter::PassLong(uint64_t value) {
  longs_.push_back(value);
  return StrCat("p.wide[TENSORS + ", longs_.size() - 1, "]");
}

// Granlund and Montgomery's division by multiplying, exact for numerators below 2^31.
std::string KernelWriter::Quotient(const std::string& numerator, const std::string& divisor,
                                   int64_t value) {
  if (has_fixed_sizes_) return StrCat("(idx)((uidx)(", numerator, ") / ", divisor, ")");
  int shift = 0;
  while (int64_t{1} << shift < value) ++shift;
  const __int128 excess = (__int128{1} << shift) - value;
  const std::string multiplier = Word(static_cast<uint32_t>((excess << 32) / value + 1));
  return StrCat("QUOTIENT(", numerator, ", ", divisor, ", ", multiplier, ", ", Word(shift), ")");
}

std::string KernelWriter::ScalarBits(const ir::Node* node) {
  const int bytes = ir::SizeOf(node->dtype);
  uint64_t bits = 0;
  if (const auto* input = node->As<ir::InputNode>()) {
    const size_t position = bytes == 8 ? 8 * longs_.size() : 4 * words_.size();
    host_scalars_.push_back({input->slot, static_cast<int>(position), bytes});
  } else {
    bits = ir::DecodeInt(node->As<ir::ConstantNode>()->bytes.data(), ir::UnsignedType(bytes));
  }
  return bytes == 8 ? PassLong(bits) : PassWord(static_cast<uint32_t>(bits));
}

void KernelWriter::Declare(Statement statement) { declarations_.push_back(std::move(statement)); }

void KernelWriter::Declare(Statements statements) { Append(declarations_, std::move(statements)); }

void KernelWriter::Define(const std::string& name, const std::string& value) {
  macros_.push_back(Macro{name, value});
}

void KernelWriter::Include(const std::string& file, ir::DType dtype) {
  const std::string type = StorageType(dtype).name;
  if (!included_.insert(file + ":" + type).second) return;
  const SubgroupDialect* dialect = target_.subgroups.dialect;
  if (dialect && !dialect->integers.empty() && included_.insert("integers").second)
    libraries_.push_back(Source{KernelSource(StrCat(dialect->integers, ".cl"))});
  Append(libraries_, {Macro{"T", type}, Macro{"T_IS_DOUBLE", ir::NeedsFp64(dtype) ? "1" : "0"},
                      Macro{"FN(name)", "name##_" + type}, Source{KernelSource(file + ".cl")},
                      EndOfMacro{"T"}, EndOfMacro{"T_IS_DOUBLE"}, EndOfMacro{"FN"}});
}

int KernelWriter::UseSubgroups(int group_size) {
  const Subgroups& subgroups = target_.subgroups;
  const int size = group_size < subgroups.size ? 1 : subgroups.size;
  if (!included_.insert("subgroups").second) return size;
  libraries_.push_back(Macro{"SUBGROUP_SIZE", StrCat(size)});
  if (size > 1) {
    Append(libraries_, {Source{KernelSource(StrCat(subgroups.dialect->file, ".cl"))},
                        Source{KernelSource("subgroups.cl")}});
  }
  return size;
}

std::string KernelWriter::Shuffle(const Type& type, const std::string& value,
                                  const std::string& mask) {
  return StrCat("shuffle_", type, "(", value, ", ", mask, ")");
}

Statements KernelWriter::Frame(const std::string& name, const Grid& grid) const {
  std::string parameters = "const Params p", arguments = "p", addresses = "p";
  // Work-items of a cooperative routine read each other's stores. With `restrict`, a compiler may
  // keep a loaded value across the barrier between them.
  const auto* routine = group_.HeadAs<ir::RoutineNode>();
  const bool shares_stores = routine && routine->cooperative;
  for (size_t i = 0; i < tensors_.size(); ++i) {
    const Type type = StorageType(tensors_[i].home.node->dtype)
                          .Pointer(Type::Space::kGlobal, tensors_[i].written);
    StrAppend(parameters, ", ", type, shares_stores ? " t" : " restrict t", i);
    StrAppend(arguments, ", t", i);
    StrAppend(addresses, ", (", type, ")ADDRESS(", i, ")");
  }
  const std::string shared = grid.local_bytes
                                 ? StrCat("__local uint4 shared[", CeilDiv(grid.local_bytes, 16),
                                          "] __attribute__((aligned(", grid.local_alignment, ")));")
                                 : "__local uint4* shared = 0;";
  const ir::DType index = wide_ ? ir::DType::kInt64 : ir::DType::kInt32;
  return {Macro{"WIDE_INDEX", wide_ ? "1" : "0"},
          Alias{{StorageType(index), kIndex.name}},
          Alias{{StorageType(ir::UnsignedType(ir::SizeOf(index))), "uidx"}},
          Source{KernelSource("prelude.cl")},
          Source{Conversions(target_)},
          Macro{"ENTRY", name},
          Macro{"GROUP_SIZE", StrCat(grid.group_size)},
          Macro{"TENSORS", StrCat(tensors_.size())},
          Macro{"KERNEL_PARAMETERS", parameters},
          Macro{"KERNEL_ARGUMENTS", arguments},
          Macro{"DECLARE_SHARED", shared},
          Macro{"CALL_BODY(group)", StrCat("body(", addresses, ", group, shared)")},
          Record{"Params",
                 {{StorageType(ir::DType::kUint64), StrCat("wide[TENSORS + ", longs_.size(), "]")},
                  {StorageType(ir::DType::kUint32), StrCat("word[", words_.size(), "]")}}}};
}

KernelCode KernelWriter::Finish(const std::string& name, Statements body, const Grid& grid) {
  words_.resize(RoundUp(words_.size() + words_.empty(), 2));
  Statements all = Frame(name, grid);
  for (Statements* more : {&libraries_, &macros_, &declarations_}) Append(all, std::move(*more));
  const Type shared = Type{"uint4"}.Pointer(Type::Space::kLocal);
  all.emplace_back(Function{kVoid, "body", {{kIndex, "group"}, {shared, "shared"}}},
                   std::move(body));

  KernelCode code;
  code.body = {Render(all), name};
  code.params.assign(8 * tensors_.size(), '\0');
  for (KernelCode::HostScalar scalar : host_scalars_) {
    scalar.position += 8 * (tensors_.size() + (scalar.bytes == 8 ? 0 : longs_.size()));
    code.host_scalars.push_back(scalar);
  }
  AppendBytes(code.params, longs_);
  code.words_at = code.params.size();
  AppendBytes(code.params, words_);
  code.tensors = tensors_;
  code.groups = grid.groups;
  code.group_size = grid.group_size;
  return code;
}

}  // namespace tf_opencl::compiler
