#include <algorithm>
#include <numeric>
#include <utility>

#include "lens/op_table.hpp"
#include "lens/schedule.hpp"

// Walks back from the outputs to find the rows that each step must compute, and then forwards to
// give each step inputs with just those rows.
namespace cofacet::nn::detail {
namespace {

constexpr double kWorthPruning = 0.9;  // The largest share of rows to keep.

/// Rising row numbers, or nothing for all rows.
using RowList = std::optional<std::vector<Index>>;

/// How a step reads one of its inputs.
enum class Reading : std::uint8_t {
  whole,
  same_rows,
  listed_rows,  ///< Those that its other input, a sparse matrix or indices, lists.
};

class Pruner {
 public:
  explicit Pruner(Schedule& schedule)
      : steps_(schedule.steps),
        count_(std::ssize(steps_)),
        readers_(schedule.readers()),
        wanted_(count_),
        all_wanted_(count_),
        kept_(count_),
        readings_(count_) {
    for (const Index output : schedule.outputs) {
      if (output >= 0) all_wanted_[output] = true;
    }
  }

  void run() {
    for (Index i = count_ - 1; i >= 0; --i) choose_rows(i);
    for (Index i = 0; i < count_; ++i) restrict_step(i);
  }

 private:
  [[nodiscard]] bool is_data(Index i) const {
    return is_leaf(steps_[i].op) && steps_[i].is_fixed();
  }

  /// Whether some rows of a step can be had without the others.
  [[nodiscard]] bool has_rows(Index i) const {
    const PlanStep& step = steps_[i];
    if (step.shape.kind == ValueKind::dense) return step.shape.height == 0;
    if (step.shape.kind != ValueKind::sparse && step.shape.kind != ValueKind::indices) return false;
    return is_data(i) || (step.op == Op::dropout && readers_[i] == 1 && is_data(step.inputs[0]));
  }

  /// The rows that a step goes through: for a loss, those of its prediction.
  [[nodiscard]] Index row_count(const PlanStep& step) const {
    return (is_loss(step.op) ? steps_[step.inputs[0]] : step).shape.rows;
  }

  /// Empty unless the step can be restricted to some rows.
  [[nodiscard]] std::vector<Reading> readings_of(Index i) const {
    const PlanStep& step = steps_[i];
    if (step.rebindable || !has_rows(i)) return {};
    std::vector<Reading> readings;
    if (step.op == Op::gather) {
      readings = {Reading::listed_rows, Reading::same_rows};
    } else if (step.op == Op::matmul || step.op == Op::matmul_transposed) {
      const bool listed = steps_[step.inputs[0]].shape.kind == ValueKind::sparse &&
                          is_data(step.inputs[0]) && !is_leaf(steps_[step.inputs[1]].op);
      readings = {Reading::same_rows, listed ? Reading::listed_rows : Reading::whole};
    } else if (is_rowwise(step.op) || is_loss(step.op)) {
      for (const Index input : step.inputs) {
        const bool repeated = steps_[input].shape.rows != row_count(step);
        readings.push_back(repeated ? Reading::whole : Reading::same_rows);
      }
    }
    for (std::size_t place = 0; place < readings.size(); ++place) {
      if (readings[place] == Reading::same_rows && !has_rows(step.inputs[place])) return {};
    }
    return readings;
  }

  /// Marks the rows that have a label and a weight.
  [[nodiscard]] std::vector<bool> rows_in_loss(const PlanStep& loss) const {
    std::vector<bool> read(row_count(loss), true);
    if (loss.op == Op::cross_entropy) {
      const auto labels = steps_[loss.inputs[1]].datum.integers;
      for (std::size_t row = 0; row < read.size(); ++row) read[row] = labels[row] >= 0;
    }
    if (loss.inputs.size() == 3 && is_data(loss.inputs[2])) {
      const MatrixView weights = steps_[loss.inputs[2]].datum.values;
      for (Index row = 0; row < weights.rows(); ++row) {
        bool any = false;
        for (Index col = 0; col < weights.cols(); ++col) any |= weights(row, col) != 0;
        if (!any) read[row] = false;
      }
    }
    return read;
  }

  template <class Visit>
  void for_kept_rows(Index i, const Visit& visit) const {
    if (const RowList& kept = kept_[i]) {
      for (const Index row : *kept) visit(row);
    } else {
      for (Index row = 0; row < row_count(steps_[i]); ++row) visit(row);
    }
  }

  void choose_rows(Index i) {
    const PlanStep& step = steps_[i];
    readings_[i] = readings_of(i);
    if (!readings_[i].empty() && (is_loss(step.op) || !all_wanted_[i])) {
      const std::vector<bool> marks = is_loss(step.op) ? rows_in_loss(step) : std::move(wanted_[i]);
      std::vector<Index> rows;
      for (Index row = 0; row < std::ssize(marks); ++row) {
        if (marks[row]) rows.push_back(row);
      }
      if (static_cast<double>(rows.size()) < kWorthPruning * static_cast<double>(marks.size())) {
        kept_[i] = std::move(rows);
      }
    }
    readings_[i].resize(step.inputs.size(), Reading::whole);
    for (std::size_t place = 0; place < step.inputs.size(); ++place) {
      const Index input = step.inputs[place];
      const Reading reading = readings_[i][place];
      if (reading == Reading::whole || (reading == Reading::same_rows && !kept_[i])) {
        all_wanted_[input] = true;
      }
      if (all_wanted_[input] || is_leaf(steps_[input].op)) continue;
      std::vector<bool>& marks = wanted_[input];
      marks.resize(steps_[input].shape.rows);
      if (reading == Reading::same_rows) {
        for_kept_rows(i, [&](Index row) { marks[row] = true; });
        continue;
      }
      const Datum& list = steps_[step.inputs[1 - place]].datum;
      for_kept_rows(i, [&](Index row) {
        if (step.op != Op::gather) {
          for (Index k = list.starts[row]; k < list.starts[row + 1]; ++k)
            marks[list.columns[k]] = true;
        } else if (list.integers[row] >= std::ssize(marks)) {
          all_wanted_[input] = true;  // Running the step will report it.
        } else if (list.integers[row] >= 0) {
          marks[list.integers[row]] = true;
        }
      });
    }
  }

