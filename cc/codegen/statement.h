// The statements that kernels are generated from, and their one renderer to OpenCL C. Expressions
// are text, made by spelling.h and ExpressionWriter.

#ifndef TF_OPENCL_CC_CODEGEN_STATEMENT_H_
#define TF_OPENCL_CC_CODEGEN_STATEMENT_H_

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "cc/ir/dtype.h"

namespace tf_opencl::compiler {

struct Type {
  enum class Space { kPrivate, kLocal, kGlobal };

  Type Vector(int lanes) const { return {lanes > 1 ? name + std::to_string(lanes) : name}; }
  Type Pointer(Space to, bool writes = true) const { return {name, true, to, !writes}; }

  std::string name;  // Of the value, or of what it points to.
  bool is_pointer = false;
  Space space = Space::kPrivate;
  bool points_to_const = false;
};
void AppendPiece(std::string& out, const Type& type);

inline const Type kVoid{"void"}, kBool{"bool"}, kInt{"int"}, kFloat{"float"};
inline const Type kIndex{"idx"};  // See kernels/prelude.cl.
// Of an element in memory, and in a register, where the half types are floats.
Type StorageType(ir::DType dtype);
Type RegisterType(ir::DType dtype);

struct Variable {
  Type type;
  std::string name;
};

struct Definition {
  Variable variable;
  std::string value;
  bool is_mutable = false;
};
struct Assignment {
  std::string target, value;
};
struct Call {
  std::string function;
  std::vector<std::string> arguments;
};
struct Return {
  std::string value = {};
};
// For local memory.
struct Barrier {};

// These three have a body.
struct If {
  std::string condition;
};
struct Loop {
  Definition counter;
  std::string condition, advance;
  int unroll = 0;  // Zero leaves it to the driver.
};
// It is always inlined.
struct Function {
  Type result;
  std::string name;
  std::vector<Variable> parameters;
  bool sees_kernel = true;  // Its parameters start with KERNEL_PARAMETERS.
};

struct Alias {
  Variable variable;
};
struct Record {
  std::string name;
  std::vector<Variable> fields;
};
struct Macro {
  std::string name, value;
};
struct EndOfMacro {
  std::string name;
};
// Hand-written code, which must outlive the statement.
struct Source {
  std::string_view text;
};

struct Statement {
  template <typename Kind>
  Statement(Kind kind, std::vector<Statement> body = {})
      : detail(std::move(kind)), body(std::move(body)) {}

  std::variant<Definition, Assignment, Call, Return, Barrier, If, Loop, Function, Alias, Record,
               Macro, EndOfMacro, Source>
      detail;
  std::vector<Statement> body;
};
using Statements = std::vector<Statement>;

// `statement` itself if the condition is empty.
Statement OnlyIf(const std::string& condition, Statement statement);

std::string Render(const Statements& statements);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_STATEMENT_H_
