#pragma once

#include <functional>
#include <string>
#include <vector>

#include <cofacet/lens/net.hpp>

// Models as morphisms that compose (Cruttwell, Gavranović, Ghani, Wilson and Zanasi 2022).
namespace cofacet::nn {

/// A forward map from some wires to some others, and with it the reverse map of their gradients.
/// It may read contexts, which every lens that names them shares, and parameters made elsewhere,
/// which all its uses share. Wrong numbers of wires throw std::invalid_argument.
class Lens {
 public:
  /// Calls `body` once, on placeholders.
  Lens(Index inputs, const std::function<Exprs(const Exprs&)>& body);
  /// With one input and one output.
  explicit Lens(const std::function<Expr(const Expr&)>& body);
  /// The map from `ports`, which are distinct leaves, to `outputs`.
  Lens(Exprs ports, Exprs outputs);

  [[nodiscard]] static Lens identity(Index wires = 1);
  /// One wire to many. Its reverse adds.
  [[nodiscard]] static Lens copy(Index copies = 2);
  /// One wire to none. Its reverse is zero.
  [[nodiscard]] static Lens discard();
  [[nodiscard]] static Lens swap();

  [[nodiscard]] const Exprs& ports() const { return ports_; }
  [[nodiscard]] const Exprs& outputs() const { return outputs_; }

  [[nodiscard]] Exprs apply(const Exprs& inputs) const;
  /// For one input and one output.
  [[nodiscard]] Expr operator()(const Expr& x) const;

  /// The same, as a layer that errors and drawings call `name`. Layers inside it become
  /// "name/inner".
  [[nodiscard]] Lens named(const std::string& name) const;

 private:
  Exprs ports_;
  Exprs outputs_;
};

/// A lens with private parameters: each use has its own, so `layer >> layer` has two sets.
class Para {
 public:
  /// Without private parameters.
  Para(Lens lens);
  /// Of the parameters that `lens` reads, these are private.
  Para(Lens lens, Exprs parameters);
  /// Calls `body` once, on placeholders. The parameters that it makes are private.
  Para(Index inputs, const std::function<Exprs(const Exprs&)>& body);
  explicit Para(const std::function<Expr(const Expr&)>& body);

  [[nodiscard]] const Exprs& parameters() const { return parameters_; }
  [[nodiscard]] const Exprs& ports() const { return lens_.ports(); }
  [[nodiscard]] const Exprs& outputs() const { return lens_.outputs(); }

  /// With new parameters at each call.
  [[nodiscard]] Exprs apply(const Exprs& inputs) const;
  [[nodiscard]] Expr operator()(const Expr& x) const;
  [[nodiscard]] Para named(const std::string& name) const;

  /// A lens with one new set of parameters, which all its uses share: a recurrent cell.
  [[nodiscard]] Lens tied() const;
  /// The lens f(p, x), whose first inputs are the parameters.
  [[nodiscard]] Lens opened() const;
  /// Feeds the parameter ports from the outputs of `source`. Its inputs become the parameters, each
  /// with the options of the first old one that it feeds. Lens::copy() ties two weights.
  [[nodiscard]] Para reparametrized(const Lens& source) const;
  /// Replaces the parameters by `values`, of which `parameters` are the new private ones.
  [[nodiscard]] Para reparametrized(const Exprs& values, Exprs parameters) const;

 private:
  Lens lens_;
  Exprs parameters_;
};

/// In series: first f, then g.
[[nodiscard]] Lens operator>>(const Lens& f, const Lens& g);
[[nodiscard]] Para operator>>(const Para& f, const Para& g);
/// Side by side: the wires of f, then those of g.
[[nodiscard]] Lens operator&(const Lens& f, const Lens& g);
[[nodiscard]] Para operator&(const Para& f, const Para& g);

/// A loss as a lens from (prediction, label) to one number. `loss` is Op::mse, Op::mae,
/// Op::cross_entropy or Op::binary_cross_entropy.
[[nodiscard]] Lens loss_lens(Op loss);

/// The leaves of one kind that `outputs` read, in order.
[[nodiscard]] Exprs leaves(const Exprs& outputs, Op kind);
/// `outputs`, with each of `from` replaced by its partner in `to`.
[[nodiscard]] Exprs substitute(const Exprs& outputs, const Exprs& from, const Exprs& to);

}  // namespace cofacet::nn
