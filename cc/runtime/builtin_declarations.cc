#include "cc/runtime/builtin_declarations.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <vector>

#include "cc/base/strings.h"

namespace tf_opencl::runtime {
namespace {

// Each name has each signature for each type and each width of vector. In a signature:
//   @  the name             #  the width; empty for a scalar    A  each address space
//   T  the type, as wide    S  the type as a scalar             R  the result of comparing Ts
//   I and U  the signed and the unsigned integer type of T's size and width
struct Family {
  std::string names;
  std::string signatures;  // Separated by semicolons.
  std::string types;
  std::vector<std::string> widths = {"", "2", "3", "4", "8", "16"};
};

using Families = std::map<std::string, Family, std::less<>>;

constexpr char kFloats[] = "float double";
constexpr char kIntegers[] = "char uchar short ushort int uint long ulong";
constexpr char kNumbers[] = "char uchar short ushort int uint long ulong float double";

constexpr char kLeftToTheDriver[] =
    "shuffle shuffle2 upsample async_work_group_copy async_work_group_strided_copy prefetch "
    "wait_group_events atom_add atom_sub atom_xchg atom_inc atom_dec atom_cmpxchg atom_min "
    "atom_max "
    "atom_and atom_or atom_xor";

std::vector<std::string> Split(std::string_view text, char separator = ' ') {
  std::vector<std::string> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

// Sections 6.12.1 to 6.12.11 of the OpenCL 1.2 specification.
std::vector<Family> FunctionsWithOneName() {
  return {
      {"get_global_size get_global_id get_local_size get_local_id get_num_groups get_group_id "
       "get_global_offset",
       "size_t @(uint)",
       "int",
       {""}},
      {"get_work_dim", "uint @(void)", "int", {""}},
      {"barrier mem_fence read_mem_fence write_mem_fence",
       "void @(cl_mem_fence_flags)",
       "int",
       {""}},
      {"acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc "
       "exp "
       "exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh "
       "sinpi "
       "sqrt tan tanh tanpi tgamma trunc degrees radians sign",
       "T @(T)", kFloats},
      {"atan2 atan2pi copysign fdim fmod hypot maxmag minmag nextafter pow powr remainder",
       "T @(T,T)", kFloats},
      {"fmax fmin", "T @(T,T);T @(T,S)", kFloats},
      {"fma mad", "T @(T,T,T)", kFloats},
      {"fract modf sincos", "T @(T,A T*)", kFloats},
      {"frexp lgamma_r", "T @(T,A int#*)", kFloats},
      {"remquo", "T @(T,T,A int#*)", kFloats},
      {"ilogb", "int# @(T)", kFloats},
      {"ldexp", "T @(T,int#);T @(T,int)", kFloats},
      {"pown rootn", "T @(T,int#)", kFloats},
      {"nan", "T @(U)", kFloats},
      {"native_cos native_exp native_exp2 native_exp10 native_log native_log2 native_log10 "
       "native_recip native_rsqrt native_sin native_sqrt native_tan half_cos half_exp half_exp2 "
       "half_exp10 half_log half_log2 half_log10 half_recip half_rsqrt half_sin half_sqrt half_tan",
       "T @(T)", "float"},
      {"native_divide native_powr half_divide half_powr", "T @(T,T)", "float"},
      {"abs", "U @(T)", kIntegers},
      {"abs_diff", "U @(T,T)", kIntegers},
      {"clz popcount", "T @(T)", kIntegers},
      {"add_sat sub_sat hadd rhadd mul_hi rotate", "T @(T,T)", kIntegers},
      {"mad_hi mad_sat", "T @(T,T,T)", kIntegers},
      {"mul24", "T @(T,T)", "int uint"},
      {"mad24", "T @(T,T,T)", "int uint"},
      {"max min", "T @(T,T);T @(T,S)", kNumbers},
      {"clamp", "T @(T,T,T);T @(T,S,S)", kNumbers},
      {"mix", "T @(T,T,T);T @(T,T,S)", kFloats},
      {"step", "T @(T,T);T @(S,T)", kFloats},
      {"smoothstep", "T @(T,T,T);T @(S,S,T)", kFloats},
      {"cross", "T @(T,T)", kFloats, {"3", "4"}},
      {"dot distance fast_distance", "S @(T,T)", kFloats, {"", "2", "3", "4"}},
      {"length fast_length", "S @(T)", kFloats, {"", "2", "3", "4"}},
      {"normalize fast_normalize", "T @(T)", kFloats, {"", "2", "3", "4"}},
      {"isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered "
       "isunordered",
       "R @(T,T)", kFloats},
      {"isfinite isinf isnan isnormal signbit", "R @(T)", kFloats},
      {"any all", "int @(T)", "char short int long"},
      {"bitselect", "T @(T,T,T)", kNumbers},
      {"select", "T @(T,T,I);T @(T,T,U)", kNumbers},
      {"atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor",
       "T @(volatile A T*,T)",
       "int uint",
       {""}},
      {"atomic_xchg", "T @(volatile A T*,T)", "int uint float", {""}},
      {"atomic_inc atomic_dec", "T @(volatile A T*)", "int uint", {""}},
      {"atomic_cmpxchg", "T @(volatile A T*,T,T)", "int uint", {""}},
  };
}

// Conversions, loads and stores, whose names hold a type or a width.
void AddFunctionsForWidth(const std::string& width, std::vector<Family>& families) {
  const auto add = [&](const std::string& names, const std::string& signatures, const char* types) {
    families.push_back({names, signatures, types, {width}});
  };
  for (const char* rounding : {"", "_rte", "_rtz", "_rtp", "_rtn"}) {
    for (const std::string& to : Split(kNumbers)) {
      add(StrCat("convert_", to, width, rounding, " convert_", to, width, "_sat", rounding),
          to + "# @(T)", kNumbers);
    }
    add(StrCat("vstore_half", width, rounding, " vstorea_half", width, rounding),
        "void @(T,size_t,A half*)", kFloats);
  }
  add(StrCat("vload_half", width, " vloada_half", width),
      "T @(size_t,const A half*);T @(size_t,const constant half*)", "float");
  if (width.empty()) return;
  add("vload" + width, "T @(size_t,const A S*);T @(size_t,const constant S*)", kNumbers);
  add("vstore" + width, "void @(T,size_t,A S*)", kNumbers);
}

const Families& FamiliesByName() {
  static const Families* const by_name = [] {
    std::vector<Family> families = FunctionsWithOneName();
    for (const std::string& width : Family().widths) AddFunctionsForWidth(width, families);
    auto* result = new Families;
    for (const Family& family : families) {
      for (const std::string& name : Split(family.names)) result->emplace(name, family);
    }
    return result;
  }();
  return *by_name;
}

std::string Spell(const std::string& signature, const std::string& name, const std::string& type,
                  const std::string& width, const char* space) {
  const std::string integer = type == "float"    ? "int"
                              : type == "double" ? "long"
                                                 : type.substr(type[0] == 'u');
  const bool has_no_effect =
      signature.find('*') == signature.npos && !StartsWith(signature, "void");
  std::string text = StrCat("__attribute__((overloadable", has_no_effect ? ",const))" : "))");
  for (char letter : signature) {
    switch (letter) {
      case '@':
        text += name;
        break;
      case '#':
        text += width;
        break;
      case 'A':
        text += space;
        break;
      case 'T':
        text += type + width;
        break;
      case 'S':
        text += type;
        break;
      case 'R':
        text += width.empty() ? "int" : integer + width;
        break;
      case 'I':
        text += integer + width;
        break;
      case 'U':
        text += "u" + integer + width;
        break;
      default:
        text += letter;
    }
  }
  return text + ";\n";
}

void Declare(const std::string& name, const Family& family, std::string& out) {
  for (const std::string& signature : Split(family.signatures, ';')) {
    const bool in_each_space = signature.find('A') != signature.npos;
    for (const std::string& space : Split(in_each_space ? "global local private" : "none")) {
      for (const std::string& type : Split(family.types)) {
        for (const std::string& width : family.widths) {
          out += Spell(signature, name, type, width, space.c_str());
        }
      }
    }
  }
}

std::set<std::string_view> Words(std::string_view source) {
  std::set<std::string_view> words;
  size_t start = 0;
  for (size_t i = 0; i <= source.size(); ++i) {
    if (i < source.size() && (std::isalnum(source[i] & 0x7f) || source[i] == '_')) continue;
    words.insert(source.substr(start, i - start));
    start = i + 1;
  }
  return words;
}

// Whether macros may make `name` out of `word`, a type and a width.
bool MayBePasted(std::string_view name, std::string_view word) {
  const bool is_stem =
      StartsWith(word, "convert_") || StartsWith(word, "vload") || StartsWith(word, "vstore");
  return is_stem && name.find('_', word.size()) == name.npos;
}

}  // namespace

std::optional<std::string> DeclareBuiltins(std::string_view source, const DeviceInfo& device) {
  // With other types than those above, a call could silently take the wrong overload.
  if (device.platform != "Portable Computing Language" ||
      !StartsWith(device.driver_version, "3.") || !device.is_cpu || device.has_fp16 ||
      !device.has_fp64) {
    return std::nullopt;
  }
  const std::set<std::string_view> words = Words(source);
  for (const std::string& name : Split(kLeftToTheDriver)) {
    if (words.count(name)) return std::nullopt;
  }
  const bool pastes = source.find("##") != source.npos;
  const Families& families = FamiliesByName();
  std::string declarations;
  for (std::string_view word : words) {
    for (auto it = families.lower_bound(word);
         !word.empty() && it != families.end() && StartsWith(it->first, word); ++it) {
      if (it->first == word || (pastes && MayBePasted(it->first, word))) {
        Declare(it->first, it->second, declarations);
      }
    }
  }
  return declarations + "#line 1\n";
}

}  // namespace tf_opencl::runtime
