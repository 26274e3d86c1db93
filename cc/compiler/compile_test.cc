// The compiler needs no device.

#include "cc/compiler/compile.h"

#include <doctest/doctest.h>

#include <ostream>
#include <string>

#include "cc/base/error.h"
#include "cc/ir/graph.h"
#include "cc/ir/text.h"
#include "cc/target/forms.h"

namespace tf_opencl::compiler {
namespace {

constexpr char kProduct[] = R"(
%a = input float16[1048576] slot=0 aligned
%b = input float16[1048576] slot=1 aligned
%c = product float32[1048576] %a %b batch=1 m=1024 n=1024 k=1024
output %c)";

constexpr char kTwoKernels[] = R"(
%x = input float64[4096] slot=0 aligned
%y = input float64[8] slot=1 aligned
%a = map float64[4096] %x op=neg
%b = map float64[8] %y %y op=mul
output %a
output %b)";

Program Compiled(const char* text, const Target& target) {
  ir::Graph graph;
  const ir::Graph::Scope scope(graph);
  return Compile(ir::Parse(text), 2, target);
}

TEST_CASE("every family gets its best form, and the same program each time") {
  for (const Family& family : Families()) {
    const Target target = ExampleTarget(family);
    const Form& best =
        *(family.matrix_forms.empty() ? target.PlainForms() : family.matrix_forms)[0];
    const Program program = Compiled(kProduct, target);
    CHECK(program.sources.at(0).entry == "product_" + best.name);
    CHECK(List(program) == List(Compiled(kProduct, target)));
  }
}

TEST_CASE("a batch of tiny matrices keeps off the matrix units") {
  const Program program = Compiled(R"(
%a = input float16[9437184] slot=0 aligned
%b = input float16[3145728] slot=1 aligned
%c = product float32[3145728] %a %b batch=16384 m=24 n=8 k=24
output %c)",
                                   ExampleTarget(FamilyNamed("hopper")));
  CHECK(program.sources.at(0).entry == "product_portable");
}

TEST_CASE("matrix units are used only as far as a probe has proven them") {
  Target target = ExampleTarget(FamilyNamed("hopper"));
  for (const Form* form : {&WgmmaForm(), &TmaForm()})
    target.proven_local_bytes.erase({form, ir::DType::kFloat16});
  CHECK(Compiled(kProduct, target).sources[0].entry == "product_mma");
  target.proven_local_bytes.clear();
  CHECK(Compiled(kProduct, target).sources[0].entry == "product_portable");
}

TEST_CASE("the copy engine takes a large product only if its operands have plain strides") {
  const auto form_for = [](const std::string& view) {
    const std::string text = R"(
%x = input float16[33554432] slot=0 aligned
%b = input float16[16777216] slot=1 aligned
%a = view float16[16777216] %x )" +
                             view + R"(
%c = product float32[16777216] %a %b batch=1 m=4096 n=4096 k=4096
output %c)";
    return Compiled(text.c_str(), ExampleTarget(FamilyNamed("hopper"))).sources.back().entry;
  };
  CHECK(form_for("offset=64 axes=[(4096,8192,0,4096),(4096,1,0,4096)]") == "product_tma");
  CHECK(form_for("offset=4 axes=[(4096,8192,0,4096),(4096,1,0,4096)]") == "product_wgmma");
  CHECK(form_for("axes=[(4096,8,0,4096),(4096,1,0,4096)]") == "product_wgmma");
  CHECK(form_for("axes=[(4096,8192,0,4096),(2,4096,0,2),(2048,1,0,2048)]") == "product_wgmma");
}

TEST_CASE("only a kernel that the driver has limited gets a smaller work-group") {
  Target target = ExampleTarget(FamilyNamed("ampere"));
  target.group_limits[Compiled(kTwoKernels, target).launches.at(0).kernel_id] = 96;
  const Program program = Compiled(kTwoKernels, target);
  CHECK(program.launches.at(0).group_size == 64);
  CHECK(program.launches.at(1).group_size == 256);
}

TEST_CASE("a chip without doubles refuses them by name") {
  CHECK_THROWS_WITH_AS(Compiled(kTwoKernels, ExampleTarget(FamilyNamed("mali"))),
                       "Mali-G610 can't compute in float64", Error);
}

}  // namespace

}  // namespace tf_opencl::compiler
