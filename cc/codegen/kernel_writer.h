// Collects what a kernel is passed, and wraps its body into a program.

#ifndef TF_OPENCL_CC_CODEGEN_KERNEL_WRITER_H_
#define TF_OPENCL_CC_CODEGEN_KERNEL_WRITER_H_

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "cc/base/strings.h"
#include "cc/codegen/kernel_code.h"
#include "cc/codegen/statement.h"
#include "cc/schedule/group.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

struct Grid {
  int64_t groups;
  int group_size;
  int64_t local_bytes = 0;
  int local_alignment = 16;
};

// The body sees `group`, its work-group's number; `shared`, a pointer to local memory; GROUP_SIZE;
// and whatever these methods name. A function that is declared with KERNEL_PARAMETERS and called
// with KERNEL_ARGUMENTS sees those names too.
class KernelWriter {
 public:
  KernelWriter(const FusedGraph& graph, const Group& group, const Target& target);

  const FusedGraph& graph() const { return graph_; }
  const Group& group() const { return group_; }
  const Target& target() const { return target_; }
  // The operand that a placeholder of the group's head stands for. Any other node stays as it is.
  const ir::Node* Resolve(const ir::Node* node) const;
  // Whether `node` is taken from memory or from an argument, not computed here.
  bool IsForeign(const ir::Node* node) const { return graph_.IsForeign(node, group_); }

  // A pointer to the node's elements, of their storage type.
  std::string Tensor(const ir::Node* node, bool written = false);
  // Arguments: an `idx`, a `uint` and a `ulong`.
  std::string Size(int64_t value);
  std::string Word(uint32_t value);
  std::string Long(uint64_t value);
  // From now on those are literals. That saves instructions, but each shape is then a program.
  void FixSizes() { has_fixed_sizes_ = true; }
  // The numbers of the words in which they were passed instead.
  const std::vector<size_t>& size_words() const { return size_words_; }
  // numerator / divisor, where the argument `divisor` holds `value`.
  std::string Quotient(const std::string& numerator, const std::string& divisor, int64_t value);
  // An argument that holds the bits of a scalar constant or host input of up to 8 bytes.
  std::string ScalarBits(const ir::Node* node);

  // Puts statements ahead of the body.
  void Declare(Statement statement);
  void Declare(Statements statements);
  // Puts a macro ahead of those.
  void Define(const std::string& name, const std::string& value);
  // Declares the functions of kernels/<file>.cl for one type, as ir::Call describes.
  void Include(const std::string& file, ir::DType dtype);

  // Declares SUBGROUP_SIZE and what kernels/subgroups.cl has. Returns the size, which is 1 if the
  // target has no subgroups that fit into such a work-group.
  int UseSubgroups(int group_size);
  // `value` as the work-item at this one's local id ^ `mask` has it. UseSubgroups must allow that.
  static std::string Shuffle(const Type& type, const std::string& value, const std::string& mask);

  KernelCode Finish(const std::string& name, Statements body, const Grid& grid);

 private:
  std::string PassWord(uint32_t value);
  std::string PassLong(uint64_t value);
  // What prelude.cl, direct.cl and batch.cl are written in.
  Statements Frame(const std::string& name, const Grid& grid) const;

  const FusedGraph& graph_;
  const Group& group_;
  const Target& target_;
  bool wide_ = false, has_fixed_sizes_ = false;
  std::vector<TensorUse> tensors_;
  std::vector<uint64_t> longs_;
  std::vector<uint32_t> words_;
  std::vector<size_t> size_words_;
  // Their positions count from the start of `longs_` or `words_` until Finish.
  std::vector<KernelCode::HostScalar> host_scalars_;
  std::set<std::string> included_;
  Statements libraries_, macros_, declarations_;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_KERNEL_WRITER_H_
