// The one list of ops. Kernel registration, clustering and the coverage report all read it.

#ifndef TF_OPENCL_CC_OPS_REGISTRY_H_
#define TF_OPENCL_CC_OPS_REGISTRY_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "cc/ops/op_call.h"

namespace tf_opencl::ops {

class TypeSet {
 public:
  constexpr TypeSet() = default;
  constexpr TypeSet(DType dtype) : bits_(uint64_t{1} << static_cast<int>(dtype)) {}

  friend constexpr TypeSet operator|(TypeSet a, TypeSet b) { return TypeSet(a.bits_ | b.bits_); }
  friend constexpr TypeSet operator-(TypeSet a, TypeSet b) { return TypeSet(a.bits_ & ~b.bits_); }
  bool Contains(DType dtype) const;
  std::vector<DType> List() const;

 private:
  constexpr explicit TypeSet(uint64_t bits) : bits_(bits) {}
  uint64_t bits_ = 0;
};

constexpr TypeSet kHalves = TypeSet(DType::kFloat16) | DType::kBfloat16;
constexpr TypeSet kFullFloats = TypeSet(DType::kFloat32) | DType::kFloat64;
constexpr TypeSet kFloats = kHalves | kFullFloats;
constexpr TypeSet kComplexes = TypeSet(DType::kComplex64) | DType::kComplex128;
constexpr TypeSet kIndices = TypeSet(DType::kInt32) | DType::kInt64;
constexpr TypeSet kSigned = kIndices | DType::kInt8 | DType::kInt16;
constexpr TypeSet kUnsigned =
    TypeSet(DType::kUint8) | DType::kUint16 | DType::kUint32 | DType::kUint64;
constexpr TypeSet kIntegers = kSigned | kUnsigned;
constexpr TypeSet kReals = kFloats | kIntegers;
constexpr TypeSet kNumbers = kReals | kComplexes;
constexpr TypeSet kAllTypes = kNumbers | DType::kBool;
// TensorFlow keeps int32 variables on the CPU.
constexpr TypeSet kStorable = kAllTypes - DType::kInt32;

// Only Cast takes these. The IR doesn't know them, and sees their bytes as uint8.
constexpr auto kFloat8E5M2 = static_cast<DType>(24), kFloat8E4M3 = static_cast<DType>(25);
constexpr auto kInt4 = static_cast<DType>(29), kUint4 = static_cast<DType>(30);
constexpr TypeSet kFloat8s = TypeSet(kFloat8E5M2) | kFloat8E4M3;
constexpr TypeSet kNibbles = TypeSet(kInt4) | kUint4;
constexpr TypeSet kNarrow = kFloat8s | kNibbles;
DType SeenAs(DType dtype);

// An op sees a CSRSparseMatrix as five tensors: its int64 shape and the int32 offsets of its
// batches, both on the host, and then the int32 offsets of the rows in each batch, the int32
// columns, and the values.
constexpr int kMatrixParts = 5;

using OpFunction = std::function<Results(OpCall&)>;

// Arguments, defaults and the types allowed come from TensorFlow's definition of the op. A kernel
// is registered for each combination of types that both the definition and Types() allow.
// int32 tensors cross the kernel's boundary in host memory, as TensorFlow expects; the op needn't
// care, since the executor moves them.
struct OpSpec {
  // Narrows a type attribute. One that is left alone takes all of kAllTypes.
  OpSpec& Types(const std::string& attribute, TypeSet set);
  OpSpec& T(TypeSet set) { return Types("T", set); }
  // Admits only those combinations of type attributes for which `accept` is true.
  using TypeChoice = std::map<std::string, DType>;
  OpSpec& Where(std::function<bool(const TypeChoice&)> accept);
  // The arguments, by name, that the op reads with Read, Ints, Int or Float.
  OpSpec& Host(std::initializer_list<const char*> arguments);
  // The op Reads computed values, as for a shape that depends on data. It stays out of clusters.
  OpSpec& ReadsDevice();
  // The op uses Counter or Nonce. It stays out of clusters.
  OpSpec& Stateful();
  // The op writes into its first input, with Variable and Assign, and gives no results: that input
  // itself is the output, as for an op on reference variables. It stays out of clusters.
  OpSpec& InPlace();
  // The op's variants are sparse matrices. It stays out of clusters.
  OpSpec& OnMatrices();
  // The CPU's class of error for a variable that doesn't exist, if that isn't kNotFound.
  OpSpec& WithoutVariable(Code code);
  // The op's int32 outputs are data rather than shapes, and may be large. They stay in device
  // memory, from where TensorFlow fetches them only for a reader on the host.
  OpSpec& KeepsResults();
  // The outputs depend on the shapes of the inputs alone.
  OpSpec& ShapeOnly();
  // TensorFlow's own DEFAULT kernel runs the op; this definition serves only inside clusters.
  OpSpec& InClustersOnly();

  std::string name;
  OpFunction function;
  std::map<std::string, TypeSet> types;
  std::function<bool(const TypeChoice&)> accept;
  std::vector<std::string> host_arguments;
  bool reads_device = false;
  bool stateful = false;
  bool in_place = false;
  bool on_matrices = false;
  Code without_variable = Code::kNotFound;
  bool keeps_results = false;
  bool shape_only = false;
  bool in_clusters_only = false;
};

OpSpec& Register(const std::string& name, OpFunction function);

// Null if the op isn't registered.
const OpSpec* FindOp(const std::string& name);
const std::map<std::string, OpSpec>& AllOps();

// Opens the block in which a file registers its family of ops:
//
//   TF_OPENCL_REGISTER_OPS { Register("Softmax", Softmax).T(kFloats); }
#define TF_OPENCL_REGISTER_OPS                                                     \
  static void RegisterFamily();                                                    \
  [[maybe_unused]] static const bool kFamilyRegistered = (RegisterFamily(), true); \
  static void RegisterFamily()

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_REGISTRY_H_
