#include <algorithm>
#include <unordered_map>

#include "cc/base/strings.h"
#include "cc/ir/element.h"
#include "cc/ir/fields.h"
#include "cc/ir/graph.h"
#include "cc/ir/text.h"

namespace tf_opencl::ir {
namespace {

constexpr int64_t kMostElements = 1024;

std::string Elements(const Node& node) {
  const std::string& bytes = node.As<ConstantNode>()->bytes;
  const DType part = RealType(node.dtype);
  std::vector<std::string> elements;
  for (size_t i = 0; i < bytes.size() && elements.size() < kMostElements; i += SizeOf(part)) {
    elements.push_back(IsFloat(part) ? StrCat(DecodeFloat(&bytes[i], part))
                                     : StrCat(DecodeInt(&bytes[i], part)));
  }
  return StrCat("{", StrJoin(elements, ","), "}");
}

class Printer {
 public:
  std::string Line(const Node* node) {
    numbers_.emplace(node, numbers_.size());
    std::string line = Text(node) + " = ";
    std::visit([&](const auto& detail) { AppendDetail(line, *node, detail); }, node->detail);
    const std::string& op = Graph::Current().OpName(node->origin);
    return StrCat(line, op.empty() ? "" : "  # " + op, "\n");
  }

  std::string Text(const Node* node) const { return node ? StrCat("%", numbers_.at(node)) : ""; }

 private:
  template <typename Detail>
  void AppendDetail(std::string& line, const Node& node, const Detail& detail) const {
    StrAppend(line, Fields<Detail>::kName, " ", node.dtype, "[", node.size, "]");
    for (const Node* operand : node.operands) StrAppend(line, " ", Text(operand));
    if constexpr (std::is_same_v<Detail, ConstantNode>) {
      StrAppend(line, " ", Elements(node), detail.is_literal ? " is_literal" : "");
    } else {
      const Detail blank{};
      const std::vector<std::string> values = Texts(detail), defaults = Texts(blank);
      std::string_view names = Fields<Detail>::kFields;
      for (size_t i = 0; i < values.size(); ++i) {
        const std::string_view name = TakeName(names);
        // The first field says most about a node, so it always shows.
        if (values[i] == defaults[i] && i > 0) continue;
        StrAppend(line, " ", name, values[i] == "true" ? "" : "=" + values[i]);
      }
    }
  }

  template <typename Record>
  std::vector<std::string> Texts(const Record& record) const {
    std::vector<std::string> texts;
    ForEachField(record, [&](const auto& field) { texts.push_back(Text(field)); });
    return texts;
  }

  template <typename T>
  std::string Text(const T& value) const {
    if constexpr (std::is_class_v<T>) {
      return StrCat("(", StrJoin(Texts(value), ","), ")");
    } else if constexpr (std::is_enum_v<T>) {
      std::string_view names = NamesOf(value);
      for (int i = 0; i < static_cast<int>(value); ++i) TakeName(names);
      return std::string(TakeName(names));
    } else {
      return StrCat(value);
    }
  }
  template <typename T>
  std::string Text(const std::vector<T>& items) const {
    std::vector<std::string> texts;
    for (const T& item : items) texts.push_back(Text(item));
    return StrCat("[", StrJoin(texts, ","), "]");
  }
  std::string Text(const std::map<std::string, std::string>& entries) const {
    std::vector<std::string> texts;
    for (const auto& [name, value] : entries) texts.push_back(Text(name) + ":" + Text(value));
    return StrCat("[", StrJoin(texts, ","), "]");
  }
  std::string Text(const std::string& text) const {
    std::string quoted = "\"";
    for (char c : text) {
      if (c == '"' || c == '\\' || c == '\n') quoted += '\\';
      quoted += c == '\n' ? 'n' : c;
    }
    return quoted + '"';
  }
  std::string Text(bool value) const { return value ? "true" : "false"; }
  std::string Text(DType dtype) const { return Name(dtype); }
  std::string Text(const Value& value) const { return StrCat(Text(value.node()), value.shape()); }
  std::string Text(const std::shared_ptr<const List>&) const { return ""; }

  std::unordered_map<const Node*, size_t> numbers_;
};

}  // namespace

std::string Print(const Computation& computation) {
  Nodes roots = computation.Roots();
  for (size_t done = 0; done < roots.size();) {
    const Nodes latest(roots.begin() + done, roots.end());
    done = roots.size();
    for (const Node* node : Ancestors(latest)) {
      for (const Node* formula : FormulasOf(node)) roots.push_back(formula);
    }
  }
  for (const Computation::Update& update : computation.updates) roots.push_back(update.variable);

  Printer printer;
  std::string text;
  for (const Node* node : Ancestors(roots)) text += printer.Line(node);
  for (const Node* output : computation.outputs) {
    StrAppend(text, "output ", printer.Text(output), "\n");
  }
  for (const auto& [variable, value] : computation.updates) {
    StrAppend(text, "update ", printer.Text(variable), " ", printer.Text(value), "\n");
  }
  return text;
}

}  // namespace tf_opencl::ir
