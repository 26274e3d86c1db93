#include "cc/codegen/statement.h"

#include "cc/base/strings.h"
#include "cc/ir/routine.h"

namespace tf_opencl::compiler {
namespace {

class Renderer {
 public:
  void Write(const Statements& statements) {
    for (const Statement& statement : statements) {
      std::visit([&](const auto& detail) { Write(detail, statement.body); }, statement.detail);
    }
  }

  std::string text;

 private:
  template <typename... Pieces>
  void Line(const Pieces&... pieces) {
    text.append(2 * depth_, ' ');
    StrAppend(text, pieces..., '\n');
  }

  void Block(const std::string& header, const Statements& body) {
    Line(header, " {");
    ++depth_;
    Write(body);
    --depth_;
    Line("}");
  }

  static std::string Spell(const Variable& variable) {
    return StrCat(variable.type, " ", variable.name);
  }

  void Write(const Definition& definition, const Statements&) {
    const bool is_const = !definition.is_mutable && !definition.variable.type.is_pointer;
    Line(is_const ? "const " : "", Spell(definition.variable),
         definition.value.empty() ? "" : " = ", definition.value, ";");
  }
  void Write(const Assignment& assignment, const Statements&) {
    Line(assignment.target, " = ", assignment.value, ";");
  }
  void Write(const Call& call, const Statements&) {
    Line(call.function, "(", StrJoin(call.arguments, ", "), ");");
  }
  void Write(const Return& exit, const Statements&) {
    Line("return", exit.value.empty() ? "" : " ", exit.value, ";");
  }
  void Write(const Barrier&, const Statements&) { Line("barrier(CLK_LOCAL_MEM_FENCE);"); }
  void Write(const If& branch, const Statements& body) {
    Block(StrCat("if (", branch.condition, ")"), body);
  }
  void Write(const Loop& loop, const Statements& body) {
    if (loop.unroll) Line("#pragma unroll ", loop.unroll);
    Block(StrCat("for (", Spell(loop.counter.variable), " = ", loop.counter.value, "; ",
                 loop.condition, "; ", loop.advance, ")"),
          body);
  }
  void Write(const Function& function, const Statements& body) {
    std::vector<std::string> parameters;
    if (function.sees_kernel) parameters.push_back("KERNEL_PARAMETERS");
    for (const Variable& parameter : function.parameters) parameters.push_back(Spell(parameter));
    Block(
        StrCat("INLINE ", function.result, " ", function.name, "(", StrJoin(parameters, ", "), ")"),
        body);
  }
  void Write(const Alias& alias, const Statements&) {
    Line("typedef ", Spell(alias.variable), ";");
  }
  void Write(const Record& record, const Statements&) {
    std::string fields;
    for (const Variable& field : record.fields) StrAppend(fields, " ", Spell(field), ";");
    Line("typedef struct {", fields, " } ", record.name, ";");
  }
  void Write(const Macro& macro, const Statements&) {
    Line("#define ", macro.name, " ", macro.value);
  }
  void Write(const EndOfMacro& macro, const Statements&) { Line("#undef ", macro.name); }
  void Write(const Source& source, const Statements&) { Line(source.text); }

  int depth_ = 0;
};

}  // namespace

void AppendPiece(std::string& out, const Type& type) {
  constexpr const char* kSpaces[] = {"", "__local ", "__global "};
  StrAppend(out, kSpaces[static_cast<int>(type.space)], type.points_to_const ? "const " : "",
            type.name, type.is_pointer ? "*" : "");
}

Type StorageType(ir::DType dtype) { return {ir::StorageTypeName(dtype)}; }

Type RegisterType(ir::DType dtype) { return StorageType(ir::ComputeType(dtype)); }

Statement OnlyIf(const std::string& condition, Statement statement) {
  if (condition.empty()) return statement;
  return {If{condition}, {std::move(statement)}};
}

std::string Render(const Statements& statements) {
  Renderer renderer;
  renderer.Write(statements);
  return std::move(renderer.text);
}

}  // namespace tf_opencl::compiler
