// Fills the skeletons of kernels/stencil/. The operands are expressions, like the epilogue.

#include <functional>
#include <string>
#include <vector>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/codegen/epilogue.h"
#include "cc/codegen/kernels.h"
#include "cc/schedule/stencil.h"

namespace tf_opencl::compiler {
namespace {

using Direction = ir::ConvolutionNode::Direction;

// Rounds up, whatever the sign.
int64_t Ceiling(int64_t n, int64_t divisor) { return n / divisor + (n % divisor > 0); }

class StencilWriter {
 public:
  explicit StencilWriter(KernelWriter& kernel)
      : kernel_(kernel),
        head_(*kernel.group().head),
        convolution_(*head_.As<ir::ConvolutionNode>()),
        stencil_(*Stencil::Of(convolution_)),
        tiling_(*ChooseTiling(convolution_, head_.operands[0]->dtype, kernel.target())),
        channels_(stencil_.groups * stencil_.group_outputs),
        skeleton_(kernel) {}

  KernelCode Write() {
    kernel_.UseSubgroups(tiling_.group_size);  // Or Intel's compiler may widen them, and spill.
    OfferRows();
    OfferColumns();
    const int64_t groups = OfferShares();
    DeclareInput();
    skeleton_.Include("stencil/patch");
    const int64_t local_bytes =
        convolution_.direction == Direction::kFilter ? IncludeFilterGradient() : IncludeConvolve();
    KernelCode code = kernel_.Finish(
        "stencil",
        {Call{"compute_stencil", {"KERNEL_ARGUMENTS", "group", "(__local float*)shared"}}},
        {groups, tiling_.group_size, local_bytes});
    code.batchable = false;
    return code;
  }

 private:
  // Step 0 is the first to end a row of the output.
  void OfferRows() {
    const Stencil::Axis& down = stencil_.down;
    const int64_t lag = (stencil_.LiveRows() - 1) * down.stride - down.before;
    const int64_t first_input = down.spread == 1 ? lag : -Ceiling(-lag, down.spread);
    skeleton_.Offer("TAPS_Y", down.taps);
    skeleton_.Offer("STRIDE_Y", down.stride);
    skeleton_.Offer("SPREAD_Y", down.spread);
    skeleton_.Offer("LIVE_ROWS", stencil_.LiveRows());
    OfferSize("INPUT_HEIGHT", down.input);
    OfferSize("OUTPUT_HEIGHT", down.output);
    OfferSize("FIRST_INPUT_ROW", first_input);
    OfferSize("FIRST_OUTPUT_ROW", first_input * down.spread - lag);
    OfferSize("FIRST_STEP", -Ceiling(first_input, down.stride));
    OfferSize("END_STEP", Ceiling(down.input - first_input, down.stride));
  }

  void OfferColumns() {
    const Stencil::Axis& across = stencil_.across;
    const int64_t margin = Ceiling(across.before, across.spread);
    skeleton_.Offer("TAPS_X", across.taps);
    skeleton_.Offer("STRIDE_X", across.stride);
    skeleton_.Offer("SPREAD_X", across.spread);
    skeleton_.Offer("PHASE", margin * across.spread - across.before);
    skeleton_.Offer("STRIP", tiling_.strip);
    skeleton_.Offer("IS_RAGGED", int{IsRagged()});
    OfferSize("INPUT_WIDTH", across.input);
    OfferSize("OUTPUT_WIDTH", across.output);
    OfferSize("FIRST_INPUT_COLUMN", -margin);
  }

  // Returns the number of work-groups.
  int64_t OfferShares() {
    const int64_t slices = CeilDiv(channels_ / tiling_.lanes, tiling_.width);
    skeleton_.Offer("LANES", tiling_.lanes);
    skeleton_.Offer("DEPTH", stencil_.depth);
    skeleton_.OfferDivisor("SLICES", slices);
    skeleton_.OfferDivisor("WIDTH", tiling_.width);
    skeleton_.OfferDivisor("STRIPS", tiling_.strips);
    skeleton_.OfferDivisor("BANDS", tiling_.bands);
    OfferSize("BAND_ROWS", tiling_.band_rows);
    OfferSize("VECTORS", channels_ / tiling_.lanes);
    OfferSize("TEAM", tiling_.team);
    OfferSize("PATCHES", tiling_.Patches(stencil_));
    OfferSize("PART_PATCHES", tiling_.part_patches);
    return tiling_.Parts(stencil_) * slices;
  }

  void OfferSize(const std::string& name, int64_t size) {
    skeleton_.Offer(name, kernel_.Size(size));
  }

  bool IsRagged() const { return stencil_.across.output % tiling_.strip != 0; }

  Index FirstChannel(IndexSpace& space) const {
    return space.Variable("vector", channels_ / tiling_.lanes) * tiling_.lanes;
  }

