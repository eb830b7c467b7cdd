#include <cofacet/diagram/bars.hpp>

#include <cmath>
#include <string>

#include <cofacet/core/errors.hpp>

namespace cofacet {
namespace {

/// `member` is the diagram's place in its list, or -1.
Direction check(Bars bars, std::string_view name, Index member, Direction others) {
  const auto describe = [&](Index row) {
    return concat("row ", row, " of ", name, member < 0 ? "" : concat("[", member, "]"), " is (",
                  bars[row].birth, ", ", bars[row].death, ")");
  };
  Direction direction = others;
  Index witness = -1;
  for (Index row = 0; row < std::ssize(bars); ++row) {
    const auto [birth, death] = bars[row];
    if (std::isnan(birth) || std::isnan(death)) {
      reject("A bar needs a birth and a death that are not NaN, but ", describe(row),
             ". Leave the row out; for a bar that never ends, make the death infinite.");
    }
    if (birth == death) continue;
    const Direction own = birth < death ? Direction::sublevel : Direction::superlevel;
    if (direction == Direction::either || direction == own) {
      direction = own;
      witness = row;
    } else if (witness >= 0) {
      reject("Deaths must lie all above births (sublevel) or all below (superlevel), but ",
             describe(witness), " and ", describe(row), ". Pass rows of (birth, death).");
    } else {
      reject("Sublevel and superlevel diagrams cannot be mixed: ", describe(row),
             ", but deaths lie ", own == Direction::sublevel ? "below" : "above",
             " births in the diagrams before it. Compute them all the same way, or negate those of "
             "one kind.");
    }
  }
  return direction;
}

}  // namespace

Direction check_bars(Bars bars, std::string_view name, Direction others) {
  return check(bars, name, -1, others);
}

Direction check_diagrams(std::span<const Bars> diagrams, std::string_view name, Direction others) {
  for (Index i = 0; i < std::ssize(diagrams); ++i) others = check(diagrams[i], name, i, others);
  return others;
}

}  // namespace cofacet
