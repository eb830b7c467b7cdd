#pragma once

#include <vector>

#include <cofacet/core/progress.hpp>

#include "homology/rips/class_history.hpp"

namespace cofacet::detail {

/// A multiple of a stored combination of classes. Many simplices share one.
struct Label {
  std::uint32_t node = 0;  ///< Node 0 is zero.
  Coefficient times = 1;
};

/// Combinations of classes. When one is read, each ended class in it gives way to its row.
class LabelStore {
 public:
  /// The classes as they stood after the first `ended` endings. With `only`, every other class that
  /// was alive then counts as zero.
  LabelStore(const ClassHistory& history, PrimeField field, ClassId ended, ClassId only,
             Monitor& monitor);

  /// Takes in what the history has gained, and all its endings.
  void catch_up();

  /// The oldest live class, or kNoClass.
  [[nodiscard]] ClassId oldest() const { return oldest_ < nodes_of_.size() ? oldest_ : kNoClass; }

  [[nodiscard]] Label of_class(ClassId id) { return {node_of(id), 1}; }

  /// A label for the sum. It overwrites `labels`.
  [[nodiscard]] Label sum(std::span<Label> labels);

  /// The sum in live classes, valid until the next call. It overwrites `labels`.
  [[nodiscard]] Terms evaluate(std::span<Label> labels);

  [[nodiscard]] ClassSums& sums() { return sums_; }

 private:
  struct Node {
    std::vector<Term> terms;
    ClassId checked;  // Its classes were all alive after this many endings.
  };

  std::uint32_t node_of(ClassId id);
  std::uint32_t add_node(Terms terms, ClassId checked);
  void write(Node& node, Terms terms);
  void grow();
  void mark_ended(ClassId id) { ended_masks_[sums_.block(id)] |= sums_.mask(id); }
  [[nodiscard]] bool has_ended(ClassId id) const {
    return (ended_masks_[sums_.block(id)] & sums_.mask(id)) != 0;
  }
  std::span<Label> simplify(std::span<Label> labels);
  void refresh(std::uint32_t node);

  const ClassHistory& history_;
  ClassSums sums_;
  ClassId ended_;
  ClassId only_;
  Monitor& monitor_;
  ClassId oldest_ = 0;
  Buffer<std::uint32_t> ended_masks_;
  Buffer<std::uint32_t>
      nodes_of_;  // Each class itself, or its row once it has ended; 0 until read.
  Buffer<Node> nodes_;
  Buffer<std::uint32_t> stale_;
  Buffer<Term> live_;
  Buffer<Label> rows_;
  Index written_ = 0;
};

}  // namespace cofacet::detail
