// Special functions. The mathematics is in kernels/special/.

#include <cmath>
#include <string>

#include "cc/ops/registry.h"
#include "cc/ops/release.h"

namespace tf_opencl::ops {
namespace {

// `value`, but `limit` at the points where later releases have come to give that.
Value WithLimit(const Value& value, const Value& at, const Operand& limit) {
  return ReleaseHas(Change::kLimitsOfSpecialFunctions) ? Select(at, limit, value) : value;
}

Value OfInputs(OpCall& call, const std::string& file, const std::string& name) {
  return Call("special/" + file, name, call.Inputs(0, call.num_inputs()));
}

OpFunction Special(const std::string& file, const std::string& name) {
  return [=](OpCall& call) { return OfInputs(call, file, name); };
}

Value OneOfPair(const std::string& file, const std::string& name, const Value& x, int which) {
  return Call("special/" + file, name, {x, Literal(which, DType::kInt32)});
}

// One of a pair of functions that share their code.
OpFunction Variant(const std::string& file, const std::string& name, int which) {
  return [=](OpCall& call) { return OneOfPair(file, name, call.Input(0), which); };
}

OpFunction BesselI(int order) {
  return [order](OpCall& call) {
    const Value x = call.Input(0);
    return WithLimit(OneOfPair("bessel", "bessel_i", x, order), IsInf(x), order ? x : Abs(x));
  };
}

Results Digamma(OpCall& call) {
  const Value x = call.Input(0);
  return Select(x == 0, -INFINITY, Call("special/gamma", "digamma", {x}));
}

Value Polygamma(OpCall& call) {
  const Value value = OfInputs(call, "gamma", "polygamma");
  return WithLimit(value, (call.Input(0) == 0) & (call.Input(1) == 0), -INFINITY);
}

Value Igamma(OpCall& call) {
  const Value value = OfInputs(call, "gamma", "igamma"), a = call.Input(0);
  return WithLimit(value, (a <= 0) | IsNan(a), NAN);
}

OpFunction GammaSlope(const std::string& name) {
  return [name](OpCall& call) {
    return WithLimit(OfInputs(call, "gamma", name), IsNan(call.Input(0)), NAN);
  };
}

Results Betainc(OpCall& call) {
  const Values arguments = call.Inputs(0, 3);
  for (const Value& x : arguments) {
    for (const Value& y : arguments) {
      Require(x.rank() == 0 || y.rank() == 0 || x.shape() == y.shape(),
              "a, b and x must be scalars or of one shape, not ", x.shape(), " and ", y.shape());
    }
  }
  const Value has_nan = IsNan(arguments[0]) | IsNan(arguments[1]) | IsNan(arguments[2]);
  return WithLimit(Call("special/gamma", "betainc", arguments), has_nan, NAN);
}

TF_OPENCL_REGISTER_OPS {
  Register("Digamma", Digamma).T(kFloats);
  Register("Polygamma", Polygamma).T(kFloats);
  Register("Zeta", Special("gamma", "zeta")).T(kFloats);
  Register("Igamma", Igamma).T(kFloats);
  Register("Igammac", Special("gamma", "igammac")).T(kFloats);
  Register("IgammaGradA", GammaSlope("igamma_slope")).T(kFloats);
  Register("RandomGammaGrad", GammaSlope("quantile_slope")).T(kFloats);
  Register("Betainc", Betainc).T(kFloats);
  Register("Erfinv", Special("erfinv", "erfinv")).T(kFloats);
  Register("Ndtri", Special("erfinv", "ndtri")).T(kFloats);
  Register("Dawsn", Special("integrals", "dawson")).T(kFloats);
  Register("Expint", Special("integrals", "expint")).T(kFloats);
  Register("FresnelCos", Variant("integrals", "fresnel", 0)).T(kFloats);
  Register("FresnelSin", Variant("integrals", "fresnel", 1)).T(kFloats);
  Register("Spence", Special("integrals", "spence")).T(kFloats);
  for (const int order : {0, 1}) {
    const auto add = [&](const char* kind, const char* suffix, const char* function) {
      Register(StrCat("Bessel", kind, order, suffix), Variant("bessel", function, order))
          .T(kFloats);
    };
    Register(StrCat("BesselI", order), BesselI(order)).T(kFloats);
    add("I", "e", "bessel_i_scaled");
    add("J", "", "bessel_j");
    add("K", "", "bessel_k");
    add("K", "e", "bessel_k_scaled");
    add("Y", "", "bessel_y");
  }
}

}  // namespace
}  // namespace tf_opencl::ops
