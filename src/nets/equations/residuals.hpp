#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <cofacet/lens/plan.hpp>
#include <cofacet/nets/equations.hpp>

namespace cofacet::detail {

/// The same net, with zeros in place of each product of a constant and a value that vanishes
/// whatever the unknowns are, such as d(d(f) W). Rounding would leave noise there.
[[nodiscard]] nn::Net without_vanishing_products(const nn::Net& net, Monitor& monitor);

/// The differences of the two sides of all equations, as one vector r(x) of the flat unknowns x.
class Residuals {
 public:
  /// The entries of r that one equation has, row by row.
  struct Part {
    Index node;
    Index offset;
    Index rows;
    Index channels;
    std::optional<int> degree;  ///< If they are a primal cochain, and there is a geometry.
  };

  Residuals(const std::vector<Equation>& equations, const nn::Exprs& unknowns,
            const std::optional<Geometry>& geometry, Monitor& monitor);

  [[nodiscard]] Index size() const { return std::ssize(values_); }
  [[nodiscard]] Index unknown_size() const { return plan_->trainable_size(); }
  [[nodiscard]] bool is_affine() const { return is_affine_; }
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  [[nodiscard]] const std::vector<nn::ParameterSlot>& slots() const { return plan_->parameters(); }
  [[nodiscard]] const nn::Net& net() const { return net_; }
  [[nodiscard]] const std::vector<nn::ValueShape>& shapes() const { return shapes_; }
  /// Where the unknown of this name lies in x; null if r does not depend on it.
  [[nodiscard]] const nn::ParameterSlot* slot_of(std::string_view name) const;
  [[nodiscard]] const std::string& name_of(Index unknown) const { return unknowns_[unknown].first; }
  [[nodiscard]] Matrix value_of(Index unknown, std::span<const double> x) const;

  /// r(x). It and the members below refer to this x until the next call.
  std::span<const double> at(std::span<const double> x);
  /// r' M r at x.
  double squared_norm(std::span<const double> x);
  /// M r, after `squared_norm`.
  [[nodiscard]] std::span<const double> weighted() const { return weighted_; }
  /// The norm of the right sides, or 1 if that is 0.
  double unit();
  /// J' y.
  void pull_back(std::span<const double> y, std::span<double> out);
  /// J, a row for each entry of r.
  [[nodiscard]] Matrix jacobian(std::span<const double> x);

  /// M, the masses of all entries of r.
  [[nodiscard]] const SparseMatrix& metric() const { return metric_; }
  void weigh(std::span<const double> in, std::span<double> out);

 private:
  void read(Index output, std::span<double> into) const;

  Monitor& monitor_;
  nn::Net net_;
  std::vector<nn::ValueShape> shapes_;
  SparseMatrix metric_;
  std::unique_ptr<nn::Plan> plan_;
  bool is_affine_ = false;
  std::vector<Part> parts_;
  std::vector<std::pair<std::string, nn::ValueShape>> unknowns_;
  std::vector<double> values_;
  std::vector<double> weighted_;
};

class Linearization;

/// How one method ended.
struct Attempt {
  EquationMethod method;
  Index iterations = 0;
  bool is_best_possible = false;
};

/// Each of these leaves its result in x. The last two start there, and stop at a residual of
/// `goal`.
Attempt solve_affine(Residuals& residuals, std::span<double> x, const EquationOptions& options,
                     Monitor& monitor);
Attempt gauss_newton(Residuals& residuals, Linearization& linearization, std::span<double> x,
                     double goal, Index max_iter, Monitor& monitor);
Attempt descend(Residuals& residuals, std::span<double> x, double goal, Index max_iter,
                Monitor& monitor);

}  // namespace cofacet::detail
