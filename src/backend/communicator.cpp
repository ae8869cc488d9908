#include "sparsa/communicator.hpp"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "backend/collectives.hpp"
#include "backend/fail.hpp"

namespace sparsa {

using namespace detail;

namespace {

/// Ranks that fail for one cause get here at about the same time.
constexpr double seconds_to_fail = 5;

struct Failure {
  Error::Kind kind = Error::Kind::input;
  Index row = -1;  ///< Of a ZeroPivot.
};

}  // namespace

Communicator::Communicator(std::shared_ptr<Transport> transport)
    : transport_(std::move(transport)), standing_(transport_->standing()) {}

Device Communicator::device(std::string_view name) const {
  if (is_alone()) return Device::parse(name);
  const int local_rank = transport_->standing_on_node().rank;
  Device chosen = Device::cpu();
  together([&] {
    const int gpus = name == "auto" || name == "cuda" ? Device::cuda_count() : 0;
    chosen = gpus > 0 ? Device::cuda(local_rank % gpus) : Device::parse(name);
  });
  return chosen;
}

void Communicator::share_cores() const {
  if (is_alone()) return;
  const auto share =
      static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN) / transport_->standing_on_node().size);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing here sets a variable
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return;
  set_threads(std::clamp(share, 1, omp_get_num_procs()));
}

void Communicator::run_together(const std::function<void()>& work) const {
  Failure own;
  std::string message;
  bool has_failed = true;
  try {
    work();
    has_failed = false;
  } catch (const Error& error) {
    const auto* pivot = dynamic_cast<const ZeroPivot*>(&error);
    own = {error.kind(), pivot != nullptr ? pivot->row() : -1};
    message = error.what();
  } catch (const std::bad_alloc&) {
    own.kind = Error::Kind::memory;
    message = "out of host memory";
  } catch (const std::exception& error) {
    message = error.what();
  }
  if (!on_any(*this, has_failed)) return;

  const auto first = static_cast<int>(sum_over(*this, First::where(has_failed, rank())).position);
  const Failure failure = all_gather<Failure>(*this, {&own, 1})[first];
  const std::string said = broadcast(*this, message, first);
  message = on_any(*this, said != message) ? fmt::format("rank {}: {}", first, said) : said;
  if (failure.row >= 0) throw ZeroPivot(failure.row, message);
  throw Error(failure.kind, message);
}

void Communicator::fail_with_all(std::string_view message, int exit_code) const {
  if (is_alone() || transport_->all_arrive(seconds_to_fail)) return;
  fmt::print(stderr, "sparsa: rank {}: {}\n", rank(), message);
  transport_->abort(exit_code);
}

}  // namespace sparsa
