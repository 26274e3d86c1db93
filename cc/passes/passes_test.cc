// Each pass, from text to text.

#include <doctest/doctest.h>

#include <algorithm>
#include <ostream>
#include <string>

#include "cc/ir/graph.h"
#include "cc/ir/text.h"
#include "cc/ir/verify.h"
#include "cc/passes/pipeline.h"

namespace tf_opencl::compiler {
namespace {

// The pass's output for an example of the family. Routines' long macros are left out.
std::string After(std::string_view name, const char* family, const char* text) {
  ir::Graph graph;
  const ir::Graph::Scope scope(graph);
  ir::Computation computation = ir::Parse(text);
  ir::Verify(computation);
  Target target(FamilyNamed(family), FamilyNamed(family).example);
  for (const Form* form : target.family->matrix_forms)
    target.proven_local_bytes[{form, ir::DType::kFloat16}] = target.family->core_local_memory;
  const auto pass = std::find_if(Pipeline().begin(), Pipeline().end(),
                                 [&](const Pass& listed) { return listed.name == name; });
  REQUIRE((pass != Pipeline().end()));
  computation.SetRoots(pass->run(computation.Roots(), target));
  ir::Verify(computation);

  std::string printed = "\n" + ir::Print(computation);
  CHECK("\n" + ir::Print(ir::Parse(printed)) == printed);
  for (size_t at; (at = printed.find(" defines=[")) != printed.npos;)
    printed.erase(at, printed.find(']', at) + 1 - at);
  return printed;
}

// A recurrence h = h W + x[step] U, which also sums h^T h and saves h.
constexpr char kRecurrence[] = R"(
%h0 = input float32[64] slot=0 aligned
%sum0 = input float32[256] slot=1 aligned
%w0 = input float32[256] slot=2 aligned
%u0 = input float32[256] slot=3 aligned
%x0 = input float32[640] slot=4 aligned
%step = placeholder int32[1] number=0
%h = placeholder float32[64] number=0 is_operand
%sum = placeholder float32[256] number=1 is_operand
%w = placeholder float32[256] number=2 is_operand
%u = placeholder float32[256] number=3 is_operand
%x = placeholder float32[640] number=4 is_operand
%row = gather float32[64] %x %step columns=64
%xu = product float32[64] %row %u batch=1 m=4 n=16 k=16
%hw = product float32[64] %h %w batch=1 m=4 n=16 k=16
%next = map float32[64] %hw %xu op=add
%turned = view float32[64] %next axes=[(16,1,0,16),(4,16,0,4)]
%square = product float32[256] %turned %next batch=1 m=16 n=16 k=4
%total = map float32[256] %sum %square op=add
%loop = loop uint8[0] %h0 %sum0 %w0 %u0 %x0 steps=10 next=[%next,%total] series=[%next]
%last = result float32[64] %loop output=0
%all = result float32[256] %loop output=1
)";

bool Has(const std::string& text, std::string_view part) { return text.find(part) != text.npos; }

// clang-format off
TEST_CASE("products leave a loop unless the next step needs them") {
  const std::string after = After("distribute_loops", "generic", (std::string(kRecurrence) + "output %all").c_str());
  CHECK(Has(after, "m=40 n=16 k=16"));
  CHECK(Has(after, "m=16 n=16 k=40"));
  CHECK(!Has(after, "m=16 n=16 k=4\n"));
}

TEST_CASE("a loop loses what nobody reads") {
  CHECK(After("prune_loops", "generic", (std::string(kRecurrence) + "output %last").c_str()) == R"(
%0 = input float32[64] slot=0 aligned
%1 = input float32[256] slot=2 aligned
%2 = input float32[256] slot=3 aligned
%3 = input float32[640] slot=4 aligned
%4 = placeholder int32[1] number=0
%5 = placeholder float32[64] number=0 is_operand
%6 = placeholder float32[256] number=1 is_operand
%7 = placeholder float32[256] number=2 is_operand
%8 = placeholder float32[640] number=3 is_operand
%9 = gather float32[64] %8 %4 columns=64
%10 = product float32[64] %9 %7 batch=1 m=4 n=16 k=16
%11 = product float32[64] %5 %6 batch=1 m=4 n=16 k=16
%12 = map float32[64] %11 %10 op=add
%13 = loop uint8[0] %0 %1 %2 %3 steps=10 next=[%12]
%14 = result float32[64] %13 output=0
output %14
)");
}

TEST_CASE("one kernel takes a loop whose rows never meet, on a GPU") {
  const auto placed = [](const char* family, const char* output) {
    const std::string text = std::string(kRecurrence) + output;
    return After("place_loops", family, After("prune_loops", family, text.c_str()).c_str());
  };
  CHECK(!Has(placed("hopper", "output %all"), "group_rows"));
  const std::string lean = After("distribute_loops", "hopper", (std::string(kRecurrence) + "output %all").c_str());
  const std::string pruned = After("prune_loops", "hopper", lean.c_str());
  CHECK(Has(After("place_loops", "hopper", pruned.c_str()), " rows=4 group_rows=1"));
  CHECK(!Has(After("place_loops", "cpu", pruned.c_str()), "group_rows"));
}

TEST_CASE("an overwrite becomes a choice") {
  const std::string after = After("select_overwrites", "generic", R"(
%x = input float32[8] slot=0
%at = input int32[2] slot=1
%row = input float32[2] slot=2
%y = overwrite float32[8] %x %at %row shape=[4,2] box=[1,2]
output %y
)");
  CHECK(after.find("overwrite") == after.npos);
  CHECK(after.find("op=select") != after.npos);
}

TEST_CASE("a small convolution stays a direct product") {
  CHECK(After("choose_convolutions", "generic", R"(
%x = input float32[256] slot=0
%f = input float32[144] slot=1
%y = convolution float32[144] %x %f batch=1 channels=4 features=4 groups=1 window=([8,8],[3,3],[1,1],[1,1],[0,0],[6,6])
output %y
)") == R"(
%0 = input float32[256] slot=0
%1 = input float32[144] slot=1
%2 = view float32[1296] %0 axes=[(6,32,0,6),(6,4,0,6),(3,32,0,3),(12,1,0,12)]
%3 = product float32[144] %2 %1 batch=1 m=36 n=4 k=36
output %3
)");
}

TEST_CASE("a large convolution takes Winograd's method") {
  CHECK(After("choose_convolutions", "generic", R"(
%x = input float32[3686400] slot=0
%f = input float32[589824] slot=1
%y = convolution float32[3211264] %x %f batch=16 channels=256 features=256 groups=1 window=([30,30],[3,3],[1,1],[1,1],[0,0],[28,28])
output %y
)") == R"(
%0 = input float32[3686400] slot=0
%1 = input float32[589824] slot=1
%2 = routine uint8[0] %1 file="winograd" entry="to_points" num_inputs=1 outputs=[(float32,2359296,-1)] sizes=[65536,3,3,65536,1,1,0,0] items=65536 scratch_per_lane=32
%3 = result float32[2359296] %2 output=0
%4 = routine uint8[0] %0 file="winograd" entry="to_points" num_inputs=1 outputs=[(float32,7225344,-1)] sizes=[200704,30,30,256,7,7,0,0] items=200704 scratch_per_lane=32
%5 = result float32[7225344] %4 output=0
%6 = product float32[7225344] %5 %3 batch=36 m=784 n=256 k=256
%7 = routine uint8[0] %6 file="winograd" entry="from_points" num_inputs=1 outputs=[(float32,3211264,-1)] sizes=[200704,28,28,256,7,7,0,0] items=200704 scratch_per_lane=32
%8 = result float32[3211264] %7 output=0
output %8
)");
}

TEST_CASE("a softmax between products becomes a chain") {
  CHECK(After("fuse_attention", "hopper", R"(
%q = input float16[16384] slot=0 aligned
%k = input float16[16384] slot=1 aligned
%v = input float16[16384] slot=2 aligned
%t = view float16[16384] %k axes=[(64,1,0,64),(256,64,0,256)]
%s = product float32[65536] %q %t batch=1 m=256 n=256 k=64
%m = reduce float32[256] %s reduction=max outer=256 length=256 inner=1
%M = view float32[65536] %m axes=[(256,1,0,256),(256,0,0,256)]
%d = map float32[65536] %s %M op=sub
%e = map float32[65536] %d op=call function="exp"
%z = reduce float32[256] %e reduction=sum outer=256 length=256 inner=1
%Z = view float32[65536] %z axes=[(256,1,0,256),(256,0,0,256)]
%p = map float32[65536] %e %Z op=div
%h = map float16[65536] %p op=cast
%o = product float32[16384] %h %v batch=1 m=256 n=64 k=256
output %o
)") == R"(
%0 = input float16[16384] slot=0 aligned
%1 = input float16[16384] slot=1 aligned
%2 = input float16[16384] slot=2 aligned
%3 = placeholder float32[65536] number=0
%4 = placeholder float32[65536] number=1
%5 = placeholder float16[16384] number=0 is_operand
%6 = placeholder float16[16384] number=1 is_operand
%7 = placeholder float16[16384] number=2 is_operand
%8 = view float16[16384] %7 axes=[(64,1,0,64),(256,64,0,256)]
%9 = view float16[16384] %8 axes=[(256,1,0,256),(64,256,0,64)]
%10 = view float16[16384] %5 axes=[(64,1,0,64),(256,64,0,256)]
%11 = view float16[16384] %10 axes=[(256,1,0,256),(64,256,0,64)]
%12 = chain uint8[0] %2 %0 %1 batch=1 queries=256 keys=256 inner=[(%4,%6[1,256,64],%9[1,256,64])] outer=[(%3,%11[1,256,64],float32)] logits=%4 softmax=%3
%13 = result float32[16384] %12 output=0
output %13
)");
}

TEST_CASE("products by one matrix are stacked") {
  CHECK(After("merge_products", "generic", R"(
%w = input float32[64] slot=0
%a = input float32[8] slot=1
%b = input float32[8] slot=2
%c = input float32[8] slot=3
%d = input float32[16] slot=4
%A = product float32[8] %a %w batch=1 m=1 n=8 k=8
%B = product float32[8] %b %w batch=1 m=1 n=8 k=8
%C = product float32[8] %c %w batch=1 m=1 n=8 k=8
%D = product float32[16] %d %w batch=1 m=2 n=8 k=8
output %A
output %B
output %C
output %D
)") == R"(
%0 = input float32[64] slot=0
%1 = input float32[8] slot=1
%2 = input float32[8] slot=2
%3 = input float32[8] slot=3
%4 = input float32[16] slot=4
%5 = concat float32[40] %1 %2 %3 %4 rows=1
%6 = product float32[40] %5 %0 batch=1 m=5 n=8 k=8
%7 = view float32[8] %6 axes=[(8,1,0,8)]
%8 = view float32[8] %6 axes=[(8,1,0,8)] offset=8
%9 = view float32[8] %6 axes=[(8,1,0,8)] offset=16
%10 = view float32[16] %6 axes=[(16,1,0,16)] offset=24
output %7
output %8
output %9
output %10
)");
}

TEST_CASE("a sum over a batch of products loses their own rounding") {
  CHECK(After("merge_products", "generic", R"(
%a = input float16[24] slot=0
%b = input float16[60] slot=1
%p = product float32[30] %a %b batch=3 m=2 n=5 k=4
%h = map float16[30] %p op=cast
%w = map float32[30] %h op=cast
%s = reduce float32[10] %w reduction=sum outer=1 length=3 inner=10
output %s
)") == R"(
%0 = input float16[24] slot=0
%1 = input float16[60] slot=1
%2 = view float16[24] %0 axes=[(2,4,0,2),(3,8,0,3),(4,1,0,4)]
%3 = product float32[10] %2 %1 batch=1 m=2 n=5 k=12
output %3
)");
}

TEST_CASE("a rounding that the user asked for stays") {
  CHECK(After("merge_products", "generic", R"(
%a = input float32[24] slot=0
%b = input float32[60] slot=1
%p = product float32[30] %a %b batch=3 m=2 n=5 k=4
%h = map float16[30] %p op=cast
%w = map float32[30] %h op=cast
%s = reduce float32[10] %w reduction=sum outer=1 length=3 inner=10
output %s
)") == R"(
%0 = input float32[24] slot=0
%1 = input float32[60] slot=1
%2 = product float32[30] %0 %1 batch=3 m=2 n=5 k=4
%3 = map float16[30] %2 op=cast
%4 = map float32[30] %3 op=cast
%5 = reduce float32[10] %4 reduction=sum outer=1 length=3 inner=10
output %5
)");
}

TEST_CASE("a scaled sum of sums joins a sibling") {
  CHECK(After("merge_sums", "generic", R"(
%t = input float32[120] slot=0
%f = input float32[12] slot=1
%inner = reduce float32[12] %t reduction=sum outer=3 length=10 inner=4
%scaled = map float32[12] %f %inner op=mul
%outer = reduce float32[4] %scaled reduction=sum outer=1 length=3 inner=4
%sibling = reduce float32[4] %t reduction=sum outer=1 length=30 inner=4
output %outer
output %sibling
)") == R"(
%0 = input float32[120] slot=0
%1 = input float32[12] slot=1
%2 = reduce float32[4] %0 reduction=sum outer=1 length=30 inner=4
%3 = view float32[120] %1 axes=[(3,4,0,3),(10,0,0,10),(4,1,0,4)]
%4 = map float32[120] %0 %3 op=mul
%5 = reduce float32[4] %4 reduction=sum outer=1 length=30 inner=4
output %5
output %2
)");
}

TEST_CASE("an operand with odd rows is copied") {
  CHECK(After("pad_products", "hopper", R"(
%a = input float16[1048576] slot=0 aligned
%b = input float16[1049600] slot=1 aligned
%p = product float32[1049600] %a %b batch=1 m=1024 n=1025 k=1024
output %p
)") == R"(
%0 = input float16[1048576] slot=0 aligned
%1 = input float16[1049600] slot=1 aligned
%2 = constant float16[1] {0} is_literal
%3 = view float16[1056768] %1 %2 axes=[(1024,1025,0,1024),(1032,1,0,1025)]
%4 = copy float16[1056768] %3 tag=0
%5 = product float32[1056768] %0 %4 batch=1 m=1024 n=1032 k=1024
%6 = view float32[1049600] %5 axes=[(1024,1032,0,1024),(1025,1,0,1025)]
output %6
)");
}

TEST_CASE("a product of one row takes in its statistic and the conversion of its weights") {
  CHECK(After("stream_products", "generic", R"(
%x = input float32[16] slot=0 aligned
%w = input bfloat16[256] slot=1 aligned
%top = reduce float32[1] %x reduction=max outer=1 length=16 inner=1
%tops = view float32[16] %top axes=[(16,0,0,16)]
%a = map float32[16] %x %tops op=div
%b = map float32[256] %w op=cast
%p = product float32[16] %a %b batch=1 m=1 n=16 k=16
output %p
)") == R"(
%0 = input float32[16] slot=0 aligned
%1 = input bfloat16[256] slot=1 aligned
%2 = placeholder float32[16] number=0 is_operand
%3 = reduce float32[1] %2 reduction=max outer=1 length=16 inner=1
%4 = view float32[16] %3 axes=[(16,0,0,16)]
%5 = map float32[16] %2 %4 op=div
%6 = placeholder bfloat16[256] number=1 is_operand
%7 = map float32[256] %6 op=cast
%8 = product float32[16] %5 %7 batch=1 m=1 n=16 k=16
%9 = stream float32[16] %0 %1 formula=%8 columns=16
output %9
)");
}

TEST_CASE("one token's scores become a row") {
  CHECK(Has(After("turn_scores", "generic", R"(
%q = input float32[64] slot=0 aligned
%k = input float32[1024] slot=1 aligned
%v = input float32[1024] slot=2 aligned
%scores = product float32[32] %k %q batch=2 m=16 n=1 k=32
%sum = reduce float32[2] %scores reduction=sum outer=2 length=16 inner=1
%sums = view float32[32] %sum axes=[(2,1,0,2),(16,0,0,16)]
%weights = map float32[32] %scores %sums op=div
%seen = product float32[64] %weights %v batch=2 m=1 n=32 k=16
output %seen
)"), R"(
%3 = view float32[1024] %1 axes=[(2,512,0,2),(32,1,0,32),(16,32,0,16)]
%4 = product float32[32] %0 %3 batch=2 m=1 n=16 k=32
)"));
}

TEST_CASE("the projection of one token's attention is taken head by head") {
  const std::string attention = R"(
%q = input float32[64] slot=0 aligned
%k = input float32[1024] slot=1 aligned
%v = input float32[1024] slot=2 aligned
%w = input float32[512] slot=3 aligned
%scores = product float32[32] %q %k batch=2 m=1 n=16 k=32
%sum = reduce float32[2] %scores reduction=sum outer=2 length=16 inner=1
%sums = view float32[32] %sum axes=[(2,1,0,2),(16,0,0,16)]
%weights = map float32[32] %scores %sums op=div
%seen = product float32[64] %weights %v batch=2 m=1 n=32 k=16
%out = product float32[8] %seen %w batch=1 m=1 n=8 k=64
output %out
)";
  const std::string after = After("split_heads", "generic", attention.c_str());
  CHECK(after.substr(after.find("%9 =")) == R"(%9 = product float32[16] %8 %3 batch=2 m=1 n=8 k=32
%10 = view float32[8] %9 axes=[(8,1,0,8)]
%11 = view float32[8] %9 axes=[(8,1,0,8)] offset=8
%12 = map float32[8] %10 %11 op=add
output %12
)");
  CHECK(Has(After("split_heads", "generic", (attention + "output %seen").c_str()), "n=8 k=64"));
}

TEST_CASE("a depthwise convolution stays a node, and its filter's gradient comes in parts") {
  const std::string after = After("choose_convolutions", "generic", R"(
%x = input float32[1048576] slot=0 aligned
%dy = input float32[1048576] slot=1 aligned
%df = convolution float32[576] %x %dy direction=filter batch=16 channels=64 features=64 groups=64 window=([32,32],[3,3],[1,1],[1,1],[1,1],[32,32])
output %df
)");
  CHECK(after.find("[32,32]) parts=") != after.npos);
  CHECK(after.find("reduce float32[576] %2 reduction=sum") != after.npos);
}

TEST_CASE("products of one shape become a batch, unless one waits for the other") {
  const std::string inputs = R"(
%a = input float16[262144] slot=0 aligned
%b = input float16[262144] slot=1 aligned
%c = input float16[262144] slot=2 aligned
%p = product float32[262144] %a %b batch=1 m=512 n=512 k=512
%h = map float16[262144] %p op=cast
)";
  const auto after = [&](const std::string& left) {
    const std::string second = "%q = product float32[262144] " + left + " %c batch=1 m=512 n=512 k=512";
    return After("batch_products", "hopper", (inputs + second + "\noutput %h\noutput %q\n").c_str());
  };
  CHECK(after("%a").find("batch=2 m=512 n=512 k=512") != std::string::npos);
  CHECK(after("%h").find("batch=2") == std::string::npos);
}

TEST_CASE("a sum down a product's columns gets a part for each tile") {
  const std::string after = After("sum_in_epilogues", "hopper", R"(
%a = input float16[4194304] slot=0 aligned
%b = input float16[4096] slot=1 aligned
%p = product float32[4194304] %a %b batch=1 m=65536 n=64 k=64
%s = reduce float32[64] %p reduction=sum outer=1 length=65536 inner=64
output %s
)");
  CHECK((after.find("length=65536 inner=64 parts=512") != after.npos ||
         after.find("length=65536 inner=64 parts=1024") != after.npos));
}

TEST_CASE("a long k is cut into parts") {
  CHECK(After("split_products", "hopper", R"(
%a = input float16[4194304] slot=0 aligned
%b = input float16[4194304] slot=1 aligned
%p = product float32[4096] %a %b batch=1 m=64 n=64 k=65536
output %p
)") == R"(
%0 = input float16[4194304] slot=0 aligned
%1 = input float16[4194304] slot=1 aligned
%2 = product float32[524288] %0 %1 batch=1 m=64 n=64 k=65536 parts=128
%3 = reduce float32[4096] %2 reduction=sum outer=1 length=128 inner=4096
output %3
)");
}

TEST_CASE("a product of one row becomes a reduction") {
  CHECK(After("split_products", "generic", R"(
%a = input float32[8] slot=0 aligned
%b = input float32[32] slot=1 aligned
%p = product float32[4] %a %b batch=1 m=1 n=4 k=8
output %p
)") == R"(
%0 = input float32[8] slot=0 aligned
%1 = input float32[32] slot=1 aligned
%2 = view float32[32] %0 axes=[(8,1,0,8),(4,0,0,4)]
%3 = map float32[32] %2 %1 op=mul
%4 = reduce float32[4] %3 reduction=sum outer=1 length=8 inner=4
output %4
)");
}

TEST_CASE("a long reduction gets two stages") {
  CHECK(After("split_reductions", "cpu", R"(
%x = input float32[32768] slot=0
%s = reduce float32[8] %x reduction=max outer=1 length=4096 inner=8
output %s
)") == R"(
%0 = input float32[32768] slot=0
%1 = reduce float32[256] %0 reduction=max outer=1 length=4096 inner=8 parts=32
%2 = reduce float32[8] %1 reduction=max outer=1 length=32 inner=8
output %2
)");
}

TEST_CASE("each piece gets a node of its own") {
  CHECK(After("separate_pieces", "generic", R"(
%x = input float32[4] slot=0
%c = concat float32[8] %x %x rows=1 in_place
output %c
)") == R"(
%0 = input float32[4] slot=0
%1 = copy float32[4] %0 tag=3
%2 = copy float32[4] %0 tag=4
%3 = concat float32[8] %1 %2 rows=1 in_place
output %3
)");
}
// clang-format on

}  // namespace

}  // namespace tf_opencl::compiler
