#include "complex/given_cells.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include <cofacet/core/errors.hpp>

namespace cofacet {

VertexLists::VertexLists(std::span<const Index> labels, std::span<const Index> starts)
    : labels_(labels), starts_(starts), size_(std::ssize(starts) - 1) {
  if (starts.empty() || starts.front() != 0 || starts.back() != std::ssize(labels) ||
      !std::ranges::is_sorted(starts)) {
    reject("the starts of the cells must rise from 0 to the number of labels, ", labels.size(),
           ".");
  }
}

Index VertexLists::widest() const {
  Index most = size_ > 0 ? width_ : 0;
  for (std::size_t i = 1; i < starts_.size(); ++i)
    most = std::max(most, starts_[i] - starts_[i - 1]);
  return most;
}

namespace detail {

std::optional<Index> stated_vertices(const ComplexOptions& options) {
  const auto count = options.points ? options.points->rows() : options.n_vertices;
  if (options.points && options.n_vertices && options.n_vertices != count) {
    reject("n_vertices is ", *options.n_vertices, ", but points has ", options.points->rows(),
           " rows. Leave n_vertices out.");
  }
  if (count) {
    if (*count < 0) reject("n_vertices must be 0 or more, got ", *count, ".");
    check_cell_count(*count);
  }
  return count;
}

Index highest_degree(std::optional<Index> max_dim) {
  if (max_dim && *max_dim < 0) reject("max_dim must be 0 or more, got ", *max_dim, ".");
  constexpr Index kNoLimit = std::numeric_limits<int>::max();
  return std::min(max_dim.value_or(kNoLimit), kNoLimit);
}

void check_cell_count(Index count) {
  constexpr Index kMost = std::numeric_limits<std::int32_t>::max();
  if (count > kMost) {
    throw OutOfMemory(concat("a complex holds at most ", kMost, " cells of a degree, not ", count,
                             ". Use fewer vertices, or a lower max_dim."));
  }
}

void check_cell(int k, Cell cell, Index total) {
  if (cell >= total) reject("there is no ", k, "-cell ", cell, ": the complex has ", total, ".");
}

GivenCells::GivenCells(VertexLists cells, const ComplexOptions& options, std::string_view noun)
    : cells_(cells), points_(options.points), noun_(noun) {
  check_cell_count(cells.size());
  const std::optional<Index> stated = stated_vertices(options);
  const Index last = stated ? *stated - 1 : std::numeric_limits<Index>::max();
  const auto is_bad = [&](Index label) { return label < 0 || label > last; };
  std::uint64_t signs = 0;  // The same test, in a form that becomes vector instructions.
  for (const std::uint64_t label : cells.labels()) signs |= label | (last - label);
  for (Index cell = 0; signs >> 63 != 0 && cell < cells.size(); ++cell) {
    const auto bad = std::ranges::find_if(cells[cell], is_bad);
    if (bad == cells[cell].end()) continue;
    reject(describe(cell), " has the vertex ", *bad, ", but ",
           stated ? concat("there are ", *stated, " vertices, numbered from 0.")
                  : "vertices are numbered from 0.");
  }
  if (stated) {
    vertex_count_ = *stated;
  } else if (!cells.labels().empty()) {
    number_labels(std::ranges::max(cells.labels()));
  }
}

void GivenCells::number_labels(Index largest) {
  if (largest < 4 * std::ssize(cells_.labels())) {
    table_.assign(largest + 1, kNoVertex);
    for (const Index label : cells_.labels()) table_[label] = 0;
    vertex_count_ = std::ranges::count(table_, 0);
    for (Index label = 0; vertex_count_ <= largest && label <= largest; ++label) {
      if (table_[label] == kNoVertex) continue;
      table_[label] = labels_.size();
      labels_.push_back(label);
    }
  } else {
    for (const Index label : cells_.labels()) {
      if (map_.emplace(label, 0).second) labels_.push_back(label);
    }
    std::ranges::sort(labels_);
    for (const Index label : labels_) map_[label] = vertex_count_++;
  }
  check_cell_count(vertex_count_);
}

std::string GivenCells::describe(Index cell) const {
  constexpr Index kShown = 12;
  const auto labels = cells_[cell];
  std::string text = concat(noun_, " ", cell, " (");
  for (Index i = 0; i < std::min(kShown, std::ssize(labels)); ++i) {
    text += concat(i > 0 ? ", " : "", labels[i]);
  }
  return text + (std::ssize(labels) > kShown ? ", ...)" : ")");
}

void GivenCells::reject_repeat(Index cell) const {
  reject(describe(cell), " has a vertex twice. Remove the repeat, or the ", noun_, ".");
}

Complex GivenCells::dress(const Complex& bare) const {
  return points_ ? bare.with_points(*points_) : bare.with_labels(labels_);
}

bool orient_simplex(std::span<Vertex> vertices) {
  constexpr std::size_t kLongest = 64;  // No complex keeps a longer simplex, only its faces.
  if (vertices.size() > kLongest) {
    std::ranges::sort(vertices);
    return false;
  }
  bool odd = false;
  for (std::size_t end = 1; end < vertices.size(); ++end) {
    for (std::size_t i = end; i > 0; --i) {
      const Vertex left = vertices[i - 1];
      const Vertex right = vertices[i];
      odd ^= left > right;
      vertices[i - 1] = std::min(left, right);
      vertices[i] = std::max(left, right);
    }
  }
  return odd;
}

bool orient_polygon(std::span<Vertex> vertices) {
  if (vertices.size() < 3) return orient_simplex(vertices);
  std::ranges::rotate(vertices, std::ranges::min_element(vertices));
  const bool backwards = vertices[1] > vertices.back();
  if (backwards) std::ranges::reverse(vertices.subspan(1));
  return backwards;
}

Complex::Degree vertex_degree(Index count) {
  Buffer<Vertex> vertices(count);
  std::iota(vertices.begin(), vertices.end(), Vertex{0});
  return {{1, std::move(vertices)}, CellLists(count)};
}

}  // namespace detail
}  // namespace cofacet