  Index append(PlanStep step) {
    steps_.push_back(std::move(step));
    return std::ssize(steps_) - 1;
  }

  Index append_indices(std::vector<Index> indices) {
    const Datum datum = Datum::indices(std::move(indices));
    return append({.op = Op::constant, .label = "rows", .shape = datum.shape, .datum = datum});
  }

  /// The place of each original row of a step among those that it keeps.
  [[nodiscard]] std::vector<SparseIndex> new_numbers(Index i) const {
    std::vector<SparseIndex> numbers(steps_[i].shape.rows, -1);
    SparseIndex next = 0;
    if (!kept_[i]) std::iota(numbers.begin(), numbers.end(), 0);
    if (kept_[i]) for_kept_rows(i, [&](Index row) { numbers[row] = next++; });
    return numbers;
  }

  /// A new leaf with some rows of another.
  Index sliced(Index leaf, const RowList& rows) {
    PlanStep slice = steps_[leaf];
    slice.rows = rows;
    if (rows) slice.shape.rows = std::ssize(*rows);
    if (rows && slice.shape.kind == ValueKind::sparse) {
      slice.shape.entries = 0;
      const auto starts = slice.datum.starts;
      for (const Index row : *rows) slice.shape.entries += starts[row + 1] - starts[row];
    }
    return append(std::move(slice));
  }

  /// A step with exactly these rows of step `i`.
  Index with_rows(Index i, const std::vector<Index>& rows) {
    if (is_data(i)) return sliced(i, rows);
    if (kept_[i] == rows) return i;
    const std::vector<SparseIndex> numbers = new_numbers(i);
    std::vector<Index> places(rows.size());
    std::ranges::transform(rows, places.begin(), [&](Index row) { return numbers[row]; });
    const Index indices = append_indices(std::move(places));
    return append({.op = Op::gather, .inputs = {i, indices}, .label = steps_[i].label});
  }

  /// The list of step `i`, a sparse matrix or indices, for a `source` that has lost rows.
  Index renumbered(Index i, Index list, Index source) {
    std::vector<SparseIndex> numbers = new_numbers(source);
    if (steps_[i].op == Op::gather) {
      std::vector<Index> indices;
      const auto old = steps_[list].datum.integers;
      for_kept_rows(i,
                    [&](Index row) { indices.push_back(old[row] < 0 ? -1 : numbers[old[row]]); });
      return append_indices(std::move(indices));
    }
    const Index slice = sliced(list, kept_[i]);
    steps_[slice].shape.cols = std::ranges::count_if(numbers, [](Index row) { return row >= 0; });
    steps_[slice].new_columns = std::move(numbers);
    return slice;
  }

  void record_origins(Index i) {
    std::vector<SparseIndex>& origins = steps_[i].finishing.origins;
    const auto starts = steps_[steps_[i].inputs[0]].datum.starts;
    for_kept_rows(i, [&](Index row) {
      if (steps_[i].shape.kind == ValueKind::dense)
        return origins.push_back(static_cast<SparseIndex>(row));
      for (SparseIndex k = starts[row]; k < starts[row + 1]; ++k) origins.push_back(k);
    });
  }

  /// Only leaves get their new shapes here, so the other steps still show their original rows.
  void restrict_step(Index i) {
    const RowList& kept = kept_[i];
    if (kept && steps_[i].op == Op::dropout) record_origins(i);
    std::vector<Index> inputs = steps_[i].inputs;
    for (std::size_t place = 0; place < inputs.size(); ++place) {
      if (readings_[i][place] != Reading::same_rows) continue;
      const Index other = steps_[i].inputs[place == 0 ? inputs.size() - 1 : 0];
      if (std::ranges::count(readings_[i], Reading::listed_rows) > 0 && kept_[other]) {
        inputs[place] = renumbered(i, inputs[place], other);
      } else if (kept) {
        inputs[place] = with_rows(inputs[place], *kept);
      }
    }
    steps_[i].inputs = std::move(inputs);
    if (is_loss(steps_[i].op)) kept_[i].reset();  // Its readers see its one row.
  }

  std::vector<PlanStep>& steps_;
  Index count_;  // Of the steps before pruning.
  std::vector<Index> readers_;
  std::vector<std::vector<bool>> wanted_;
  std::vector<bool> all_wanted_;
  std::vector<RowList> kept_;
  std::vector<std::vector<Reading>> readings_;
};

}  // namespace

void prune_rows(Schedule& schedule) {
  Pruner(schedule).run();
  schedule.tidy();
}

}  // namespace cofacet::nn::detail
