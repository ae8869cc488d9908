// Ranks that solved differently would wait for each other for ever, so they compare notes first.
#pragma once

#include "sparsa/communicator.hpp"
#include "sparsa/options.hpp"

namespace sparsa::detail {

/// Refuses options that change which messages are sent and differ between ranks. A rank without a
/// callback that another has gets one that does nothing.
void agree_on(const Communicator& ranks, Options& options);

/// The same for what may change from one solve to the next.
void require_same_solve(
    const Communicator& ranks, const Options& options, Index columns, std::optional<double> rtol);

}  // namespace sparsa::detail
