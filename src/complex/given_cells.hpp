#pragma once

// What the builders share in taking the caller's cells.

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <cofacet/complex/complex.hpp>

namespace cofacet::detail {

/// The number of vertices that the options fix, if they do.
[[nodiscard]] std::optional<Index> stated_vertices(const ComplexOptions& options);

/// `max_dim`, checked, or no limit.
[[nodiscard]] Index highest_degree(std::optional<Index> max_dim);

/// @throws OutOfMemory if `count` cells cannot be numbered.
void check_cell_count(Index count);

/// @throws std::invalid_argument unless `cell` is among the `total` k-cells.
void check_cell(int k, Cell cell, Index total);

/// Numbers the labels of the caller's cells, each of which errors call a `noun`.
class GivenCells {
 public:
  GivenCells(VertexLists cells, const ComplexOptions& options, std::string_view noun);

  [[nodiscard]] Index vertex_count() const { return vertex_count_; }

  [[nodiscard]] Vertex vertex(Index label) const {
    return labels_.empty() ? static_cast<Vertex>(label) : number(label);
  }

  /// Writes the vertices of a cell, in the caller's order.
  void read(Index cell, Vertex* vertices) const {
    for (const Index label : cells_[cell]) *vertices++ = vertex(label);
  }

  [[noreturn]] void reject_repeat(Index cell) const;

  /// Gives the finished cells their labels and positions.
  [[nodiscard]] Complex dress(const Complex& bare) const;

 private:
  [[nodiscard]] Vertex number(Index label) const {
    return table_.empty() ? map_.find(label)->second : table_[label];
  }
  void number_labels(Index largest);
  [[nodiscard]] std::string describe(Index cell) const;

  VertexLists cells_;
  std::optional<MatrixView> points_;
  std::string_view noun_;
  Index vertex_count_ = 0;
  std::vector<Index> labels_;  // Empty if each label is its own number.
  Buffer<Vertex> table_;
  boost::unordered_flat_map<Index, Vertex> map_;  // For labels too far apart for the table.
};

/// Sorts the vertices of a simplex, and tells whether that changed its orientation.
bool orient_simplex(std::span<Vertex> vertices);

/// Turns a cycle to start at its least vertex and go on to the lesser neighbour, and tells whether
/// that changed its orientation.
bool orient_polygon(std::span<Vertex> vertices);

/// Degree 0.
[[nodiscard]] Complex::Degree vertex_degree(Index count);

}  // namespace cofacet::detail
