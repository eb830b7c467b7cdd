#include <cofacet/analysis/columns.hpp>
#include <cofacet/core/quantile.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <optional>
#include <string>

#include <cofacet/core/threads.hpp>

namespace cofacet {
namespace {

constexpr Index kMaxCodes = 10;
/// Fewer rows than this count up or differ by chance.
constexpr Index kMinCounterRows = 10;
/// A table that is sorted by a rounded measurement has ties, unless it is shorter than this.
constexpr Index kMinRisingRows = 100;
constexpr Index kMinSentinelCount = 3;

struct Profile {
  ColumnRole role = ColumnRole::measurement;
  /// A counter that restarts may be one axis of a grid.
  bool restarts = false;
  std::optional<Sentinel> sentinel;
};

/// The number of distinct values, counted no further than `limit`.
Index count_distinct(std::span<const double> values, Index limit) {
  std::vector<double> seen;
  for (const double value : values) {
    if (std::ranges::find(seen, value) == seen.end()) seen.push_back(value);
    if (std::ssize(seen) == limit) break;
  }
  return std::ssize(seen);
}

bool is_integer(double value) { return std::isfinite(value) && value == std::trunc(value); }

/// "id", "user_id", "Sample ID", "userId" or "index", but not "acid" or "ACID".
bool is_named_as_identifier(std::string_view name) {
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  std::string lower(name);
  for (char& c : lower) c = is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
  if (lower == "id" || lower == "index") return true;
  if (!lower.ends_with("id")) return false;
  const char before = name[name.size() - 3];
  const bool starts_word = is_lower(before) && name[name.size() - 2] == 'I';
  return starts_word || std::string_view(" _.-").find(before) != std::string_view::npos;
}

/// How many values exceed the one before by `step`.
Index count_steps(std::span<const double> values, double step) {
  Index count = 0;
  for (Index i = 1; i < std::ssize(values); ++i) count += values[i] - values[i - 1] == step ? 1 : 0;
  return count;
}

/// As serial numbers and time stamps do, also when some rows were taken out.
bool only_rises(std::span<const double> values) {
  return std::ssize(values) >= kMinRisingRows &&
         std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
}

/// Whether the integers are distinct and fill half their range, as row numbers do in any order.
bool numbers_the_rows(std::span<const double> values) {
  const auto [low, high] = std::ranges::minmax(values);
  if (high - low >= 2 * static_cast<double>(values.size())) return false;
  std::vector<bool> seen(2 * values.size());
  for (const double value : values) {
    auto mark = seen[static_cast<Index>(value - low)];
    if (mark) return false;
    mark = true;
  }
  return true;
}

/// `extreme` is the least or the greatest of the values.
std::optional<Sentinel> as_sentinel(std::span<const double> values, double extreme) {
  const Index count = std::ranges::count(values, extreme);
  if (count < kMinSentinelCount || !std::isfinite(extreme)) return std::nullopt;
  // Measured among the others, since beside an extreme such as -1e20 they would all round alike.
  std::vector<double> others;
  std::ranges::copy_if(values, std::back_inserter(others),
                       [&](double value) { return value != extreme; });
  if (count_distinct(others, kMaxCodes + 1) <= kMaxCodes) return std::nullopt;
  const double closest = extreme < others[0] ? std::ranges::min(others) : std::ranges::max(others);
  const double nearest = std::abs(closest - extreme);
  const double lower_half = std::abs(quantile(others, 0.5) - closest);
  const double quartiles = quantile(others, 0.75) - quantile(others, 0.25);
  // A long tail has gaps of its own, so the gap must also be wide beside the near half's extent.
  if (nearest <= 2 * quartiles || nearest <= lower_half) return std::nullopt;
  return Sentinel{.column = 0, .value = extreme, .count = count};
}

Profile profile(const TableColumn& column) {
  std::vector<double> present;
  std::ranges::copy_if(column.values, std::back_inserter(present),
                       [](double value) { return !std::isnan(value); });
  const Index count = std::ssize(present);
  Profile result;
  if (count > 0) {
    const auto [low, high] = std::ranges::minmax(present);
    result.sentinel = as_sentinel(present, low);
    if (!result.sentinel) result.sentinel = as_sentinel(present, high);
  }
  if (column.required) return result;

  const Index distinct = count_distinct(present, kMaxCodes + 1);
  if (count == 0 || 2 * count < std::ssize(column.values)) {
    result.role = ColumnRole::mostly_missing;
  } else if (distinct == 1) {
    result.role = ColumnRole::constant;
  } else if (std::ranges::all_of(present, is_integer)) {
    const bool is_long = count >= kMinCounterRows;
    if (is_named_as_identifier(column.name) ||
        (is_long && (numbers_the_rows(present) ||
                     count_steps(present, present[1] - present[0]) == count - 1))) {
      result.role = ColumnRole::identifier;
    } else if (distinct <= kMaxCodes && 2 * distinct <= count) {
      result.role = ColumnRole::code;
    } else if (is_long && (5 * count_steps(present, 1) >= 4 * count || only_rises(present))) {
      result.role = ColumnRole::identifier;
      result.restarts = true;
    }
  }
  return result;
}

template <class Predicate>
void use_unless_enough(std::span<Profile> profiles, Index enough, const Predicate& is_spare) {
  if (std::ranges::count(profiles, ColumnRole::measurement, &Profile::role) >= enough) return;
  for (Profile& column : profiles) {
    if (is_spare(column)) column.role = ColumnRole::measurement;
  }
}

}  // namespace

ColumnChoice choose_columns(std::span<const TableColumn> columns,
                            const ProgressCallback& progress) {
  Monitor monitor(progress);
  monitor.begin("choosing columns", std::ssize(columns));
  std::vector<Profile> profiles(columns.size());
  parallel_ranges(std::ssize(columns), 1, monitor, [&](Index column, Index /*end*/) {
    profiles[column] = profile(columns[column]);
    monitor.advance(1);
  });
  use_unless_enough(profiles, 2,
                    [](const Profile& p) { return p.role == ColumnRole::code || p.restarts; });
  use_unless_enough(profiles, 1, [](const Profile& p) { return p.role == ColumnRole::identifier; });
  use_unless_enough(profiles, 1, [](const Profile& p) { return p.role == ColumnRole::constant; });

  ColumnChoice choice;
  for (Index column = 0; column < std::ssize(profiles); ++column) {
    const Profile& found = profiles[column];
    choice.roles.push_back(found.role);
    if (found.role == ColumnRole::measurement && found.sentinel) {
      choice.sentinels.push_back(*found.sentinel);
      choice.sentinels.back().column = column;
    }
  }
  return choice;
}

std::string_view role_name(ColumnRole role) {
  constexpr std::array kNames{"measurement", "identifier", "code", "constant", "mostly_missing"};
  return kNames.at(static_cast<std::size_t>(role));
}

}  // namespace cofacet
