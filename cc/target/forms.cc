// The paces of the forms for GPUs are fitted to the times of their tilings on an H200, and that of
// `tma` on an H100. Elsewhere only the order that they give counts.

#include "cc/target/forms.h"

namespace tf_opencl::compiler {
namespace {

using ir::DType;

// kernels/vendor/ says what these marks are for.
constexpr char kHidden[] = "//sm_90a: ";
constexpr char kExit[] = "exit; //until edited";
// The swizzle of local memory repeats after this many bytes, and must start at a multiple.
constexpr int kSwizzleBytes = 1024;

// Each instruction multiplies 32 bytes' worth of k.
MatrixUnit PtxUnit(const std::string& before_k, const std::string& after_k,
                   const std::string& last_type) {
  MatrixUnit unit{};
  for (const auto& [dtype, type] : {std::pair(DType::kFloat16, ".f16"),
                                    {DType::kBfloat16, ".bf16"},
                                    {DType::kFloat32, ".tf32"}}) {
    unit.instructions[dtype] = before_k + std::to_string(32 / ir::SizeOf(dtype)) + after_k +
                               ".f32" + type + type + last_type;
  }
  unit.lanes = 32;
  unit.line_bytes = 128;
  unit.retargets = {{".target sm_", ".target sm_"}};
  unit.edits = {{kExit, ""}};
  // OpenCL has no way to ask that a number of work-groups fit into the registers together.
  unit.residency = {".reqntid", ".minnctapersm #\n.reqntid"};
  unit.macros["EXIT_UNTIL_EDITED"] = std::string("\"") + kExit + '"';
  return unit;
}

MatrixUnit WgmmaUnit() {
  // The compiler puts the number of columns in place of the `#`.
  MatrixUnit unit = PtxUnit("wgmma.mma_async.sync.aligned.m64n#k", "", "");
  unit.reads_local_memory = true;
  unit.retargets = {{".target sm_90,", ".target sm_90a,"}};
  unit.edits.push_back({kHidden, ""});
  unit.macros["HIDDEN"] = std::string("\"") + kHidden + '"';
  return unit;
}

}  // namespace

// None of these is ever destroyed: TensorFlow may run ops until the very end of the process.

const Form& CpuForm() {
  static const Form& form = *new Form{"cpu",
                                      Form::Kind::kCpu,
                                      /*tiles=*/{},
                                      {0.014, 0, 0.2, 0, 0, 2000, 0.3, 30000, 0.5, 1, 3},
                                      /*local_alignment=*/32,
                                      /*layout=*/{},
                                      "product/cpu_loader",
                                      {"product/cpu"},
                                      /*chain=*/{}};
  return form;
}

const Form& PortableForm() {
  static const Form& form =
      *new Form{"portable",
                Form::Kind::kPortable,
                {{128, 128, 8, 16, 8, 2, 2},
                 {64, 128, 16, 8, 8, 2, 3},
                 {64, 64, 16, 8, 8, 2, 6},
                 {128, 32, 16, 8, 4, 2, 4},
                 {64, 64, 16, 4, 4, 2, 4},
                 {32, 32, 16, 4, 4, 2, 12},
                 {16, 64, 16, 4, 4, 2, 12},
                 {64, 16, 16, 4, 4, 2, 12}},
                {0.0027, 0.0066, 0.041, 450, 0.48, 4700, 0.096, 4000, 0.3, 1, 1, 128},
                /*local_alignment=*/32,
                /*layout=*/{},
                "product/portable_loader",
                {"product/subtile", "product/portable", "product/staged"},
                {"attention/pairs", "attention/portable"}};
  return form;
}

const Form& LeanPortableForm() {
  static const Form& form = *[] {
    Form* lean = new Form(PortableForm());
    lean->tiles.insert(lean->tiles.end(), {{128, 128, 8, 8, 8, 2, 2},
                                           {128, 64, 16, 8, 4, 2, 2},
                                           {128, 32, 8, 8, 4, 2, 4},
                                           {32, 32, 8, 4, 4, 2, 12},
                                           {16, 64, 8, 4, 4, 2, 12},
                                           {64, 16, 8, 4, 4, 2, 12}});
    return lean;
  }();
  return form;
}

const Form& RoomyPortableForm() {
  static const Form& form = *[] {
    Form* roomy = new Form(LeanPortableForm());
    roomy->tiles.insert(roomy->tiles.end(),
                        {{128, 128, 16, 8, 8, 2, 2}, {128, 64, 16, 8, 8, 2, 4}});
    roomy->layout = {"vendor/intel_registers"};
    return roomy;
  }();
  return form;
}

// Intel's compiler takes many more than are estimated, once it has them.
int RegistersOf(const Form& form, const Family& family) {
  return &form == &RoomyPortableForm() ? 160 : family.registers;
}

const Form& UnstagedForm() {
  static const Form& form =
      *new Form{"unstaged",
                Form::Kind::kPortable,
                {{32, 32, 4, 4, 4, 0, 8}, {16, 64, 4, 4, 4, 0, 8}, {64, 16, 4, 4, 4, 0, 8}},
                PortableForm().pace,
                /*local_alignment=*/16,
                /*layout=*/{},
                "product/unstaged_loader",
                {"product/subtile", "product/unstaged"},
                /*chain=*/{}};
  return form;
}

const Form& MmaForm() {
  static const Form& form =
      *new Form{"mma",
                Form::Kind::kMatrix,
                {{128, 128, 0, 64, 64, 3, 2},
                 {128, 64, 0, 64, 32, 3, 3},
                 {64, 64, 0, 32, 32, 3, 4},
                 {64, 32, 0, 16, 32, 4, 4}},
                {0.0011, 0.0007, 0.024, 320, 0.42, 2500, 0.084, 6000, 0.11},
                kSwizzleBytes,
                {"vendor/nvidia"},
                "product/matrix_loader",
                {"vendor/nvidia_mma", "product/multiply_mma", "product/matrix"},
                {"attention/pairs", "vendor/nvidia_mma", "attention/matrix", "attention/mma"},
                new MatrixUnit(PtxUnit("mma.sync.aligned.m16n8k", ".row.col", ".f32"))};
  return form;
}

const Form& Mma64Form() {
  static const Form& form = *[] {
    MatrixUnit* unit = new MatrixUnit(PtxUnit("", "", ""));
    unit->instructions = {{DType::kFloat64, "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"}};
    return new Form{"mma64",
                    Form::Kind::kPortable,
                    {{128, 128, 0, 64, 32, 2, 1},
                     {128, 64, 0, 32, 32, 2, 2},
                     {64, 64, 0, 32, 32, 2, 3},
                     {32, 32, 0, 16, 16, 2, 6}},
                    {0.005, 0.03, 0.08, 450, 0.48, 4700, 0.19, 4000, 0.6},
                    /*local_alignment=*/32,
                    /*layout=*/{},
                    "product/portable_loader",
                    {"vendor/nvidia_mma64", "product/staged"},
                    /*chain=*/{},
                    unit};
  }();
  return form;
}

const Form& WgmmaForm() {
  static const Form& form =
      *new Form{"wgmma",
                Form::Kind::kMatrix,
                {{128, 256, 0, 16, 256, 4, 1},
                 {128, 192, 0, 16, 192, 5, 1},
                 {192, 128, 0, 16, 128, 5, 1},
                 {128, 128, 0, 16, 128, 3, 2},
                 {128, 96, 0, 16, 96, 4, 2},
                 {128, 64, 0, 16, 64, 3, 3},
                 {64, 128, 0, 16, 128, 3, 3},
                 {64, 128, 0, 16, 128, 2, 4},
                 {64, 64, 0, 16, 64, 3, 4},
                 {64, 64, 0, 16, 64, 6, 2},
                 {128, 32, 0, 16, 32, 3, 3},
                 {64, 32, 0, 16, 32, 6, 3},
                 {64, 128, 0, 16, 128, 6, 1},
                 {64, 128, 0, 16, 128, 4, 2}},
                {0.00035, 0, 0.035, 500, 0.28, 1650, 0.084, 6000, 0.11, 1.2, 1.95},
                kSwizzleBytes,
                {"vendor/nvidia"},
                "product/matrix_loader",
                {"vendor/nvidia_wgmma", "product/multiply_wgmma", "product/matrix"},
                {"attention/pairs", "vendor/nvidia_wgmma", "attention/matrix", "attention/wgmma"},
                new MatrixUnit(WgmmaUnit())};
  return form;
}

const Form& TmaForm() {
  static const Form& form = *[] {
    MatrixUnit* unit = new MatrixUnit(WgmmaUnit());
    // Older assemblers take a map's strides in other units, and the probe would read out of bounds.
    unit->retargets.push_back({".version 9.", ".version 9."});
    return new Form{"tma",
                    Form::Kind::kMatrix,
                    {{128, 256, 0, 16, 256, 4, 1},
                     {256, 128, 0, 32, 128, 4, 1},
                     {128, 192, 0, 16, 192, 4, 1},
                     {128, 128, 0, 16, 128, 6, 1},
                     {128, 128, 0, 32, 128, 6, 1},
                     {128, 64, 0, 32, 64, 8, 1}},
                    {0.00055, 0, 0.054, 0, 0, 940, 0.097, 6000, 0.11},
                    kSwizzleBytes,
                    {"vendor/nvidia", "vendor/nvidia_tma"},
                    "product/box_loader",
                    {"vendor/nvidia_wgmma", "product/slices", "product/pipeline"},
                    /*chain=*/{},
                    unit,
                    /*is_persistent=*/true};
  }();
  return form;
}

}  // namespace tf_opencl::compiler
