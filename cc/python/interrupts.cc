// Ctrl-C.

#include "cc/executor/interrupts.h"

#include "cc/python/bindings.h"

namespace tf_opencl::python {
namespace {

TF_OPENCL_BINDINGS(module) { module.def("note_interrupts", executor::NoteInterrupts); }

}  // namespace
}  // namespace tf_opencl::python
