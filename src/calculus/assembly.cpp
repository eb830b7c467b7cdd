#include "calculus/assembly.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <exception>
#include <limits>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>

namespace cofacet::detail {
namespace {

constexpr Index kTermsPerTask = 1 << 13;
constexpr Index kFewTerms = 64;
constexpr SparseIndex kMostEntries = std::numeric_limits<SparseIndex>::max();

Index grain_for(Index terms_per_item) {
  return std::max<Index>(1, kTermsPerTask / std::max<Index>(terms_per_item, 1));
}

void check_entries(Index count) {
  if (count > kMostEntries) {
    throw OutOfMemory("an operator would have over 2^31 - 1 entries. Use a smaller complex.");
  }
}

/// Produces ranges in waves on all threads, while one thread consumes the wave before in order.
/// So the scratch stays small, and in the cache.
template <class Scratch, class Produce, class Consume>
void run_in_waves(Index count, Index grain, Monitor& monitor, const Produce& produce,
                  const Consume& consume) {
  struct Slot {
    Scratch scratch;
    std::exception_ptr error;
  };
  const Index tasks = ceil_div(count, grain);
  const int workers = get_threads();
  const Index wave = Index{4} * workers;
  std::vector<Slot> slots(std::min(tasks, 2 * wave));
  const auto visit = [&](Index task, const auto& action) {
    action(task * grain, std::min(count, (task + 1) * grain), slots[task % (2 * wave)].scratch);
  };
  for (Index first = 0; first < tasks + wave; first += wave) {
    const Index fresh = std::clamp<Index>(tasks - first, 0, wave);
    parallel_for(fresh + 1, workers, monitor, [&](Index job, int /*worker*/) {
      if (job == 0) {
        for (Index task = std::max<Index>(first - wave, 0); task < std::min(first, tasks); ++task) {
          if (const auto& error = slots[task % (2 * wave)].error) std::rethrow_exception(error);
          visit(task, consume);
        }
        return;
      }
      try {
        visit(first + job - 1, produce);
      } catch (...) {
        slots[(first + job - 1) % (2 * wave)].error = std::current_exception();
      }
    });
  }
}

}  // namespace

void compute_then_scatter(Index count, Index width, Monitor& monitor,
                          const std::function<void(Index, Index, double*)>& compute,
                          const std::function<void(Index, Index, const double*)>& scatter) {
  run_in_waves<Buffer<double>>(
      count, grain_for(width), monitor,
      [&](Index begin, Index end, Buffer<double>& terms) {
        terms.resize((end - begin) * width);
        compute(begin, end, terms.data());
      },
      [&](Index begin, Index end, Buffer<double>& terms) { scatter(begin, end, terms.data()); });
}

void compute_in_ranges(Index count, Index width, Monitor& monitor,
                       const std::function<void(Index, Index)>& compute) {
  run_in_waves<char>(
      count, grain_for(width), monitor,
      [&](Index begin, Index end, char /*scratch*/) { compute(begin, end); },
      [](Index /*begin*/, Index /*end*/, char /*scratch*/) {});
}

void RowWriter::grow() {
  term_columns_.resize(2 * (count_ + kFewTerms));
  terms_.resize(term_columns_.size());
}

void RowWriter::clear() {
  count_ = entries_ = 0;
  ends_.clear();
}

/// A term's place is the number of terms in lesser columns: counting has no branch to mispredict.
Index RowWriter::merge_few(SparseIndex* columns, double* values) {
  SparseIndex* const given = term_columns_.data();
  const Index count = count_;
  std::fill_n(given + count, kPadding, kMostEntries);
  std::array<SparseIndex, kFewTerms> places;
  for (Index first = 0; first < count; first += kPadding) {
    using Lanes = SparseIndex __attribute__((vector_size(16)));
    Lanes low;
    Lanes high;
    std::memcpy(&low, given + first, sizeof(Lanes));
    std::memcpy(&high, given + first + 4, sizeof(Lanes));
    Lanes low_places{};
    Lanes high_places{};
    for (Index j = 0; j < count; ++j) {
      low_places -= low > given[j];
      high_places -= high > given[j];
    }
    std::memcpy(&places[first], &low_places, sizeof(Lanes));
    std::memcpy(&places[first + 4], &high_places, sizeof(Lanes));
  }
  std::fill_n(values, count, 0.0);
  for (Index i = 0; i < count; ++i) {
    columns[places[i]] = given[i];
    values[places[i]] += terms_[i];
  }
  return count;
}

Index RowWriter::merge_many(SparseIndex* columns, double* values) {
  std::vector<std::pair<SparseIndex, Cell>> order(count_);
  for (Index i = 0; i < count_; ++i) order[i] = {term_columns_[i], i};
  std::ranges::sort(order);
  Index length = 0;
  for (const auto& [column, term] : order) {
    if (length == 0 || columns[length - 1] != column) {
      columns[length] = column;
      values[length++] = 0;
    }
    values[length - 1] += terms_[term];
  }
  return length;
}

void RowWriter::finish_row(Index kept) {
  if (entries_ + count_ > std::ssize(columns_)) {
    columns_.resize(2 * (entries_ + count_) + kTermsPerTask);
    values_.resize(columns_.size());
  }
  SparseIndex* const columns = columns_.data() + entries_;
  double* const values = values_.data() + entries_;
  std::fill_n(columns, count_, kMostEntries);  // Marks the places that no term takes.
  Index places = 0;
  if (count_ > 0) {
    places = count_ <= kFewTerms ? merge_few(columns, values) : merge_many(columns, values);
  }
  Index length = 0;
  for (Index i = 0; i < places; ++i) {
    const bool stays = (values[i] != 0) | (columns[i] == kept);
    columns[length] = columns[i];
    values[length] = values[i];
    length += stays;
  }
  count_ = 0;
  entries_ += length;
  ends_.push_back(static_cast<SparseIndex>(entries_));
}

void RowWriter::append_to(SparseMatrix& matrix, Index filled) const {
  const SparseIndex start = matrix.starts[filled];
  check_entries(start + entries_);
  std::copy_n(columns_.data(), entries_, matrix.columns.data() + start);
  std::copy_n(values_.data(), entries_, matrix.values.data() + start);
  for (const SparseIndex end : ends_) matrix.starts[++filled] = start + end;
}

SparseMatrix build_rows(Index rows, Index cols, double terms, Monitor& monitor,
                        const std::function<void(Index, Index, RowWriter&)>& write) {
  require_memory(12 * terms, concat("an operator of up to ", terms, " entries"));
  SparseMatrix matrix(rows, cols);
  // Room that is never written to costs no memory.
  matrix.columns.resize(std::llround(terms));
  matrix.values.resize(matrix.columns.size());
  run_in_waves<RowWriter>(
      rows, grain_for(std::llround(terms) / (2 * rows + 1)), monitor,
      [&](Index begin, Index end, RowWriter& writer) {
        writer.clear();
        write(begin, end, writer);
      },
      [&](Index begin, Index /*end*/, RowWriter& writer) { writer.append_to(matrix, begin); });
  matrix.columns.resize(matrix.starts.back());
  matrix.values.resize(matrix.starts.back());
  return matrix;
}

SparseMatrix sum_of_blocks(Index rows, Index cols, std::span<const Blocks> groups,
                           Monitor& monitor) {
  // A strip is one row of one block.
  struct Offsets {
    Index strip = 0;
    Index column = 0;
    Index value = 0;
  };
  std::vector<Offsets> offsets(1);
  for (const auto& [count, height, width, fill] : groups) {
    require_memory(8 * static_cast<double>(count * height) * static_cast<double>(width),
                   concat("assembling cells with ", width, " faces each"));
    const auto [strip, column, value] = offsets.back();
    offsets.push_back(
        {strip + count * height, column + count * width, value + count * height * width});
  }
  check_entries(offsets.back().strip);
  Buffer<Cell> targets(offsets.back().strip);
  Buffer<Cell> columns(offsets.back().column);
  Buffer<double> values(offsets.back().value);
  for (Index g = 0; g < std::ssize(groups); ++g) {
    const Blocks& group = groups[g];
    compute_in_ranges(group.count, group.height * group.width, monitor,
                      [&](Index begin, Index end) {
                        group.fill(begin, end, &targets[offsets[g].strip + begin * group.height],
                                   &columns[offsets[g].column + begin * group.width],
                                   &values[offsets[g].value + begin * group.height * group.width]);
                      });
  }
  const CellLists strips = group_by(rows, std::ssize(targets), [&](Index i) { return targets[i]; });
  const auto write = [&](Index begin, Index end, RowWriter& writer) {
    for (Index row = begin; row < end; ++row) {
      for (const Index strip : strips[row]) {
        const auto at = std::ranges::upper_bound(offsets, strip, {}, &Offsets::strip) - 1;
        const Blocks& group = groups[at - offsets.begin()];
        const auto local = static_cast<Cell>(strip - at->strip);
        const Cell* column =
            &columns[at->column + local / static_cast<Cell>(group.height) * group.width];
        const double* value = &values[at->value + local * group.width];
        for (Index j = 0; j < group.width; ++j) writer.add(column[j], value[j]);
      }
      writer.finish_row(-1);
    }
  };
  return build_rows(rows, cols, static_cast<double>(values.size()), monitor, write);
}

}  // namespace cofacet::detail