  Index Pixel(IndexSpace& space, int64_t Stencil::Axis::*size, const std::string& x) const {
    const int64_t height = stencil_.down.*size, width = stencil_.across.*size;
    const Index image = space.Variable("image", stencil_.images);
    const Index row = image * height + space.Variable("y", height);
    return row * width + space.Variable(x, width);
  }

  // A function that fills values[depth][lane] with elements of an operand. `locate` gets the
  // output's channel, and the depth.
  void DeclareLoad(const std::string& name, std::vector<Variable> parameters, int operand,
                   int depth, int width,
                   const std::function<Index(IndexSpace&, const Index&, int)>& locate) {
    ExpressionWriter writer(kernel_, width);
    parameters.push_back({kIndex, "vector"});
    parameters.push_back({kFloat.Pointer(Type::Space::kPrivate), "values"});
    writer.Open(Function{kVoid, name, parameters});
    for (int i = 0; i < depth * tiling_.lanes; ++i) {
      IndexSpace& space = writer.space();
      const Index index = locate(space, FirstChannel(space) + i % tiling_.lanes, i / tiling_.lanes);
      writer.Add(
          Assignment{StrCat("values[", i, "]"), writer.Element(head_.operands[operand], index)});
    }
    writer.Close();
    kernel_.Declare(writer.Take());
  }

  void DeclareInput() {
    const int64_t depth = stencil_.depth,
                  run = depth * CeilDiv(tiling_.lanes, stencil_.group_outputs);
    DeclareLoad("load_input", kPixel, 0, depth, /*width=*/run & -run,
                [&](IndexSpace& space, const Index& channel, int level) {
                  return (Pixel(space, &Stencil::Axis::input, "x") * stencil_.groups +
                          space.Divide(channel, stencil_.group_outputs)) *
                             depth +
                         level;
                });
  }

  // These return the local memory that they need.
  int64_t IncludeFilterGradient() {
    DeclareLoad("load_gradient", kPixel, 1, 1, tiling_.lanes,
                [&](IndexSpace& space, const Index& channel, int) {
                  return Pixel(space, &Stencil::Axis::output, "x") * channels_ + channel;
                });
    skeleton_.Offer("RESULT", kernel_.Tensor(&head_, /*written=*/true));
    skeleton_.Include("stencil/filter_gradient");
    return sizeof(float) * stencil_.across.taps * stencil_.depth * tiling_.lanes *
           tiling_.group_size;
  }

  int64_t IncludeConvolve() {
    const int64_t taps = stencil_.down.taps * stencil_.across.taps, depth = stencil_.depth;
    DeclareLoad("load_filter", {{kIndex, "tap"}}, 1, depth, tiling_.lanes,
                [&](IndexSpace& space, const Index& channel, int level) {
                  const Index tap = space.Variable("tap", taps);
                  if (convolution_.direction == Direction::kForward)
                    return (tap * depth + level) * channels_ + channel;
                  const int64_t in_group = stencil_.group_outputs;
                  const Index line =
                      (tap * -1 + (taps - 1)) * in_group + space.Remainder(channel, in_group);
                  return (line * stencil_.groups + space.Divide(channel, in_group)) * depth + level;
                });

    Epilogue epilogue(kernel_, skeleton_, tiling_.lanes);
    std::vector<Variable> coordinates = kPixel;
    coordinates.push_back({kIndex, "vector"});
    ExpressionWriter& writer = epilogue.Open(coordinates, kFloat);
    const std::string width = kernel_.Size(stencil_.across.output);
    std::vector<Epilogue::Row> rows;
    for (int column = 0; column < std::min<int64_t>(tiling_.strip, stencil_.across.output);
         ++column) {
      const std::string x = StrCat("x + ", column);
      const bool is_guarded = IsRagged() && column >= stencil_.across.output % tiling_.strip;
      const std::string own =
          writer.Let(kIndex, is_guarded ? StrCat("min(", x, ", ", width, " - 1)") : x);
      const Index pixel = Pixel(writer.space(), &Stencil::Axis::output, own);
      rows.push_back({pixel * channels_ + FirstChannel(writer.space()),
                      is_guarded ? StrCat(x, " < ", width) : ""});
    }
    epilogue.Close(rows);
    skeleton_.Include("stencil/convolve");
    return epilogue.TallyBytes(tiling_.team, tiling_.width * tiling_.lanes);
  }

  const std::vector<Variable> kPixel = {{kIndex, "image"}, {kIndex, "y"}, {kIndex, "x"}};

  KernelWriter& kernel_;
  const ir::Node& head_;
  const ir::ConvolutionNode& convolution_;
  const Stencil stencil_;
  const StencilTiling tiling_;
  const int64_t channels_;  // Of the output.
  SkeletonWriter skeleton_;
};

}  // namespace

KernelCode WriteStencilKernel(KernelWriter& kernel) { return StencilWriter(kernel).Write(); }

}  // namespace tf_opencl::compiler
