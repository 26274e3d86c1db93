// The one exception type. The plug-in turns it into a status of the same code.

#ifndef TF_OPENCL_CC_BASE_ERROR_H_
#define TF_OPENCL_CC_BASE_ERROR_H_

#include <stdexcept>
#include <string>

#include "cc/base/strings.h"

namespace tf_opencl {

// The values are TensorFlow's.
enum class Code {
  kCancelled = 1,
  kInvalidArgument = 3,
  kNotFound = 5,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kOutOfRange = 11,
  kUnimplemented = 12,
  kInternal = 13,
  kUnavailable = 14,
};

class Error : public std::runtime_error {
 public:
  Error(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Code code() const { return code_; }

 private:
  Code code_;
};

template <typename... Pieces>
[[noreturn]] void Fail(Code code, const Pieces&... message) {
  throw Error(code, StrCat(message...));
}

// Rejects a bad argument from the user.
template <typename... Pieces>
void Require(bool condition, const Pieces&... message) {
  if (!condition) Fail(Code::kInvalidArgument, message...);
}

// Guards an invariant of this project's own code.
template <typename... Pieces>
void Ensure(bool condition, const Pieces&... message) {
  if (!condition) Fail(Code::kInternal, "tf_opencl: ", message...);
}

}  // namespace tf_opencl

#endif  // TF_OPENCL_CC_BASE_ERROR_H_
