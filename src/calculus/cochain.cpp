#include <cofacet/calculus/cochain.hpp>

#include <algorithm>
#include <cmath>

#include <cofacet/complex/parts.hpp>
#include <cofacet/core/errors.hpp>

namespace cofacet {
namespace {

bool same_lists(const CellLists& a, const CellLists& b, bool alternating) {
  if (a.size() != b.size() || !std::ranges::equal(a.entries(), b.entries())) return false;
  for (Index list = 0; !alternating && list < a.size(); ++list) {
    if (a.start(list + 1) != b.start(list + 1)) return false;
    for (Index i = 0; i < std::ssize(a[list]); ++i) {
      if (a.sign(list, i) != b.sign(list, i)) return false;
    }
  }
  return true;
}

bool same_cells(const Complex& a, const Complex& b) {
  if (&a.cells(0) == &b.cells(0)) return true;
  if (a.shape() != b.shape()) return false;
  for (Vertex v = 0; v < a.size(0); ++v) {
    if (a.label(v) != b.label(v)) return false;
  }
  for (int k = 1; k <= a.dim(); ++k) {
    if (!same_lists(a.facets(k), b.facets(k), a.is_simplicial() && b.is_simplicial())) return false;
  }
  return true;
}

std::string listed(const std::vector<Index>& numbers) {
  std::string text = "(";
  for (const Index number : numbers) text += concat(text.size() > 1 ? ", " : "", number);
  return text + ")";
}

std::vector<Located> locate_all(const CochainType& type, VertexLists cells) {
  std::vector<Located> found = type.complex.locate(type.cell_degree(), cells);
  const auto missing = std::ranges::find(found, kNoCell, &Located::cell);
  if (missing != found.end()) {
    const auto cell = cells[missing - found.begin()];
    reject("cells[", missing - found.begin(), "] is ", listed({cell.begin(), cell.end()}),
           ", which is no cell of degree ", type.cell_degree(), " of the complex.");
  }
  return found;
}

Matrix in_stored_order(const CochainType& type, VertexLists cells, MatrixView values) {
  if (values.rows() != cells.size()) {
    reject("values must have a row for each of the ", cells.size(), " cells given, got ",
           values.rows(), ".");
  }
  require_finite("values", values);
  const std::vector<Located> found = locate_all(type, cells);
  Matrix result(type.rows(), values.cols());
  for (Index i = 0; i < cells.size(); ++i) {
    for (Index c = 0; c < values.cols(); ++c) {
      result(found[i].cell, c) += found[i].sign * values(i, c);
    }
  }
  return result;
}

}  // namespace

bool operator==(const CochainType& a, const CochainType& b) {
  return a.degree == b.degree && a.dual == b.dual && same_cells(a.complex, b.complex);
}

Index total_rows(const CochainTypes& types) {
  Index total = 0;
  for (const CochainType& type : types) total += type.rows();
  return total;
}

std::string describe(const CochainTypes& types) {
  std::string text;
  for (const CochainType& type : types) {
    text += concat(text.empty() ? "" : ", ", type.dual ? "dual " : "primal ", type.degree,
                   "-cochain (", type.rows(), type.rows() == 1 ? " row)" : " rows)");
  }
  return types.size() == 1 ? text : "stack [" + text + "]";
}

void require_same_type(std::string_view expects, const CochainTypes& expected, std::string_view got,
                       const CochainTypes& actual) {
  if (expected == actual) return;
  const auto [a, b] = std::ranges::mismatch(expected, actual);
  if (a != expected.end() && b != actual.end() && !same_cells(a->complex, b->complex)) {
    reject(expects, " a ", describe(expected), " on a complex of shape ",
           listed(a->complex.shape()), ", but ", got, " a ", describe(actual),
           " on another complex, of shape ", listed(b->complex.shape()), ".");
  }
  reject(expects, " a ", describe(expected), ", but ", got, " a ", describe(actual), ".");
}

void require_type(const CochainType& type) {
  if (!type.dual) return;
  const CellSet maximal = maximal_cells(type.complex);
  for (int k = 1; k < type.complex.dim(); ++k) {
    if (maximal[k].empty()) continue;
    reject("dual cochains need a pure complex, but the cell of degree ", k, " and number ",
           maximal[k][0], " lies in none of degree ", type.complex.dim(),
           ". Use the masses and the codifferential, which work on any complex.");
  }
}

void require_primal(std::string_view what, const Complex& complex, const CochainType& type,
                    int degree) {
  require_same_type(concat(what, " takes"), {{complex, degree}}, "got", {type});
}

void require_finite(std::string_view name, MatrixView values) {
  values.visit([&](const auto* data) {
    const auto* const end = data + values.rows() * values.cols();
    const auto* const bad = std::find_if(data, end, [](double x) { return !std::isfinite(x); });
    if (bad == end) return;
    reject(name, " has ", *bad, " in row ", (bad - data) / values.cols(),
           ", but must be finite. Fill in what is missing.");
  });
}

Cochain::Cochain(CochainType type, Matrix values)
    : type_(std::move(type)), values_(std::move(values)) {
  require_values(type_, values_.view());
}

Cochain::Cochain(CochainType type, VertexLists cells, MatrixView values)
    : type_(std::move(type)), values_(in_stored_order(type_, cells, values)) {
  require_type(type_);
}

Matrix Cochain::on(VertexLists cells) const {
  const std::vector<Located> found = locate_all(type_, cells);
  Matrix result(cells.size(), channels());
  for (Index i = 0; i < cells.size(); ++i) {
    for (Index c = 0; c < channels(); ++c)
      result(i, c) += found[i].sign * values_(found[i].cell, c);
  }
  return result;
}

void require_values(const CochainType& type, MatrixView values) {
  require_type(type);
  if (values.rows() != type.rows()) {
    reject("values must have a row for each of the ", type.rows(), " cells of degree ",
           type.cell_degree(), ", got ", values.rows(),
           ". For some of the cells, or another order, pass the cells too.");
  }
  require_finite("values", values);
}

}  // namespace cofacet
