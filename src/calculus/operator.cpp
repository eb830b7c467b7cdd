#include <cofacet/calculus/operator.hpp>

#include <algorithm>
#include <cmath>

#include <cofacet/core/errors.hpp>

#include "calculus/doubles.hpp"

namespace cofacet {

struct Operator::Parts {
  CochainTypes source;
  CochainTypes target;
  std::shared_ptr<const SparseMatrix> matrix;
  Map map = {};
  Map transposed = {};
  int depth = 0;  // Of the nested calls that applying it makes.
};

struct OperatorAlgebra {
  /// `apply(values, transposed, monitor)` is made of calls to the `operands`.
  template <class Apply>
  static Operator nested(CochainTypes source, CochainTypes target,
                         const std::vector<Operator>& operands, const Apply& apply) {
    constexpr int kDeepest = 200;
    int depth = 0;
    for (const Operator& operand : operands) depth = std::max(depth, operand.parts_->depth + 1);
    if (depth > kDeepest) {
      reject("operators that are not sparse nest at most ", kDeepest,
             " deep. Apply them one after another.");
    }
    const auto way = [&](bool transposed) -> Operator::Map {
      return
          [=](MatrixView values, Monitor& monitor) { return apply(values, transposed, monitor); };
    };
    Operator result = operands.front();
    result.parts_ = std::make_shared<const Operator::Parts>(Operator::Parts{
        std::move(source), std::move(target), nullptr, way(false), way(true), depth});
    return result;
  }
};

namespace {

Matrix apply_either(const Operator& map, MatrixView values, bool transposed, Monitor& monitor) {
  return transposed ? map.apply_transposed(values, monitor) : map.apply(values, monitor);
}

void require_rows(const CochainTypes& types, Index rows) {
  if (rows != total_rows(types)) {
    reject("the operator takes a ", describe(types), ", but got ", rows, " rows.");
  }
}

Operator combination(const Operator& a, double factor, const Operator& b) {
  require_same_type("the left term takes", a.source(), "the right takes", b.source());
  require_same_type("the left term gives", a.target(), "the right gives", b.target());
  if (a.is_sparse() && b.is_sparse()) {
    Monitor monitor;
    return {a.source(), a.target(), sum(1, a.matrix(), factor, b.matrix(), monitor)};
  }
  const auto apply = [=](MatrixView values, bool transposed, Monitor& monitor) {
    Matrix total = apply_either(a, values, transposed, monitor);
    const Matrix term = apply_either(b, values, transposed, monitor);
    std::ranges::transform(total.values(), term.values(), total.values().begin(),
                           [&](double x, double y) { return x + factor * y; });
    return total;
  };
  return OperatorAlgebra::nested(a.source(), a.target(), {a, b}, apply);
}

/// The types along one side of a grid of blocks.
class Side {
 public:
  Side(const char* line, const char* verb, Index count) : line_(line), verb_(verb), types_(count) {}

  void note(Index place, const CochainTypes& types, Index row, Index col) {
    std::optional<CochainTypes>& known = types_[place];
    if (!known) known = types;
    require_same_type(concat(line_, " ", place, " of the blocks ", verb_), *known,
                      concat("block (", row, ", ", col, ") ", verb_), types);
  }

  /// Also gives the first row of each place.
  CochainTypes stacked(std::vector<Index>& offsets) const {
    CochainTypes all;
    for (const auto& types : types_) {
      if (!types) reject(line_, " ", offsets.size(), " of the blocks needs at least one operator.");
      offsets.push_back(total_rows(all));
      all.insert(all.end(), types->begin(), types->end());
    }
    return all;
  }

 private:
  const char* line_;
  const char* verb_;
  std::vector<std::optional<CochainTypes>> types_;
};

}  // namespace

Operator::Operator(CochainTypes source, CochainTypes target, SparseMatrix matrix)
    : Operator(std::move(source), std::move(target),
               std::make_shared<const SparseMatrix>(std::move(matrix))) {}

Operator::Operator(CochainTypes source, CochainTypes target,
                   std::shared_ptr<const SparseMatrix> matrix) {
  if (matrix->rows != total_rows(target) || matrix->cols != total_rows(source)) {
    reject("a matrix from a ", describe(source), " to a ", describe(target), " must have shape (",
           total_rows(target), ", ", total_rows(source), "), got (", matrix->rows, ", ",
           matrix->cols, ").");
  }
  parts_ =
      std::make_shared<const Parts>(Parts{std::move(source), std::move(target), std::move(matrix)});
}

Operator::Operator(CochainTypes source, CochainTypes target, Map map, Map transposed)
    : parts_(std::make_shared<const Parts>(Parts{std::move(source), std::move(target), nullptr,
                                                 std::move(map), std::move(transposed)})) {}

Operator Operator::identity(const CochainTypes& types) {
  return {types, types, identity_matrix(total_rows(types))};
}

Operator Operator::zero(const CochainTypes& source, const CochainTypes& target) {
  return {source, target, SparseMatrix(total_rows(target), total_rows(source))};
}

Operator Operator::blocks(const std::vector<std::vector<std::optional<Operator>>>& rows) {
  const Index width = rows.empty() ? 0 : std::ssize(rows[0]);
  if (width == 0 || !std::ranges::all_of(rows, [&](auto& row) { return row.size() == width; })) {
    reject("blocks must be rows of operators, all of one length.");
  }
  Side targets("row", "gives", std::ssize(rows));
  Side sources("column", "takes", width);
  std::vector<Operator> given;
  std::vector<std::pair<Index, Index>> places;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    for (Index j = 0; j < width; ++j) {
      const std::optional<Operator>& block = rows[i][j];
      if (!block) continue;
      targets.note(i, block->target(), i, j);
      sources.note(j, block->source(), i, j);
      given.push_back(*block);
      places.emplace_back(i, j);
    }
  }
  std::vector<Index> tops;
  std::vector<Index> lefts;
  CochainTypes target = targets.stacked(tops);
  CochainTypes source = sources.stacked(lefts);
  if (std::ranges::all_of(given, &Operator::is_sparse)) {
    std::vector grid(rows.size(), std::vector<const SparseMatrix*>(width));
    for (std::size_t b = 0; b < given.size(); ++b) {
      grid[places[b].first][places[b].second] = &given[b].matrix();
    }
    return {std::move(source), std::move(target), block_matrix(grid)};
  }
  const std::pair shape(total_rows(target), total_rows(source));
  const auto apply = [=](MatrixView values, bool transposed, Monitor& monitor) {
    const Index channels = values.cols();
    Matrix total(transposed ? shape.second : shape.first, channels);
    for (std::size_t b = 0; b < given.size(); ++b) {
      Index to = tops[places[b].first];
      Index from = lefts[places[b].second];
      if (transposed) std::swap(to, from);
      const Index count = transposed ? given[b].rows() : given[b].cols();
      const MatrixView slice = values.visit(
          [&](const auto* data) { return MatrixView(data + from * channels, count, channels); });
      const Matrix term = apply_either(given[b], slice, transposed, monitor);
      const auto out = total.values().subspan(to * channels);
      std::ranges::transform(term.values(), out, out.begin(), std::plus());
    }
    return total;
  };
  return OperatorAlgebra::nested(std::move(source), std::move(target), given, apply);
}

