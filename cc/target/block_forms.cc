// AMD's and Intel's forms. Nothing here was measured: the paces come from data sheets, and only the
// order that they give counts.

#include <utility>

#include "cc/target/forms.h"

namespace tf_opencl::compiler {
namespace {

using ir::DType;

constexpr Pace kPace = {0.0016, 0.006, 0.05, 500, 0.4, 2500, 0.1, 6000, 0.15, 1.1, 1.1};

Form* BlockForm(std::string name, std::string_view file, int lanes, const Block& block,
                const std::string& float16, const std::string& bfloat16,
                std::vector<TileShape> tiles) {
  auto* unit = new MatrixUnit{};
  unit->instructions[DType::kFloat16] = float16;
  if (!bfloat16.empty()) unit->instructions[DType::kBfloat16] = bfloat16;
  unit->lanes = lanes;
  unit->block = block;
  return new Form{std::move(name),         Form::Kind::kMatrix,
                  std::move(tiles),        kPace,
                  /*local_alignment=*/128, {"blocks/layout", file},
                  "product/block_loader",  {"product/blocks"},
                  {"attention/blocks"},    unit};
}

const Form& WmmaForm(const std::string& name, std::string_view file, int words,
                     const char* condition) {
  return *BlockForm(name, file, 32,
                    {16, 16, 16, /*row_words=*/words, /*column_words=*/words, /*row_chunk=*/8,
                     /*column_chunk=*/8, /*registers=*/256, /*least_resident=*/256, condition},
                    "v_wmma_f32_16x16x16_f16", "v_wmma_f32_16x16x16_bf16",
                    {{128, 128, 32, 64, 64, 1, 5},
                     {128, 128, 32, 64, 32, 1, 4},
                     {128, 64, 32, 64, 32, 1, 8},
                     {64, 128, 32, 32, 64, 1, 8},
                     {64, 64, 32, 32, 32, 1, 12},
                     {128, 32, 32, 32, 32, 1, 10},
                     {32, 128, 32, 32, 32, 1, 10},
                     {32, 32, 32, 16, 16, 1, 16}});
}

const Form& DpasForm(const std::string& name, int lanes, std::vector<TileShape> tiles) {
  return *BlockForm(name, "vendor/intel_dpas", lanes,
                    {8, lanes, 16, /*row_words=*/64 / lanes, /*column_words=*/8, /*row_chunk=*/16,
                     /*column_chunk=*/8, /*registers=*/236, /*least_resident=*/256,
                     "defined(cl_intel_subgroup_matrix_multiply_accumulate) && "
                     "defined(cl_intel_subgroup_local_block_io)"},
                    "dpas", "dpas", std::move(tiles));
}

}  // namespace

// None of these is ever destroyed: TensorFlow may run ops until the very end of the process.

const Form& Wmma3Form() {
  static const Form& form = WmmaForm("wmma3", "vendor/amd_wmma3", 8,
                                     "defined(__GFX11__) && __AMDGCN_WAVEFRONT_SIZE != 64");
  return form;
}

const Form& Wmma4Form() {
  static const Form& form = WmmaForm("wmma4", "vendor/amd_wmma4", 4,
                                     "defined(__GFX12__) && __AMDGCN_WAVEFRONT_SIZE != 64");
  return form;
}

const Form& MfmaForm() {
  static const Form& form = *BlockForm(
      "mfma", "vendor/amd_mfma", 64,
      {16, 16, 16, /*row_words=*/2, /*column_words=*/2, /*row_chunk=*/4, /*column_chunk=*/4,
       /*registers=*/192, /*least_resident=*/512,
       "defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)"},
      "v_mfma_f32_16x16x16", "v_mfma_f32_16x16x",
      {{128, 128, 32, 64, 64, 1, 3},
       {128, 64, 32, 64, 32, 1, 4},
       {64, 128, 32, 32, 64, 1, 4},
       {64, 64, 32, 32, 32, 1, 6},
       {128, 32, 32, 32, 32, 1, 5},
       {32, 128, 32, 32, 32, 1, 5},
       {32, 32, 64, 16, 16, 1, 6}});
  return form;
}

const Form& Dot2Form() {
  static const Form& form = *[] {
    Form* dots =
        BlockForm("dot2", "vendor/amd_dot2", 32,
                  {16, 8, 4, /*row_words=*/8, /*column_words=*/2, /*row_chunk=*/4,
                   /*column_chunk=*/4, /*registers=*/144, /*least_resident=*/512,
                   "defined(__gfx906__) || defined(__gfx1011__) || defined(__gfx1012__) || "
                   "(defined(__GFX10__) && !defined(__gfx1010__) && !defined(__gfx1013__))"},
                  "v_dot2", "",
                  {{128, 128, 32, 64, 32, 1, 4},
                   {128, 64, 32, 32, 32, 1, 5},
                   {64, 128, 32, 32, 32, 1, 5},
                   {64, 64, 32, 32, 32, 1, 8},
                   {128, 32, 32, 32, 16, 1, 6},
                   {32, 128, 32, 16, 32, 1, 6},
                   {32, 32, 32, 16, 16, 1, 12}});
    dots->pace.multiply *= 2;
    // At twice the portable form's rate, storing the scores is still faster.
    dots->chain = {};
    return dots;
  }();
  return form;
}

const Form& LeanDot2Form() {
  static const Form& form = *[] {
    auto* unit = new MatrixUnit(*Dot2Form().unit);
    unit->block->registers = 112;
    Form* lean = new Form(Dot2Form());
    lean->unit = unit;
    return lean;
  }();
  return form;
}

const Form& Dpas8Form() {
  static const Form& form = DpasForm("dpas8", 8,
                                     {{256, 128, 32, 32, 32, 1, 2},
                                      {128, 128, 32, 32, 32, 1, 4},
                                      {128, 128, 32, 32, 16, 1, 2},
                                      {128, 64, 32, 32, 16, 1, 4},
                                      {64, 128, 32, 32, 16, 1, 4},
                                      {64, 64, 32, 16, 16, 1, 4},
                                      {128, 32, 32, 16, 16, 1, 4},
                                      {32, 128, 32, 16, 16, 1, 4},
                                      {32, 32, 32, 8, 8, 1, 4}});
  return form;
}

const Form& Dpas16Form() {
  static const Form& form = DpasForm("dpas16", 16,
                                     {{256, 128, 32, 64, 32, 1, 2},
                                      {128, 128, 32, 64, 32, 1, 4},
                                      {128, 128, 32, 32, 32, 1, 2},
                                      {128, 64, 32, 32, 32, 1, 4},
                                      {64, 128, 32, 32, 32, 1, 4},
                                      {64, 64, 32, 32, 16, 1, 4},
                                      {128, 32, 32, 32, 16, 1, 4},
                                      {32, 128, 32, 32, 16, 1, 4},
                                      {32, 32, 32, 16, 8, 1, 4}});
  return form;
}

}  // namespace tf_opencl::compiler
