#include "cc/codegen/skeleton.h"

#include <algorithm>
#include <cctype>
#include <mutex>

#include "cc/base/error.h"
#include "cc/base/replace.h"
#include "cc/codegen/kernel_sources.h"

namespace tf_opencl::compiler {
namespace {

std::vector<std::string_view> WordsOf(std::string_view line) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  std::vector<std::string_view> words;
  for (auto end = line.begin(); end != line.end();) {
    const auto begin = std::find_if(end, line.end(), in_word);
    end = std::find_if_not(begin, line.end(), in_word);
    if (begin != end) words.emplace_back(&*begin, end - begin);
  }
  return words;
}

std::string_view WithoutArguments(std::string_view name) { return name.substr(0, name.find('(')); }

}  // namespace

Skeleton::Skeleton(std::string name, std::string_view text) : name_(std::move(name)), text_(text) {
  bool declares = false;
  for (size_t begin = 0, end; begin < text.size(); begin = end + 1) {
    end = std::min(text.find('\n', begin), text.size());
    const std::string_view line = text.substr(begin, end - begin);
    const bool opens = StartsWith(line, "// Parameters:");
    declares = opens || (declares && StartsWith(line, "//   "));
    const auto words = WordsOf(declares ? line : line.substr(0, line.find("//")));
    (declares ? declared_ : used_).insert(words.begin() + opens, words.end());
    if (StartsWith(line, "#define ")) defined_.insert(words.at(1));
  }
  for (std::string_view parameter : declared_) {
    Ensure(used_.count(parameter), name_, " doesn't use its parameter ", parameter);
  }
}

const Skeleton& Skeleton::InFile(std::string_view file) {
  static auto& mutex = *new std::mutex;
  static auto& skeletons = *new std::map<std::string, Skeleton>;
  const std::string path = StrCat(file, ".cl");
  const std::lock_guard lock(mutex);
  return skeletons.try_emplace(path, "kernels/" + path, KernelSource(path)).first->second;
}

Parameters Skeleton::Take(const Parameters& offers) const {
  Parameters taken;
  std::set<std::string_view> missing = declared_;
  for (const auto& offer : offers) {
    const std::string_view name = WithoutArguments(offer.first);
    if (missing.erase(name)) {
      taken.insert(offer);
    } else {
      Ensure(!used_.count(name) || defined_.count(name), name_, " uses ", name,
             " without declaring it as a parameter");
    }
  }
  if (!missing.empty())
    Fail(Code::kInternal, "tf_opencl: ", name_, " lacks its parameter ", *missing.begin());
  return taken;
}

void SkeletonWriter::OfferDivisor(const std::string& name, int64_t divisor) {
  const std::string argument = kernel_.Size(divisor);
  Offer(name, argument);
  Offer(StrCat("OVER_", name, "(n)"), kernel_.Quotient("n", argument, divisor));
}

void SkeletonWriter::OfferUnit(const MatrixUnit& unit, ir::DType dtype) {
  offers_.insert(unit.macros.begin(), unit.macros.end());
  Offer("INSTRUCTION", StrCat('"', unit.instructions.at(dtype), '"'));
  Offer("UNITS_READ_LOCAL_MEMORY", int{unit.reads_local_memory});
  Offer("IS_BFLOAT16", int{dtype == ir::DType::kBfloat16});
  if (!unit.block) return;
  const Block& block = *unit.block;
  Offer("IS_EMULATED", int{kernel_.target().emulates_blocks});
  Offer("WAVE_LANES", unit.lanes);
  Offer("BLOCK_ROWS", block.rows);
  Offer("BLOCK_COLUMNS", block.columns);
  Offer("BLOCK_K", block.depth);
  Offer("BLOCK_SUMS", block.rows * block.columns / unit.lanes);
  Offer("ROW_WORDS", block.row_words);
  Offer("COLUMN_WORDS", block.column_words);
  Offer("ROW_CHUNK", block.row_chunk);
  Offer("COLUMN_CHUNK", block.column_chunk);
}

void SkeletonWriter::Include(std::string_view file, const Parameters& own) {
  const Skeleton& skeleton = Skeleton::InFile(file);
  Parameters offers = own;
  offers.insert(offers_.begin(), offers_.end());
  Statements endings;
  for (const auto& [name, value] : skeleton.Take(offers)) {
    if (own.count(name)) {
      kernel_.Declare(Macro{name, value});
      endings.push_back(EndOfMacro{std::string(WithoutArguments(name))});
    } else if (taken_.emplace(name, value).second) {
      kernel_.Define(name, value);
    }
  }
  kernel_.Declare(Source{skeleton.text()});
  kernel_.Declare(std::move(endings));
}

void SkeletonWriter::Include(const Files& files) {
  for (std::string_view file : files) Include(file);
}

void SkeletonWriter::IncludeLayout(const Form& form, int64_t local_bytes) {
  Offer("FAMILY_LANES", kernel_.target().family->lanes);
  Include(form.layout);
  if (form.block() && kernel_.target().emulates_blocks)
    Include("blocks/emulated", {{"BOARD_BYTE", StrCat(local_bytes)}});
}

KernelCode SkeletonWriter::Finish(const std::string& name, const std::string& entry,
                                  const std::string& where, const Form& form, Grid grid,
                                  int resident_groups) {
  if (const Block* block = form.block(); block && kernel_.target().emulates_blocks)
    grid.local_bytes += grid.group_size * (block->row_words + block->column_words) * 4;
  KernelCode code =
      kernel_.Finish(StrCat(name, "_", form.name),
                     {Call{entry, {"KERNEL_ARGUMENTS", where, "(__local uchar*)shared"}}}, grid);
  code.batchable = false;
  if (const MatrixUnit* unit = form.unit; unit && !unit->block) {
    std::vector<BinaryEdit>& edits = code.body.binary_edits = unit->retargets;
    edits.insert(edits.end(), unit->edits.begin(), unit->edits.end());
    edits.push_back(
        {unit->residency.from, ReplaceAll(unit->residency.to, "#", StrCat(resident_groups))});
  }
  return code;
}

}  // namespace tf_opencl::compiler