const CochainTypes& Operator::source() const { return parts_->source; }
const CochainTypes& Operator::target() const { return parts_->target; }
bool Operator::is_sparse() const { return parts_->matrix != nullptr; }

const SparseMatrix& Operator::matrix() const {
  if (!is_sparse()) {
    reject(
        "this operator has no sparse matrix, as happens when it inverts a Whitney mass. Apply "
        "it as a linear operator, work with the stiffness and the mass, or use the "
        "circumcentric or combinatorial geometry.");
  }
  return *parts_->matrix;
}

Cochain Operator::operator()(const Cochain& cochain, const ProgressCallback& progress) const {
  require_same_type("the operator takes", source(), "got", {cochain.type()});
  if (target().size() != 1) {
    reject("the operator gives a ", describe(target()), ", not one cochain. Use `apply`.");
  }
  Monitor monitor(progress);
  return {target()[0], apply(cochain.values().view(), monitor)};
}

Matrix Operator::apply(MatrixView values, Monitor& monitor) const {
  require_rows(source(), values.rows());
  if (!is_sparse()) return parts_->map(values, monitor);
  Matrix result(rows(), values.cols());
  multiply(matrix(), detail::Doubles(values).values(), values.cols(), result.values(), monitor);
  return result;
}

Matrix Operator::apply_transposed(MatrixView values, Monitor& monitor) const {
  require_rows(target(), values.rows());
  if (!is_sparse()) return parts_->transposed(values, monitor);
  Matrix result(cols(), values.cols());
  multiply_transposed(matrix(), detail::Doubles(values).values(), values.cols(), result.values(),
                      monitor);
  return result;
}

Operator Operator::transposed() const {
  if (is_sparse()) return {target(), source(), transpose(matrix())};
  Operator result = *this;
  result.parts_ = std::make_shared<const Parts>(
      Parts{target(), source(), nullptr, parts_->transposed, parts_->map, parts_->depth});
  return result;
}

Operator operator+(const Operator& a, const Operator& b) { return combination(a, 1, b); }
Operator operator-(const Operator& a, const Operator& b) { return combination(a, -1, b); }

Operator operator*(double factor, const Operator& a) {
  if (!std::isfinite(factor)) reject("an operator's factor must be finite, got ", factor, ".");
  if (a.is_sparse()) {
    SparseMatrix matrix = a.matrix();
    scale(matrix, factor);
    return {a.source(), a.target(), std::move(matrix)};
  }
  const auto apply = [=](MatrixView values, bool transposed, Monitor& monitor) {
    Matrix result = apply_either(a, values, transposed, monitor);
    for (double& value : result.values()) value *= factor;
    return result;
  };
  return OperatorAlgebra::nested(a.source(), a.target(), {a}, apply);
}

Operator operator*(const Operator& second, const Operator& first) {
  Monitor monitor;
  return compose(second, first, monitor);
}

Operator compose(const Operator& second, const Operator& first, Monitor& monitor) {
  require_same_type("the left factor takes", second.source(), "the right gives", first.target());
  if (second.is_sparse() && first.is_sparse()) {
    SparseMatrix matrix = product(second.matrix(), first.matrix(), monitor);
    drop_zeros(matrix);
    return {first.source(), second.target(), std::move(matrix)};
  }
  const auto apply = [=](MatrixView values, bool transposed, Monitor& running) {
    const Matrix between = apply_either(transposed ? second : first, values, transposed, running);
    return apply_either(transposed ? first : second, between.view(), transposed, running);
  };
  return OperatorAlgebra::nested(first.source(), second.target(), {second, first}, apply);
}

}  // namespace cofacet
