#include "homology/rips/label_table.hpp"

namespace cofacet::detail {

LabelTable::LabelTable(const EdgeFiltration& filtration, const ClassHistory& history,
                       PrimeField field, Monitor& monitor, ClassId ended, ClassId only)
    : filtration_(filtration),
      history_(history),
      monitor_(monitor),
      store_(history, field, ended, only, monitor),
      replay_(filtration),
      keys_(filtration.size()),
      facet_(history.degree() + 1),
      earlier_classes_(history.size()) {}

void LabelTable::note_start() {
  store_.catch_up();
  const ClassId id = history_.size() - 1;
  known_[keys_(history_.birth_cell(id))] = store_.of_class(id);
}

std::optional<Label> LabelTable::look_up(Simplex simplex) {
  if (++steps_ % 1024 == 0) monitor_.poll();
  const std::uint64_t key = keys_(simplex);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  const Edge last = filtration_.last_edge(simplex);
  if (filtration_.before(last, history_.birth(store_.oldest()))) return Label();
  const Vertex apex = replay_.partner(simplex, last);
  if (apex == LinkReplay::kLargerOfPair) return Label();
  if (apex == LinkReplay::kCritical) {
    const ClassId id = earlier_classes_ == 0 ? kNoClass : history_.find(simplex, last, filtration_);
    return known_[key] = id == kNoClass ? Label() : store_.of_class(id);
  }
  for (const Vertex vertex : simplex) {
    filtration_.prefetch(std::min(vertex, apex), std::max(vertex, apex));
  }
  const std::size_t end = partners_.size();
  partners_.resize(end + simplex.size() + 1);
  const Vertex* partner = &partners_[end];
  const auto position = static_cast<std::uint32_t>(extend(simplex, apex, &partners_[end]));
  frames_.push_back({key, position, static_cast<std::uint32_t>(replay_.path().size()), 0});
  for (const Vertex vertex : replay_.path()) {
    omitted_.push_back(static_cast<std::uint32_t>(std::count_if(
        partner, partner + simplex.size() + 1, [&](Vertex v) { return v < vertex; })));
  }
  return std::nullopt;
}

// The labels on a partner's boundary sum to zero. The chain of partners can be as long as the
// input, so the stack is explicit.
Label LabelTable::work_out(Simplex simplex, bool remember) {
  const std::size_t partner_size = facet_.size() + 1;
  for (std::optional<Label> label = look_up(simplex);;) {
    if (frames_.empty()) return label.value_or(Label());
    Frame& frame = frames_.back();
    if (label) {
      const Index power = Index{omitted_.back()} + frame.apex_position + 1;
      pending_.push_back({label->node, store_.sums().field().signed_by(power, label->times)});
      omitted_.pop_back();
      ++frame.done;
    }
    if (frame.done < frame.facets) {
      facet(std::span(partners_).last(partner_size), omitted_.back(), facet_.data());
      label = look_up(facet_);
      continue;
    }
    label = store_.sum(std::span(pending_).last(frame.facets));
    if (remember || frames_.size() > 1) known_.emplace(frame.key, *label);
    pending_.resize(pending_.size() - frame.facets);
    partners_.resize(partners_.size() - partner_size);
    frames_.pop_back();
  }
}

Terms LabelTable::of(Simplex simplex) {
  if (store_.oldest() == kNoClass) return {};
  Label label = work_out(simplex, false);
  return store_.evaluate({&label, 1});
}

Terms LabelTable::of_boundary(Simplex cell) {
  if (store_.oldest() == kNoClass) return {};
  boundary_.clear();
  for (Index i = 0; i < std::ssize(cell); ++i) {
    facet(cell, i, facet_.data());
    const Label label = work_out(facet_, true);
    boundary_.push_back({label.node, store_.sums().field().signed_by(i, label.times)});
  }
  return store_.evaluate(boundary_);
}

}  // namespace cofacet::detail
