#include "cc/target/target.h"

#include "cc/target/forms.h"

namespace tf_opencl::compiler {
namespace {

int HalvedToFit(int size, int limit) {
  while (size > 1 && size > limit) size /= 2;
  return size;
}

}  // namespace

Target::Target(const Family& family, Chip chip)
    : family(&family),
      chip(std::move(chip)),
      group_size(HalvedToFit(family.group_size, this->chip.max_group_size)),
      parallelism(int64_t{this->chip.cores} * group_size * family.busy_groups) {
  this->chip.local_memory -= family.kept_local_memory;
}

// A CPU runtime without vectors of its own runs work-items in the lanes, as a GPU does.
std::vector<const Form*> Target::PlainForms() const {
  return !is_gpu() && chip.vector_width >= 4 ? std::vector{&CpuForm()} : family->plain_forms;
}

int64_t Target::ProvenLocalBytes(const Form& form, ir::DType dtype) const {
  const auto found = proven_local_bytes.find({&form, dtype});
  return found == proven_local_bytes.end() ? 0 : found->second;
}

bool Target::MayStoreExtra(int64_t bytes) const { return bytes <= chip.global_memory / 16; }

Target Target::Narrowed(int limit) const {
  Target narrowed = *this;
  narrowed.group_size = HalvedToFit(group_size, limit);
  narrowed.chip.max_group_size = limit;
  return narrowed;
}

}  // namespace tf_opencl::compiler
