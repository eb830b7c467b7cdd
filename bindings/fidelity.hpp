#pragma once

#include <cofacet/embed/fidelity.hpp>

#include "convert.hpp"

namespace cofacet::bindings {

/// The state from which `Fidelity._from_state` makes Python's result.
nb::dict fidelity_state(Fidelity fidelity);

}  // namespace cofacet::bindings
