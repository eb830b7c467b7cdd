#include "modules.hpp"

namespace cofacet::bindings {

void bind_features(nanobind::module_& /*module*/) {}

}  // namespace cofacet::bindings
