#pragma once

#include <optional>

#include "homology/rips/label_store.hpp"
#include "homology/rips/link_replay.hpp"
#include "homology/rips/simplex_keys.hpp"

namespace cofacet::detail {

/// The label of each simplex of one degree: the values on it of all live cocycles. Labels are
/// worked out on demand from the matching, and remembered. See docs/method.md.
class LabelTable {
 public:
  /// `ended` and `only` are as for LabelStore.
  LabelTable(const EdgeFiltration& filtration, const ClassHistory& history, PrimeField field,
             Monitor& monitor, ClassId ended = 0, ClassId only = kNoClass);

  /// Takes in the youngest class, which the history has just gained.
  void note_start();

  [[nodiscard]] LabelStore& store() { return store_; }

  /// Both are valid until the next call.
  [[nodiscard]] Terms of(Simplex simplex);
  [[nodiscard]] Terms of_boundary(Simplex cell);

 private:
  /// A simplex whose label waits for those of its partner's other facets.
  struct Frame {
    std::uint64_t key;
    std::uint32_t apex_position;
    std::uint32_t facets;  ///< How many may have a label,
    std::uint32_t done;    ///< and how many of those are in `pending_`.
  };

  /// The label if it is at hand. Otherwise it pushes a frame.
  std::optional<Label> look_up(Simplex simplex);
  Label work_out(Simplex simplex, bool remember);

  const EdgeFiltration& filtration_;
  const ClassHistory& history_;
  Monitor& monitor_;
  LabelStore store_;
  LinkReplay replay_;
  SimplexKeys keys_;
  WordMap<Label> known_;
  Buffer<Frame> frames_;
  Buffer<Vertex> partners_;        // One for each frame.
  Buffer<std::uint32_t> omitted_;  // The position that each facet still to be read leaves out.
  Buffer<Label> pending_;          // The signed labels that the frames have so far.
  std::vector<Vertex> facet_;
  std::vector<Label> boundary_;
  ClassId earlier_classes_;  // Started before this table was made, so not in `known_`.
  Index steps_ = 0;
};

}  // namespace cofacet::detail
