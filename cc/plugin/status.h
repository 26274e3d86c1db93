// The border between exceptions, which this project throws, and TensorFlow's statuses.

#ifndef TF_OPENCL_CC_PLUGIN_STATUS_H_
#define TF_OPENCL_CC_PLUGIN_STATUS_H_

#include <exception>
#include <memory>
#include <new>

#include "cc/base/error.h"
#include "tensorflow/c/tf_status.h"

namespace tf_opencl::plugin {

// Owns a TF_Status, for calls into TensorFlow.
class Status {
 public:
  TF_Status* get() const { return status_.get(); }
  bool ok() const { return TF_GetCode(get()) == TF_OK; }

  void ThrowIfError() const {
    if (!ok()) throw Error(static_cast<Code>(TF_GetCode(get())), TF_Message(get()));
  }

 private:
  std::unique_ptr<TF_Status, void (*)(TF_Status*)> status_{TF_NewStatus(), TF_DeleteStatus};
};

// Runs the body of a call from TensorFlow, which no exception may leave. `status` is only touched
// on failure.
template <typename F>
void Guard(TF_Status* status, F&& body) noexcept {
  try {
    body();
  } catch (const Error& error) {
    TF_SetStatus(status, static_cast<TF_Code>(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "tf_opencl: the host is out of memory");
  } catch (const std::exception& error) {
    TF_SetStatus(status, TF_INTERNAL, error.what());
  }
}

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_STATUS_H_
