// Python calls this before it hands the plug-in to TensorFlow.

// clang-format off
#include "cc/plugin/abi/tensorflow.h"
// clang-format on

#include <string_view>

#include "cc/plugin/handles.h"
#include "cc/plugin/status.h"
#include "tensorflow/c/kernels.h"
#include "tensorflow/core/framework/node_def.pb.h"

namespace tf_opencl::plugin::abi {
namespace {

// What must be equal in two versions for their classes to be alike: "2.22" of "2.22.1" and
// "2.22.0rc1", but the day of a nightly. Wheels and TensorFlow spell that differently.
std::string Series(std::string_view version) {
  const size_t day = version.find("dev");
  return StrCat(version.substr(0, version.find('.', version.find('.') + 1)),
                day == version.npos ? "" : version.substr(day));
}

// Fills a context and a tensor as our headers lay them out, and has the library read them.
bool LibraryReadsWhatWeWrite() {
  tf::NodeDef node;
  node.set_name("probe");
  node.set_op("Identity");
  node.add_input("x");
  (*node.mutable_attr())["T"].set_type(tf::DT_INT16);
  // A real CPU device would start its threads, before the user has said how many.
  tf::DeviceBase device(tf::Env::Default());
  absl::Status made;
  const std::unique_ptr<tf::OpKernel> kernel =
      tf::CreateOpKernel(tf::DEVICE_CPU, &device, tf::cpu_allocator(), node, /*version=*/0, &made);
  ThrowIfError(made);
  if (kernel->num_inputs() != 1 || kernel->type_string() != "Identity") return false;

  tf::Tensor tensor(tf::DT_INT16, {3, 5});
  const tf::TensorValue value(&tensor);
  tf::OpKernelContext::Params params;
  params.device = &device;
  params.op_kernel = kernel.get();
  params.inputs = {&value, 1};
  params.frame_iter = {7, 9};
  tf::OpKernelContext filled(&params);
  TF_OpKernelContext* context = Wrap(&filled).get();
  if (TF_NumInputs(context) != 1 || TF_GetIterId(context) != 9 ||
      TF_ExpectedOutputDataType(context, 0) != TF_INT16) {
    return false;
  }
  const Status status;
  TF_Tensor* input = nullptr;
  TF_GetInput(context, 0, &input, status.get());
  const TensorHandle owner(input);
  return input && TF_Dim(input, 1) == 5 && TF_TensorData(input) == tensor.data();
}

std::string Mismatch(const char* running) {
  const std::string versions = StrCat("The plug-in was built for TensorFlow ",
                                      TF_OPENCL_TENSORFLOW_VERSION, ", and this is ", running);
  if (Series(TF_OPENCL_TENSORFLOW_VERSION) != Series(running)) return versions;
  bool matches = false;
  const Status status;
  Guard(status.get(), [&] { matches = LibraryReadsWhatWeWrite(); });
  if (!status.ok()) return StrCat(versions, ", in which a trial fails: ", TF_Message(status.get()));
  return matches ? "" : versions + ", whose C++ classes are laid out in another way";
}

}  // namespace
}  // namespace tf_opencl::plugin::abi

// Empty if the plug-in can run in the TensorFlow that is loaded, which has this version.
extern "C" __attribute__((visibility("default"))) const char* TF_OpenclMismatch(
    const char* version) {
  thread_local std::string mismatch;
  mismatch = tf_opencl::plugin::abi::Mismatch(version);
  return mismatch.c_str();
}
