// A skeleton is a hand-written file of kernels/ that the compiler completes. It names the macros
// that it takes in a comment, which may go on over indented lines:
//
//   // Parameters: TILE_M, TILE_N,
//   //   WIDEN

#ifndef TF_OPENCL_CC_CODEGEN_SKELETON_H_
#define TF_OPENCL_CC_CODEGEN_SKELETON_H_

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "cc/codegen/kernel_writer.h"

namespace tf_opencl::compiler {

// The values on offer, by name. A name may have a list of arguments, as in "WIDEN(x)".
using Parameters = std::map<std::string, std::string>;

class Skeleton {
 public:
  // Throws if the text declares a parameter that it doesn't use.
  Skeleton(std::string name, std::string_view text);
  // That of kernels/<file>.cl.
  static const Skeleton& InFile(std::string_view file);

  std::string_view text() const { return text_; }
  // The offers that it declares. Throws if one is missing, or if it uses one without declaring it.
  Parameters Take(const Parameters& offers) const;

 private:
  std::string name_;
  std::string_view text_;
  std::set<std::string_view> declared_, used_, defined_;
};

// Puts skeletons into one kernel. It defines only the parameters that some skeleton takes.
class SkeletonWriter {
 public:
  explicit SkeletonWriter(KernelWriter& kernel) : kernel_(kernel) {}

  template <typename T>
  void Offer(const std::string& name, const T& value) {
    offers_[name] = StrCat(value);
  }
  // Offers `name` as an argument of the kernel, and OVER_<name>(n) as the quotient by it.
  void OfferDivisor(const std::string& name, int64_t divisor);
  // What a matrix unit's files take, for operands of `dtype`.
  void OfferUnit(const MatrixUnit& unit, ir::DType dtype);

  // `own` are further offers, which end with this inclusion.
  void Include(std::string_view file, const Parameters& own = {});
  void Include(const Files& files);
  // With the emulation of its instruction, if the target has that. Its board lies after the form's
  // own `local_bytes`, and Finish makes room for it.
  void IncludeLayout(const Form& form, int64_t local_bytes);

  // Calls `entry` with KERNEL_ARGUMENTS, `where` and the local memory.
  KernelCode Finish(const std::string& name, const std::string& entry, const std::string& where,
                    const Form& form, Grid grid, int resident_groups);

 private:
  KernelWriter& kernel_;
  Parameters offers_, taken_;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_SKELETON_H_
