#include "distributed/world.hpp"

#include <algorithm>
#include <numeric>

#include "sparsa/mpi.hpp"

namespace sparsa::test {
namespace {

Communicator everyone;

class Mpi : public testing::Environment {
  void SetUp() override {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    everyone = from_mpi(MPI_COMM_WORLD);
    everyone.share_cores();
  }

  void TearDown() override {
    everyone = {};
    MPI_Finalize();
  }
};

const auto* const environment = testing::AddGlobalTestEnvironment(new Mpi);

}  // namespace

const Communicator& world() { return everyone; }

Split Split::at_random(Random& random, Offset total, Offset block) {
  Split split{{0, total}};
  for (int cut = 1; cut < world().size(); ++cut) {
    const Offset nodes = total / block;
    split.starts.push_back(
        block * std::clamp<Offset>(uniform(random, -nodes / 5, nodes + nodes / 5), 0, nodes));
  }
  std::ranges::sort(split.starts);
  return split;
}

Split Split::evenly(Offset total) {
  Split split;
  for (int rank = 0; rank <= world().size(); ++rank)
    split.starts.push_back(total * rank / world().size());
  return split;
}

Values Split::part(const Values& whole) const {
  Values own;
  for (auto column = whole.begin(); column != whole.end(); column += starts.back())
    own.insert(own.end(), column + first(), column + end());
  return own;
}

OwnCsr::OwnCsr(const Model& model, const Split& rows) {
  for (Offset row = rows.first(); row < rows.end(); ++row) {
    const auto begin = model.entries.lower_bound({row, 0});
    for (auto entry = model.entries.lower_bound({row + 1, 0}); entry != begin;) {
      --entry;
      columns.push_back(entry->first.second);
      values.push_back(entry->second);
    }
    offsets.push_back(std::ssize(columns));
  }
}

Values joined(const Values& own) {
  const auto count = static_cast<int>(own.size());
  std::vector<int> counts(world().size());
  MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  Values whole(starts.back() + counts.back());
  MPI_Allgatherv(own.data(), count, MPI_C_DOUBLE_COMPLEX, whole.data(), counts.data(),
      starts.data(), MPI_C_DOUBLE_COMPLEX, MPI_COMM_WORLD);
  return whole;
}

}  // namespace sparsa::test
