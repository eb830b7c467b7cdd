#pragma once

#include <cstdint>

#include <cofacet/lens/net.hpp>

namespace cofacet::nn {

struct Expr::Term {
  NetNode node;
  Exprs inputs;
  std::uint64_t serial = 0;  ///< Later terms have larger ones.
  /// For each level of its layer, what tells that apart from others of the same name.
  std::vector<std::uint64_t> layer_uses;
  /// Null if there are none, and an input's own list if that has them all.
  std::shared_ptr<const std::vector<std::shared_ptr<const Primitive>>> primitives;

  ~Term();
};

struct ExprAccess {
  /// A number that no earlier call has given. Only the order and equality of these matter.
  [[nodiscard]] static std::uint64_t next_serial();
  [[nodiscard]] static Expr::Term& term(const Expr& expr) { return *expr.term_; }
  /// Each term that `outputs` depend on, once, after its inputs.
  [[nodiscard]] static Exprs in_order(const Exprs& outputs);
};

}  // namespace cofacet::nn
