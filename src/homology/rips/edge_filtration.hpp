#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <cofacet/core/memory.hpp>
#include <cofacet/core/progress.hpp>
#include <cofacet/core/sort.hpp>
#include <cofacet/kernels/kernels.hpp>

namespace cofacet::detail {

using kernels::kAbsent;
using kernels::Key;

/// A simplex's vertices in rising order, which is also its orientation.
using Simplex = std::span<const Vertex>;

struct Edge {
  Key key;
  Vertex u;  ///< The smaller end.
  Vertex v;
  friend bool operator==(const Edge&, const Edge&) = default;
};

/// Comes after every edge that is present, and before every absent one.
inline constexpr Edge kEndOfEdges = {kAbsent, 0, 0};

/// The most vertices that a walk on bitsets can name.
inline constexpr Index kMostWalkVertices = kernels::kNoApex;

/// An edge of such a walk in one word, so that words sort by key and then by ends.
[[nodiscard]] constexpr std::uint64_t pack_edge(Key key, Index u, Index v) {
  return make_word(key, static_cast<std::uint32_t>(u << 16 | v));
}
[[nodiscard]] constexpr Edge unpack_edge(std::uint64_t word) {
  return {high_half(word), low_half(word) >> 16, low_half(word) & 0xFFFF};
}

/// Positions that cut sorted words into short runs without parting equal keys, from 0 to the size.
[[nodiscard]] inline std::vector<Index> cuts_between_keys(std::span<const std::uint64_t> words) {
  constexpr Index kRun = 4096;
  std::vector<Index> cuts = {0};
  while (cuts.back() < std::ssize(words)) {
    const Key key = high_half(words[std::min(cuts.back() + kRun, std::ssize(words) - 1)]);
    cuts.push_back(std::ranges::upper_bound(words, key, {}, high_half) - words.begin());
  }
  return cuts;
}

/// The edges among shuffled vertices, in the order they enter: by length, smaller end, larger end.
/// It also keeps the apex of each edge's link, as the sweep finds them.
class EdgeFiltration {
 public:
  virtual ~EdgeFiltration() = default;

  [[nodiscard]] Index size() const { return std::ssize(rows_); }
  /// The row of the metric space that a vertex stands for.
  [[nodiscard]] Index row(Vertex vertex) const { return rows_[vertex]; }

  [[nodiscard]] virtual Key key(Vertex u, Vertex v) const = 0;
  /// Orders the edges of one key exactly: the bits of a double, or enough of the low ones.
  [[nodiscard]] virtual std::uint64_t fine_key(Vertex u, Vertex v) const = 0;
  [[nodiscard]] virtual double length(Vertex u, Vertex v) const = 0;

  /// These take u < v. Threads may work on different edges at once.
  [[nodiscard]] virtual Vertex apex(Vertex u, Vertex v) const = 0;
  virtual void set_apexes(std::span<const kernels::Step> edges,
                          std::span<const std::uint16_t> apexes) = 0;
  /// Starts loading an edge's key and apex.
  virtual void prefetch(Vertex u, Vertex v) const = 0;

  /// The first vertex from `from` on that is joined to all of `clique` before `now`, or kNoVertex.
  [[nodiscard]] virtual Vertex next_common(std::span<const Vertex> clique, Vertex from,
                                           Edge now) const = 0;

  /// Appends the packed edges (u, v), u < v, whose keys lie in [low, high], by rising v.
  /// It leaves out those after the final edge.
  virtual void collect(Vertex u, Key low, Key high, Buffer<std::uint64_t>& edges) const = 0;

  /// Sorted keys of evenly drawn edges, and the number of edges that each stands for.
  struct KeySample {
    Buffer<Key> keys;
    double weight;
  };
  [[nodiscard]] virtual KeySample sample_keys() const = 0;

  /// Nothing happens after this edge: it is the last, or it makes the complex a cone.
  [[nodiscard]] Edge final_edge() const { return final_edge_; }

  [[nodiscard]] Edge edge(Vertex a, Vertex b) const {
    return {key(a, b), std::min(a, b), std::max(a, b)};
  }

  [[nodiscard]] bool before(Edge a, Edge b) const {
    if (a.key != b.key) return a.key < b.key;
    if (a == b || a.key == kAbsent) return false;
    if (!exact_keys_) {
      const std::uint64_t first = fine_key(a.u, a.v);
      const std::uint64_t second = fine_key(b.u, b.v);
      if (first != second) return first < second;
    }
    return make_word(a.u, a.v) < make_word(b.u, b.v);
  }

  /// The edge with which a simplex of two or more vertices enters.
  [[nodiscard]] Edge last_edge(Simplex simplex) const {
    Edge last = edge(simplex[0], simplex[1]);
    for (std::size_t j = 2; j < simplex.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        if (const Edge other = edge(simplex[i], simplex[j]); before(last, other)) last = other;
      }
    }
    return last;
  }

  /// Finishes the order of sorted words, whose high halves are keys and whose low halves rise with
  /// the ends. `value_of(word)` gives the fine key.
  template <class Value>
  void order_ties(std::span<std::uint64_t> words, Monitor& monitor, const Value& value_of) const {
    if (exact_keys_) return;
    Buffer<std::uint64_t> values;
    Buffer<std::uint64_t> scratch;
    std::uint32_t calls = 0;
    const auto polled_value = [&](std::uint64_t word) {
      if (++calls % 1024 == 0) monitor.poll();
      return value_of(word);
    };
    const auto tied = [](std::uint64_t a, std::uint64_t b) { return high_half(a) == high_half(b); };
    for (auto end = words.begin();;) {
      const auto begin = std::adjacent_find(end, words.end(), tied);
      if (begin == words.end()) return;
      end = std::find_if_not(begin, words.end(), [&](std::uint64_t w) { return tied(w, *begin); });
      const std::span run(begin, end);
      values.resize(run.size());
      std::ranges::transform(run, values.begin(), polled_value);
      const auto [least, most] = std::ranges::minmax(values);
      if (most - least > UINT32_MAX) {  // Only at the two ends of the keys' range.
        std::ranges::sort(run, {}, [&](std::uint64_t w) { return std::pair(polled_value(w), w); });
      } else if (least < most) {
        const Key key = high_half(run[0]);
        for (std::size_t i = 0; i < run.size(); ++i) {
          run[i] = make_word(low_half(values[i] - least), low_half(run[i]));
        }
        sort_words(run, scratch, monitor);
        for (std::uint64_t& word : run) word = make_word(key, low_half(word));
      }
    }
  }

 protected:
  explicit EdgeFiltration(std::vector<Index> rows) : rows_(std::move(rows)) {}

  /// Sorts `count` keys, drawn by `draw()` from `population` places, and drops those past the end.
  template <class Draw>
  [[nodiscard]] KeySample sample_of(Index population, const Draw& draw) const {
    const Index count = std::min<Index>(population / 64 + 1, 16384);
    Buffer<std::uint64_t> words(count);
    Buffer<std::uint64_t> scratch;
    for (Index i = 0; i < count; ++i) words[i] = make_word(draw(), low_half(i));
    sort_words(words, scratch);
    KeySample sample{{}, static_cast<double>(population) / static_cast<double>(count)};
    for (const std::uint64_t word : words) {
      if (high_half(word) < final_edge_.key) sample.keys.push_back(high_half(word));
    }
    return sample;
  }

  std::vector<Index> rows_;
  bool exact_keys_ = true;  ///< Equal keys mean equal lengths.
  Edge final_edge_ = kEndOfEdges;
};

}  // namespace cofacet::detail
