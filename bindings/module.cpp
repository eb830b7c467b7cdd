#include "modules.hpp"

NB_MODULE(_core, module) {
  cofacet::bindings::bind_core(module);
  cofacet::bindings::bind_metric(module);
  cofacet::bindings::bind_homology(module);
  cofacet::bindings::bind_analysis(module);
}
