// Special functions. The mathematics is in kernels/special/.

#include <cmath>
#include <string>

#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// A function of all the op's inputs.
OpFunction Special(const std::string& file, const std::string& name) {
  return [=](OpCall& call) {
    return Call("special/" + file, name, call.Inputs(0, call.num_inputs()));
  };
}

// One of a pair of functions that share their code.
OpFunction Variant(const std::string& file, const std::string& name, int which) {
  return [=](OpCall& call) {
    return Call("special/" + file, name, {call.Input(0), Literal(which, DType::kInt32)});
  };
}

Results Digamma(OpCall& call) {
  const Value x = call.Input(0);
  return Select(x == 0, -INFINITY, Call("special/gamma", "digamma", {x}));
}

Results Betainc(OpCall& call) {
  const Values arguments = call.Inputs(0, 3);
  for (const Value& x : arguments) {
    for (const Value& y : arguments) {
      Require(x.rank() == 0 || y.rank() == 0 || x.shape() == y.shape(),
              "a, b and x must be scalars or of one shape, not ", x.shape(), " and ", y.shape());
    }
  }
  return Call("special/gamma", "betainc", arguments);
}

TF_OPENCL_REGISTER_OPS {
  Register("Digamma", Digamma).T(kFloats);
  Register("Polygamma", Special("gamma", "polygamma")).T(kFloats);
  Register("Zeta", Special("gamma", "zeta")).T(kFloats);
  Register("Igamma", Special("gamma", "igamma")).T(kFloats);
  Register("Igammac", Special("gamma", "igammac")).T(kFloats);
  Register("IgammaGradA", Special("gamma", "igamma_slope")).T(kFloats);
  Register("RandomGammaGrad", Special("gamma", "quantile_slope")).T(kFloats);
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
    add("I", "", "bessel_i");
    add("I", "e", "bessel_i_scaled");
    add("J", "", "bessel_j");
    add("K", "", "bessel_k");
    add("K", "e", "bessel_k_scaled");
    add("Y", "", "bessel_y");
  }
}

}  // namespace
}  // namespace tf_opencl::ops
